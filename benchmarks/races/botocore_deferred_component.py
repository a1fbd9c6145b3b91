"""A session raises KeyError when two threads ask for the same component for the first time.

buggy: botocore==1.45.8
fixed: none
python: 3.12
expect: exception
message: ^KeyError: 'data_loader'
culprits: ComponentLocator.get_component
"""

import os
import threading

import botocore.session

os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
session = botocore.session.Session()


def test_first_use_of_a_component():
    def fetch():
        session.get_component("data_loader")

    threads = [threading.Thread(target=work) for work in (fetch, fetch)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
