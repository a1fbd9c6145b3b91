"""A job that is added while the scheduler starts stays pending, and never runs.

buggy: apscheduler==3.11.4 tzlocal==5.4.5
fixed: none
python: 3.12
expect: assertion
message: ^AssertionError: the job never ran
culprits: BaseScheduler.start, BaseScheduler.add_job
"""

import threading

from apscheduler.schedulers.background import BackgroundScheduler


def test_job_added_while_starting():
    scheduler, ran = BackgroundScheduler(timezone="UTC"), threading.Event()
    starter = threading.Thread(target=scheduler.start)
    starter.start()
    scheduler.add_job(ran.set, "date", misfire_grace_time=None)
    starter.join()
    assert ran.wait(5), "the job never ran"
