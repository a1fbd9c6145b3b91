"""Collecting metrics raises RuntimeError while another thread adds a counter.

buggy: elastic-apm==5.5.2 certifi==2024.8.30 urllib3==1.26.16
fixed: elastic-apm==5.6.0 certifi==2024.8.30 urllib3==1.26.16
report: https://github.com/elastic/apm-agent-python/issues/717
python: 3.12
expect: exception
message: ^RuntimeError: dictionary changed size during iteration
culprits: MetricsSet.collect, MetricsSet._metric
"""

import threading
from types import SimpleNamespace

from elasticapm.metrics.base_metrics import MetricsSet


def test_collect_while_a_counter_is_added():
    # A real registry needs a client. The two releases spell its one setting differently.
    metrics = MetricsSet(SimpleNamespace(_ignore_patterns=(), ignore_patterns=()))
    metrics.counter("requests").inc()
    reports = []

    def report():
        reports.extend(metrics.collect())

    def count_error():
        metrics.counter("errors").inc()

    threads = [threading.Thread(target=report), threading.Thread(target=count_error)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert reports[0]["samples"]["requests"] == {"value": 1}
