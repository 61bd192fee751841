"""However a mutant behaves and however the run ends, nothing is damaged, claimed or left running."""

import contextlib
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.harness import support
from tests.harness.support import needs_linux, on_both_engines, project, run, start, wait_until

pytestmark = needs_linux

SOURCE = """
    import os
    import subprocess
    import time

    def stall():
        '''Until the test has seen it, starts a daemon, says who is running, and waits as long as the test wants.'''
        hold = os.environ["HOLD"]
        if not os.path.exists(hold + ".used"):
            daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
            with open(hold + ".new", "w") as file:
                file.write(f"{os.getpid()} {daemon.pid}")
            os.rename(hold + ".new", hold)
            while os.path.exists(hold):
                time.sleep(0.01)

    def fee(n):
        return n * 2
"""
TESTS = "def test_fee():\n    assert fee(3) == 6\n"
TRIPLE = {"triple": ("n * 2", "n * 3")}
PATIENT = {"pyproject.toml": '[tool.doubleunder]\nsource = ["pkg"]\ntimeout = 300\n'}


def users_files(root):
    ours = (root / ".doubleunder", root / "reports")
    paths = (path for path in root.rglob("*") if not any(path.is_relative_to(folder) for folder in ours))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stalled(root, hold, *arguments):
    """A run whose mutant is waiting, with that mutant's process and all the run's others."""
    running = start(root, "--only", "catalog", "--jobs", "1", *arguments, HOLD=str(hold))
    wait_until(lambda: hold.exists() or running.poll() is not None)
    hold.with_suffix(".used").touch()
    trial = psutil.Process(int(hold.read_text().split()[0]))
    return running, trial, psutil.Process(running.pid).children(recursive=True)


@pytest.mark.parametrize(
    ("engine", "ending", "status"),
    [
        ("fast", signal.SIGINT, 130),
        ("fast", signal.SIGKILL, -9),
        ("plain", signal.SIGTERM, 130),
        ("plain", signal.SIGKILL, -9),
    ],
)
def test_a_run_that_is_cut_short(tmp_path, engine, ending, status):
    root = project(tmp_path, SOURCE, TESTS, TRIPLE | {"stalls": ("n * 2", "stall() or n")}, **PATIENT)
    support.write(root, {"reports/README.md": "<!-- Written by doubleunder. -->\nThe gate passed."})
    before = users_files(root)
    running, _, family = stalled(root, tmp_path / "hold", "--engine", engine)
    running.send_signal(ending)
    output, _ = running.communicate()

    assert running.returncode == status
    assert "Traceback" not in output
    wait_until(lambda: not any(map(is_alive, family)), 30 if ending == signal.SIGKILL else 0)
    assert users_files(root) == before
    assert "passed" not in (root / "reports/README.md").read_text("utf-8")

    resumed = run(root, "--only", "catalog", "--engine", engine, HOLD=str(tmp_path / "hold"))
    assert resumed.status == 0
    assert resumed.reused == 1


@pytest.mark.parametrize(
    ("engine", "generation"), [("fast", n) for n in range(3)] + [("plain", 0), ("plain", 1)]
)
def test_a_worker_that_is_killed_from_outside_is_no_catch(tmp_path, engine, generation):
    root = project(tmp_path, SOURCE, TESTS, {"harmless": ("n * 2", "stall() or n * 2")}, **PATIENT)
    hold = tmp_path / "hold"
    running, trial, family = stalled(root, hold, "--engine", engine)
    workers = [process for process in (trial, *trial.parents()) if process in family]
    workers[generation].kill()
    hold.unlink(missing_ok=True)
    running.communicate()
    assert [mutant["verdict"] for mutant in support.results(root)["mutants"]] == ["survived"]
    assert not any(map(is_alive, family))


@on_both_engines
def test_runaways_do_not_affect_the_next_mutant(tmp_path, engine):
    runaways = {
        "floods the output": ("return n * 2", "while True: print('x' * 10**6)"),
        "empties the project": ("n * 2", "__import__('shutil').rmtree('pkg')"),
        "kills its group": ("n * 2", "os.killpg(0, 9)"),
        "harmless": ("n * 2", "n + n"),
    }
    done = run(
        project(tmp_path, SOURCE, TESTS, runaways), "--only", "catalog", "--jobs", "1", "--engine", engine
    )
    assert done.verdicts.pop("harmless") == "survived"
    assert {done.verdicts[name] for name in runaways if name != "harmless"} <= {"caught", "timeout"}


def test_two_runs_at_once_take_turns(tmp_path):
    root = project(tmp_path, SOURCE, TESTS, {"stalls": ("n * 2", "stall() or n")}, **PATIENT)
    hold = tmp_path / "hold"
    first, _, _ = stalled(root, hold)
    second = start(root, "--only", "catalog", HOLD=str(hold))
    assert "Waiting" in second.stdout.readline()
    hold.unlink()
    first.communicate(), second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert support.results(root)["passed"]


def can_mount(folder):
    command = ["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", folder]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0


def test_a_full_disk_is_no_catch(tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    if not can_mount(small):
        pytest.skip("needs a mount namespace")
    harmless = "open('big', 'wb').write(bytes(32 * 2**20)) and n * 2"
    root = project(tmp_path, SOURCE, TESTS, {"needs room": ("n * 2", harmless)})
    script = 'mount -t tmpfs -o size=16m none "$TMPDIR" && exec "$@" run --only catalog'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *support.COMMAND]
    env = support.environment(TMPDIR=str(small))
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    assert (done.returncode, "is full" in done.stderr) == (4, True)
    assert not support.results(root)["passed"]
    assert run(root, "--only", "catalog").verdicts == {"needs room": "survived"}
