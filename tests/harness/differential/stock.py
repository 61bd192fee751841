"""A script that asks stock pytest about each mutant in a project's results.json, with no part of doubleunder.

It prints, as JSON, whether each mutant is detected. Every run has a fresh copy, and a fork of a process that has
done nothing but import pytest, which takes a fraction of the plain engine's time.
"""

import gc
import importlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from _pytest.config import default_plugins

CPU_SECONDS = 4
WALL_SECONDS = 120
MEMORY = 2**31


def is_detected(template, mutant, scratch):
    copy = shutil.copytree(template, scratch / "project")
    subprocess.run(["git", "apply", "-"], input=mutant["diff"].encode(), cwd=copy, check=True)
    for cached in (copy / mutant["file"]).parent.glob(f"__pycache__/{Path(mutant['file']).stem}.*"):
        cached.unlink()
    return fails(copy, scratch)


def fails(root, scratch):
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    try:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        signal.alarm(WALL_SECONDS)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.chdir(root)
        sys.path.insert(0, str(root))
        os.environ["PYTHONPATH"] = str(root)
        tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
        os._exit(pytest.main(["-xq", "--tb=no", "--assert=plain"]) not in (0, 5))
    finally:
        os._exit(1)


def main(root):
    mutants = json.loads((root / "reports/results.json").read_bytes())["mutants"]
    sys.dont_write_bytecode, answers = False, {}
    for name in default_plugins:
        importlib.import_module(f"_pytest.{name}")
    gc.freeze()
    with tempfile.TemporaryDirectory() as folder:
        scratch, template = Path(folder, "run"), Path(folder, "template")
        shutil.copytree(root, scratch / "project", ignore=shutil.ignore_patterns("reports", ".doubleunder"))
        shutil.copytree(scratch / "project", template)
        assert not fails(scratch / "project", scratch), "Stock pytest fails the unmutated code."
        for cache in (scratch / "project").rglob("__pycache__"):  # their paths will hold for every copy
            shutil.copytree(cache, template / cache.relative_to(scratch / "project"))
        for mutant in filter(lambda mutant: mutant["suites"], mutants):
            shutil.rmtree(scratch)
            answers[mutant["id"]] = is_detected(template, mutant, scratch)
    print(json.dumps(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
