"""The source that the models of Python classes were written from, as `known_code` digests it.

These are those of 3.11.2, 3.11.7, 3.11.17, 3.12.1, 3.12.15, 3.13.0, 3.13.16, 3.14.0, 3.14.7,
3.15.0 and 3.15.1. Add another only after reading how its source differs. Until then that release
runs its own code.
"""

from typing import Final

DIGESTS: Final = {
    "threading": {
        "Condition": "383f27f2 72c8c554 dc66f0c2",
        "Semaphore": "13576ed9 3793c3de",
        "BoundedSemaphore": "769eaa87 5c0a5c2b",
        "Barrier": "1ed60e8c 1de559a5 3edbde63",
    },
    "queue": {
        "Queue": "4f7ffd9e 8e147a98",
        "LifoQueue": "11447856",
        "PriorityQueue": "6f35aac2",
    },
    "concurrent.futures._base": {
        "Future": "517a32a1 a1c87783 07a7b4c4",
        "Executor": "823ce268 3b93518a",
        "as_completed": "a777b2d1",
        "wait": "8d1d84e3",
        "_result_or_cancel": "b1e60179",
        "_yield_finished_futures": "e964d24d",
        "_create_and_install_waiters": "7bb65bc6",
        "_AcquireFutures": "af40d482",
        "_Waiter": "23f8ca70",
        "_AsCompletedWaiter": "2273514b",
        "_FirstCompletedWaiter": "3175cbc5",
        "_AllCompletedWaiter": "69eb1a5c",
    },
    "concurrent.futures.thread": {
        "ThreadPoolExecutor": "09730b09 2a072366 61c6fd47",
        "WorkerContext": "941efcce",
        "_WorkItem": "7ca060ea c4fbd81f 675cf5af",
        "_worker": "c063c8b7 2cde79cd 5cd5f4c1",
        "_python_exit": "0a5d09ff",
    },
}
