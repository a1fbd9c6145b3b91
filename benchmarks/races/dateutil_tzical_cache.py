"""An iCalendar time zone shared by two threads gives the offset of the wrong season.

buggy: python-dateutil==2.6.1 six==1.17.0
fixed: python-dateutil==2.7.0 six==1.17.0
report: https://github.com/dateutil/dateutil/issues/428
python: 3.12
expect: assertion exception
message: ^AssertionError|^IndexError: list index out of range
culprits: _tzicalvtz._find_comp
"""

import io
import threading
from datetime import datetime, timedelta

from dateutil import tz

CALENDAR = """\
BEGIN:VTIMEZONE
TZID:Office
BEGIN:STANDARD
DTSTART:20191027T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:20200329T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
END:DAYLIGHT
END:VTIMEZONE
"""


def test_offsets_from_two_threads():
    zone = tz.tzical(io.StringIO(CALENDAR)).get()
    winter, summer = datetime(2020, 1, 15), datetime(2020, 7, 15)
    zone.utcoffset(summer)  # expands the rules, and leaves one date in the cache
    offsets = {}

    def convert(moment):
        offsets[moment] = zone.utcoffset(moment)

    threads = [threading.Thread(target=convert, args=(moment,)) for moment in (winter, summer)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert offsets == {winter: timedelta(hours=1), summer: timedelta(hours=2)}
