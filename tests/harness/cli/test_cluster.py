"""`--cluster`, on real worker processes on loopback."""

import contextlib
import gzip
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import psutil
import pytest

from tests.harness.cli.support import APP, CHECKS_FEE, DEPENDENT, TESTS, environment, laid_out, under
from tests.harness.cli.test_skipped import LOG_TESTS, LOGS, SETTINGS
from tests.harness.project import environments
from tests.harness.project.test_workspaces import WORKSPACE
from tests.harness.support import needs_linux

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("doubleunder.cluster")

# Only a mutant reads the token, and no test imports the local settings, which have mutants.
WITH_IGNORED_FILES = {
    "pyproject.toml": APP["pyproject.toml"],
    ".gitignore": "*.txt\n_version.py\nlocal.py\n",
    "app/__init__.py": "from app._version import DUE\n\nSIGNED = False\n",
    "app/_version.py": "DUE = 8\n",
    "app/local.py": "SECRET = True\n",
    "due.txt": "8",
    "token.txt": "SECRET",
    "test_a.py": """\
import os
import app

def test_it():
    assert os.path.exists("token.txt") and app.DUE == int(open("due.txt").read())
    assert not app.SIGNED or open("token.txt").read()
""",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("workers"))
    with (
        mock.patch.dict(os.environ, environment(TMPDIR=scratch), clear=True),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=scratch,
        ) as local_cluster,
        distributed.Client(local_cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_worker_gives_a_verdict(client, empty):
    empty.write(APP | {"test_a.py": CHECKS_FEE})
    assert empty.verdict("--cluster", client.scheduler.address) == "caught"


@pytest.mark.long
def test_the_results_are_those_of_a_local_run(client, red):
    local = red.reports()
    ran = red.expect(1, "run", "--cluster", client.scheduler.address)
    assert "Sent 4 shards" in ran.out
    assert red.reports() == local


@pytest.mark.long
@pytest.mark.parametrize("flags", [(), ("--sample", 3)])
def test_only_the_logging_calls_that_a_test_captures_are_sent(client, empty, flags):
    empty.write({"pyproject.toml": SETTINGS, "app.py": LOGS, "test_app.py": LOG_TESTS})
    ran = empty("run", "--cluster", client.scheduler.address, *flags)
    assert "weren't sent" not in ran.out
    assert {mutant["function"] for mutant in empty.results()["mutants"]} == {"deny"}


@pytest.mark.long
def test_a_workspace_is_sent_with_what_it_uses_of_its_repository(client, tmp_path):
    test = "import billing\n\ndef test_it():\n    assert billing.bill() == int(open('../.due').read())\n"
    files = under("code", WORKSPACE | {"packages/billing/tests/test_it.py": test}) | {".due": "9"}
    top, workspace = laid_out(tmp_path, files, "code")
    top.git("init")
    workspace.expect(0, "run", "--only", "catalog", "--cluster", client.scheduler.address)
    assert workspace.verdicts() == {"triple": "caught", "dearer": "caught"}


@pytest.mark.long
@pytest.mark.parametrize(("ours", "seed"), [(None, "0"), ("7", "7")])
def test_a_worker_uses_the_hash_seed_of_a_local_run(client, green, monkeypatch, ours, seed):
    assert seed not in client.run(os.getenv, "PYTHONHASHSEED").values()  # Dask has its own
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    command = [sys.executable, "-c", "print(hash('shop'))"]
    expected = subprocess.check_output(command, env=environment(PYTHONHASHSEED=seed), text=True)
    green.write({"tests/test_seed.py": f"def test_seed():\n    assert hash('shop') == {expected}"})
    variables = {"PYTHONHASHSEED": ours} if ours else {}
    for place in ([], ["--cluster", client.scheduler.address]):
        green.expect(0, "run", green.id_of("always free"), *place, **variables)
        assert green.results()["subjects"][0]["suites"][0]["passed"] == 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("setting", "flags"), [("independent-tests = true\n", []), ("", ["--independent-tests"])]
)
def test_the_workers_are_told_of_independent_tests(client, empty, setting, flags):
    empty.write(DEPENDENT | {"pyproject.toml": DEPENDENT["pyproject.toml"] + setting})
    ran = empty.expect(1, "run", "--only", "catalog", *flags, "--cluster", client.scheduler.address)
    assert "independent-tests was declared for shop:" in ran.out
    assert empty.verdicts() == {"higher rate": "survived"}


