"""Two threads that make the first time zone lookup of the process can raise NameError.

buggy: pytz==2022.7
fixed: pytz==2022.7.1
report: https://github.com/stub42/pytz/issues/95
python: 3.12
expect: exception
message: ^NameError: name '_all_timezones_unchecked' is not defined
culprits: _case_insensitive_zone_lookup
"""

import threading

import pytz

# Fills the lazy set of zone names, which opens 600 files and is no part of the race.
assert "UTC" in pytz.all_timezones_set


def test_first_lookups():
    zones = {}

    def look_up(name):
        zones[name] = pytz.timezone(name).zone

    names = ["etc/gmt+1", "etc/gmt+2"]
    threads = [threading.Thread(target=look_up, args=(name,)) for name in names]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert zones == {"etc/gmt+1": "Etc/GMT+1", "etc/gmt+2": "Etc/GMT+2"}
