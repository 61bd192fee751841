"""A container's limits are followed, and the kernel's killing a process for memory is no catch by itself."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from doubleunder.engine.execute import resources
from tests.harness.support import log_of, needs_linux, on_both_engines, project, run, write

pytestmark = needs_linux

GIB = 2**30
CORES, MEMORY = 8, 64 * GIB  # the host's
V2 = "0::/pod/job\n"
V1 = "5:memory:/pod/job\n4:cpu,cpuacct:/pod/job\n3:cpuset:/other\n1:name=systemd:/\n"
V1_CPU = "cpu,cpuacct/pod/job"
CONTAINERS = {
    "no control groups": (None, {}, CORES, MEMORY),
    "v2, unlimited": (V2, {"pod/job/cpu.max": "max 100000\n", "pod/job/memory.max": "max\n"}, CORES, MEMORY),
    "v2": (V2, {"pod/job/cpu.max": "200000 100000\n", "pod/job/memory.max": f"{GIB}\n"}, 2, GIB),
    "v2, part of a core": (V2, {"pod/job/cpu.max": "10000 100000\n"}, 1, MEMORY),
    "v2, more than the host has": (
        V2,
        {"pod/job/cpu.max": "3200000 100000\n", "pod/job/memory.max": f"{2 * MEMORY}\n"},
        CORES,
        MEMORY,
    ),
    "v2, a tighter parent": (
        V2,
        {
            "pod/job/cpu.max": "400000 100000\n",
            "pod/job/memory.max": f"{4 * GIB}\n",
            "pod/cpu.max": "250000 100000\n",
            "pod/memory.max": f"{2 * GIB}\n",
        },
        3,
        2 * GIB,
    ),
    "v2, another group's limits": (
        V2,
        {"pod/other/cpu.max": "100000 100000\n", "pod/other/memory.max": f"{GIB}\n"},
        CORES,
        MEMORY,
    ),
    "v2, its own namespace": ("0::/\n", {"cpu.max": "100000 50000\n", "memory.max": f"{GIB}\n"}, 2, GIB),
    "v1, unlimited": (
        V1,
        {
            f"{V1_CPU}/cpu.cfs_quota_us": "-1\n",
            f"{V1_CPU}/cpu.cfs_period_us": "100000\n",
            "memory/pod/job/memory.limit_in_bytes": "9223372036854771712\n",
        },
        CORES,
        MEMORY,
    ),
    "v1": (
        V1,
        {
            f"{V1_CPU}/cpu.cfs_quota_us": "150000\n",
            f"{V1_CPU}/cpu.cfs_period_us": "50000\n",
            "memory/pod/job/memory.limit_in_bytes": f"{GIB}\n",
        },
        3,
        GIB,
    ),
    "v1, its group mounted as the root": (  # as Docker has it
        V1,
        {
            "cpu,cpuacct/cpu.cfs_quota_us": "200000\n",
            "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            "memory/memory.limit_in_bytes": f"{GIB}\n",
        },
        2,
        GIB,
    ),
}


@pytest.mark.parametrize(("membership", "files", "cores", "memory"), CONTAINERS.values(), ids=CONTAINERS)
def test_limits(tmp_path, monkeypatch, membership, files, cores, memory):
    if membership:
        write(tmp_path, {"membership": membership})
    monkeypatch.setattr(resources, "CGROUPS", write(tmp_path / "groups", files))
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(CORES)))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=MEMORY))
    assert (resources.cores(), resources.memory()) == (cores, memory)


IN_A_CONTAINER = """
import pathlib, runpy
from doubleunder.engine.execute import resources
resources.CGROUPS, resources.MEMBERSHIP = pathlib.Path({groups!r}), pathlib.Path({membership!r})
runpy.run_module("doubleunder", run_name="__main__")
"""
COUNTERS = {
    "v2": (V2, "pod/job/memory.events", "low 0\noom 9\noom_kill 0\noom_group_kill 0\n"),
    "v1": (V1, "memory/pod/job/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 0\n"),
}
SOURCE = """
    import os
    import re
    import subprocess
    import sys
    from pathlib import Path

    def kernel_kills(pid, at_most=1000):
        '''What the kernel does when the container is short of memory.'''
        counter = Path(os.environ["COUNTER"])
        text = counter.read_text()
        kills = int(re.search(r"oom_kill (\\d+)", text)[1])
        if kills < at_most:
            counter.write_text(text.replace(f"oom_kill {kills}", f"oom_kill {kills + 1}"))
            os.kill(pid, 9)

    def ask_a_child_that_is_killed():
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        kernel_kills(child.pid)
        child.communicate()
        assert child.returncode == 0

    def fee(n):
        return n * 2
"""


def run_in_a_container(tmp_path, version, replacement, *options):
    membership, counter, text = COUNTERS[version]
    write(tmp_path, {"membership": membership, f"groups/{counter}": text})
    script = IN_A_CONTAINER.format(groups=str(tmp_path / "groups"), membership=str(tmp_path / "membership"))
    tests = "def test_fee():\n    assert fee(3) == 6\n"
    root = project(tmp_path, SOURCE, tests, {"mutant": ("n * 2", replacement)})
    # A mutant stands in for the kernel, and may write to the counter only if the unmutated suite does.
    write(root, {"conftest.py": "import os\nopen(os.environ['COUNTER'], 'a').close()\n"})
    program, counter = [sys.executable, "-c", script], str(tmp_path / "groups" / counter)
    return root, run(root, "--only", "catalog", *options, program=program, COUNTER=counter)


@pytest.mark.parametrize(
    ("version", "engine", "killing"),
    [
        ("v2", "fast", "kernel_kills(os.getpid())"),
        ("v1", "plain", "kernel_kills(os.getpid())"),
        ("v1", "fast", "ask_a_child_that_is_killed()"),
    ],
)
def test_a_mutant_that_the_kernel_always_kills_has_no_verdict(tmp_path, version, engine, killing):
    root, done = run_in_a_container(tmp_path, version, f"{killing} or n * 2", "--engine", engine)
    assert (done.status, done.verdicts) == (4, {"mutant": "error"}), done.output
    assert "killed a process for memory" in done.results["mutants"][0]["suites"]["tests"]["detail"]
    assert "memory" in log_of(root).replace(str(tmp_path), "")


@on_both_engines
def test_a_mutant_is_run_again_after_the_kernel_has_killed_it(tmp_path, engine):
    """Twice, as a death that comes only once is no catch anyway."""
    _, done = run_in_a_container(tmp_path, "v2", "kernel_kills(os.getpid(), 2) or n * 2", "--engine", engine)
    assert done.verdicts == {"mutant": "survived"}, done.output
    assert "oom_kill 2" in (tmp_path / "groups/pod/job/memory.events").read_text()


def test_a_death_that_the_kernel_does_not_count_is_a_catch(tmp_path):
    _, done = run_in_a_container(tmp_path, "v2", "os.kill(os.getpid(), 9)")
    assert (done.status, done.verdicts) == (0, {"mutant": "caught"}), done.output