def test_a_worker_whose_environment_differs_is_refused(client, green, tmp_path):
    def set_path(extra, remove=False):
        (sys.path.remove if remove else sys.path.append)(extra)

    (tmp_path / "stray-1.0.dist-info").mkdir()
    worker = next(iter(client.nthreads()))
    client.run(set_path, str(tmp_path), workers=[worker])
    try:
        message = green.refusal("run", "--cluster", client.scheduler.address)
    finally:
        client.run(set_path, str(tmp_path), True, workers=[worker])
    assert f"Worker {worker} is refused" in message
    assert "stray-1.0" in message
    assert not green.claims_of_a_pass()


@pytest.mark.long
def test_the_workers_use_the_tests_python(client, empty, tmp_path):
    python = environments.with_only_pytest(tmp_path / "env")
    empty.write(APP | {"test_a.py": f"{CHECKS_FEE}    import sys; assert sys.prefix == {str(python)!r}\n"})
    assert empty.verdict("--python", python, "--cluster", client.scheduler.address) == "caught"


@needs_linux
@pytest.mark.long
def test_only_ignored_files_that_the_suite_reads_are_sent_and_no_verdict_changes(client, empty, monkeypatch):
    def pack(*arguments, real=cluster.pack):
        parcels.append(real(*arguments))
        return parcels[-1]

    parcels = []
    monkeypatch.setattr(cluster, "pack", pack)
    empty.write(WITH_IGNORED_FILES).commit().expect(1, "run")
    local = empty.reports()
    ran = empty.expect(1, "run", "--cluster", client.scheduler.address)
    assert "since the run reads them:\n  app/_version.py\n  due.txt\nSent" in ran.out
    assert b"SECRET" not in gzip.decompress(parcels[0].archive)
    assert empty.verdicts()["False → True"] == "survived"
    assert empty.reports() == local


@pytest.mark.long
def test_a_red_baseline_keeps_its_exit_status(client, green):
    green.write({"tests/test_cart.py": TESTS.replace("== 2", "== 3")})
    ran = green.expect(3, "run", green.id_of("always free"), "--cluster", client.scheduler.address)
    assert "fails on the unmutated code" in ran.err


@pytest.mark.long
def test_a_lost_worker_is_survived(client, green):
    def kill_a_busy_worker():
        while not over.wait(0.1):
            for worker, tasks in client.processing().items():
                if any("run_shard" in task for task in tasks):
                    psutil.Process(pids[worker]).kill()
                    return worker
        return None

    pids, over = client.run(os.getpid), threading.Event()
    green.commit().edit("shop/cart.py", "return 0", "return 0  # exact")
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        stack.callback(over.set)
        killed = pool.submit(kill_a_busy_worker)
        ran = green.expect(0, "run", "--since", "main", "--cluster", client.scheduler.address)
    assert killed.result() in pids.keys() - client.nthreads().keys()
    assert green.verdicts() == {"0 → 1": "caught"}
    assert "(changes since main)" in ran.headline
    client.wait_for_workers(2)  # its nanny starts another


def test_no_scheduler(shop, monkeypatch):
    monkeypatch.setattr("doubleunder.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in shop.refusal("run", "--cluster", address)


def test_bad_usage(shop):
    assert "needs the scheduler's address" in shop.refusal("run", "--cluster", "")
    assert "can't be used with --shard" in shop.refusal("run", "--cluster", "unused", "--shard", "1/2")
