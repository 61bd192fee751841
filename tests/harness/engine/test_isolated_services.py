"""With `isolated-services`, each worker has a database of its own, and the verdicts are still plain pytest's."""

import signal

import psycopg
import pytest

from tests.harness.differential import databases
from tests.harness.differential.compare import compare_with_stock_pytest
from tests.harness.support import edit, log_of, needs_linux, run, start, wait_until, write

pytestmark = needs_linux
LONG = pytest.mark.long


def left_behind(address):
    query = "select nspname from pg_namespace union select datname from pg_database"
    with psycopg.connect(address) as db:
        return [name for (name,) in db.execute(query) if name.startswith("test_")]


@pytest.mark.parametrize(
    ("client", "jobs"),
    [
        ("bare connection", "1"),
        pytest.param("SQLAlchemy", "2", marks=LONG),
        pytest.param("Django", "2", marks=LONG),
    ],
)
def test_stock_pytest_agrees_though_mutants_commit(tmp_path, socket_folder, address, client, jobs):
    root = write(tmp_path, databases.files(client))
    variables = {"BANK_HOST": socket_folder, "PYTEST_PLUGINS": databases.PLUGINS[client]}
    found = compare_with_stock_pytest(root, "--jobs", jobs, **variables)
    assert not found.disagreements, "\n".join(found.disagreements)
    assert found.counts["caught"] and found.counts["missed"]
    assert "passed at test_bank.py::test_audit" in log_of(
        root
    )  # a trial borrowed a database, and stopped early
    if jobs == "1":  # with two, the next mutant may be in another
        assert "in a database that" in log_of(root)  # it met a row that a mutant had committed
    assert "isolated-services was declared" in (root / "reports/README.md").read_text("utf-8")
    assert left_behind(address) == []


def test_a_suite_that_uses_a_server_is_told_of_the_setting(tmp_path, socket_folder):
    root = write(tmp_path, databases.files("bare connection"))
    edit(root / "pyproject.toml", "isolated-services = true", "")
    done = run(root, "bank.py::audit", "--sample", "1", BANK_HOST=socket_folder)
    assert "gets one worker" in done.output and "isolated-services = true" in done.output


@pytest.mark.parametrize("setting", ["true", pytest.param("false", marks=LONG)])
@pytest.mark.parametrize(
    "condition", ["bank.fee(sql) != 2", pytest.param("True", marks=LONG)], ids=["in a trial", "in the survey"]
)
def test_ctrl_c_lets_the_teardown_run(tmp_path, socket_folder, address, setting, condition):
    root = write(tmp_path, databases.files("bare connection"))
    edit(root / "pyproject.toml", "= true", f"= {setting}")
    waits = f"\n    if {condition}:\n        sql('select pg_sleep(50)')"
    edit(root / "test_bank.py", "def test_fee(sql):", "def test_fee(sql):" + waits)
    running = start(root, "bank.py::fee", BANK_HOST=socket_folder)
    with psycopg.connect(address, autocommit=True) as db:
        wait_until(lambda: db.execute("select from pg_stat_activity where wait_event = 'PgSleep'").rowcount)
    assert left_behind(address)
    running.send_signal(signal.SIGINT)
    output, _ = running.communicate()
    assert (running.returncode, left_behind(address)) == (130, [])
    assert "goes on from here" not in output  # nothing that rests on a server is stored


def test_a_conftest_sees_the_identity_and_installed_plugins_are_configured_without_it(tmp_path):
    plugin = "def pytest_configure(config):\n    assert not hasattr(config, 'workerinput')\n"
    conftest = """
        import os

        def pytest_configure(config):
            assert config.workerinput["workerid"] == os.environ["PYTEST_XDIST_WORKER"]
    """
    tests = "import app\n\ndef test_fee(worker_id):\n    assert worker_id.startswith('gw') and app.FEE == 5\n"
    files = {"pyproject.toml": "", "app.py": "FEE = 5\n", "conftest.py": conftest, "test_app.py": tests}
    site = write(tmp_path / "site", {"needs_controller.py": plugin})
    variables = {"PYTHONPATH": str(site), "PYTEST_PLUGINS": "needs_controller,xdist.plugin"}
    done = run(write(tmp_path / "project", files), "--isolated-services", **variables)
    assert done.status == 0, done.output
