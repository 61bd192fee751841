"""Runs with the names that another system lacks taken away, in the controller and in every worker."""

import os

import pytest

from tests.harness.support import project, run, write

# Libraries go by `sys.platform`, so they are loaded first, with the modules that they need here.
WITHOUT = """
import os, select, signal, socket, sys
import filelock, psutil, subprocess

for module, names in {names}.items():
    for name in names.split():
        vars(sys.modules[module]).pop(name, None)
sys.modules.update(dict.fromkeys({modules}))
"""
WINDOWS = WITHOUT.format(
    names={
        "os": "fork forkpty register_at_fork wait waitid wait3 wait4 setsid killpg getpgid uname pread pwrite "
        "getuid geteuid mkfifo sched_getaffinity getloadavg",
        "signal": "SIGKILL SIGHUP SIGALRM SIGCHLD alarm getitimer setitimer",
        "socket": "AF_UNIX send_fds recv_fds",
        "select": "poll",
    },
    modules=["fcntl", "resource", "termios", "pwd", "grp"],
)
MACOS = WITHOUT.format(names={"os": "waitid sched_getaffinity"}, modules=[])
TESTS = """
import os, subprocess, sys

def test_child():
    subprocess.run([sys.executable, "-c", "import os"], check=True)

def test_double():
    assert not hasattr(os, "waitid")
    assert double(2) == 4
"""
MUTANTS = {"caught": ("n * 2", "n * 3"), "survived": ("n * 2", "n ** 2")}


@pytest.mark.parametrize("flags", [[], ["--independent-tests"]])
@pytest.mark.parametrize(
    ("lacking", "engine"), [(WINDOWS, "plain"), (MACOS, "fast")], ids=["Windows", "macOS"]
)
def test_verdicts_are_the_same(tmp_path, lacking, engine, flags):
    root = project(tmp_path, "def double(n):\n    return n * 2\n", TESTS, MUTANTS)
    site = write(tmp_path / "site", {"sitecustomize.py": lacking})
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = run(root, "--only", "catalog", "--jobs", "1", *flags, PYTHONPATH=path)
    assert done.verdicts == {name: name for name in MUTANTS}, done.output
    assert f"for the {engine} engine" in done.output
    assert "needs the plain engine" not in done.output
    if engine == "plain" and not flags:
        refused = run(root, "--engine", "fast", PYTHONPATH=path)
        assert (refused.status, "needs fork" in refused.output) == (2, True)
