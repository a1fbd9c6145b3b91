"""A search across network namespaces, with TLS and no shared folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import trustme

from ..searches import ORDERS, ORDERS_RUNS

HOSTS = Path(__file__).with_name("hosts.sh")
NAMESPACES = "--map-root-user", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"
# Searches with one host's cable pulled in mid-search, and then with a stranger's certificate.
CLIENT = """
import json, subprocess, sys
from everypath.model.options import Options, Strategy
from everypath.report.documents import to_json
from everypath.search.parallel import coordinator
from everypath.tasks.explore import explore
from everypath.workers.placement import Placement
import dask.config

coordinator.LONGEST_SLICE, coordinator.MAX_SLICES_A_SECOND = 0.01, 1000
orders, full, notices = coordinator.Coordinator.orders, [], set()
coordinator.Coordinator.orders = lambda self: orders(self) if full else ()

def watch(target, news):
    notices.update(news.notices)
    if news.workers == 2 and not full:
        full.append(True)
    if news.runs > 100 and news.workers == 2 and len(full) == 1:
        full.append(subprocess.run("ip link set to-host3 down".split(), check=True))

placement = Placement(cluster="tls://10.77.0.1:8786", send=("SIZE",))
options = Options(exhaustive=True, strategy=Strategy.DPOR)
results = list(explore(["tests/t.py"], options, placement=placement, progress=watch))
dask.config.set({f"distributed.comm.tls.client.{part}": sys.argv[1] for part in ("cert", "key")})
results += explore(["tests/t.py"], Options(), placement=placement)
print(json.dumps(json.loads(to_json(results)) | {"notices": list(notices)}))
"""


def certificate(authority, path):
    authority.issue_cert("everypath.test").private_key_and_cert_chain_pem.write_to_path(path)
    return str(path)


def test_sources_travel_over_tls_to_hosts_that_share_no_folder(project, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    ours = certificate(authority, tmp_path / "ours.pem")
    strangers = certificate(trustme.CA(), tmp_path / "strangers.pem")
    (tmp_path / "hosts").mkdir()
    settings = {
        "HOSTS": str(tmp_path / "hosts"),
        "PYTHON": sys.executable,
        "SIZE": "6",
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(tmp_path / "ca.pem"),
    }
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        for part in ("CERT", "KEY"):
            settings[f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part}"] = ours

    project.write("shop/__init__.py", "import os\nTHREADS = int(os.environ['SIZE'])")
    project.write("shop/late.py", "FINE = True")
    project.write("shop/optional.py", "")
    project.write("tests/greeting.txt", "hello")
    project.write(
        "tests/t.py",
        "import contextlib, pathlib, shop\n"
        "GREETING = pathlib.Path(__file__).with_name('greeting.txt').read_text()"
        + ORDERS.format(threads="shop.THREADS", statement="from shop.late import FINE")
        + "\ndef test_fails(n: int):\n    with contextlib.suppress(ImportError):\n"
        "        import shop.optional\n        assert n != len(GREETING)\n",
    )
    done = subprocess.run(
        ["unshare", *NAMESPACES, "bash", HOSTS, sys.executable, "-P", "-c", CLIENT, strangers],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    document = json.loads(done.stdout)
    proof, failure, stranger = document["results"]
    assert (proof["verdict"], proof["runs"]) == ("pass", ORDERS_RUNS), str(proof)
    assert any("10.77.0.3" in notice and "redone" in notice for notice in document["notices"])
    assert failure["failures"][0]["inputs"] == {"n": 5}
    assert project.json("replay", failure["failures"][0]["case"], env=settings)[0] == 1
    assert stranger["verdict"] == "error" and "cannot be reached" in stranger["message"]
