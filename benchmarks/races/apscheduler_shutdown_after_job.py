"""The scheduler's thread dies of JobLookupError if it is shut down just after a one-off job.

buggy: apscheduler==3.11.4 tzlocal==5.4.5
fixed: none
python: 3.12
expect: exception
message: ^JobLookupError
culprits: BaseScheduler.shutdown, BaseScheduler.remove_job
"""

import threading

from apscheduler.schedulers.background import BackgroundScheduler


def test_shutdown_once_the_job_has_run():
    scheduler, ran = BackgroundScheduler(timezone="UTC"), threading.Event()
    scheduler.start()
    scheduler.add_job(ran.set, "date", misfire_grace_time=None)
    ran.wait()
    scheduler.shutdown()
