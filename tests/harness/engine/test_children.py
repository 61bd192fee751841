"""A mutant that only a child process meets is caught, however the child comes to it."""

import pytest

from tests.harness.support import project, run

SOURCE = "def size():\n    return 2\n\ndef other():\n    return 5\n"
MUTANTS = {"checked": ("2", "3"), "unchecked": ("5", "6")}
VERDICTS = {"checked": "caught", "unchecked": "survived"}
TESTS = """
    import subprocess, sys

    def test_first():
        pass

    def test_child():
        assert subprocess.run([sys.executable, *{arguments}]).returncode == {status}

    def test_loosely():
        assert size() and other()

    def test_last():
        pass
"""
CHECK = "from pkg.core import size; assert size() == 2"
WAYS = {
    "a script": CHECK,
    "its own child": f"import subprocess, sys; subprocess.run([sys.executable, '-c', {CHECK!r}], check=True)",
    "a spawned worker": """
        import multiprocessing
        from pkg.core import size
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(size) == 2
    """,
    "a thread": """
        from concurrent.futures import ThreadPoolExecutor
        from pkg.core import size
        assert ThreadPoolExecutor().submit(size).result() == 2
    """,
    "an exit handler": """
        import atexit, os
        from pkg.core import size
        atexit.register(lambda: size() == 2 or os._exit(1))
    """,
    "an abrupt exit": "import os; from pkg.core import size; os._exit(size() - 2)",
    "a tracer of its own": f"import sys; sys.settrace(None); {CHECK}",
    "only when untraced": f"import sys\nif not sys.gettrace():\n    {CHECK}\n",
    "the text": "assert 'return 2' in open('pkg/core.py').read()",
}


def verdicts(tmp_path, script, *options, flags=(), status=0, **files):
    tests = TESTS.format(arguments=[*flags, "child.py"], status=status)
    root = project(tmp_path, SOURCE, tests, MUTANTS, **{"child.py": script}, **files)
    done = run(root, "--only", "catalog", *options)
    assert done.status == 1, done.output
    return done.verdicts


@pytest.mark.parametrize("script", WAYS.values(), ids=WAYS)
def test_a_child_catches_a_mutant(tmp_path, script):
    assert verdicts(tmp_path, script) == VERDICTS


def test_a_child_catches_a_mutant_when_the_tests_are_independent(tmp_path):
    assert verdicts(tmp_path, CHECK, "--independent-tests") == VERDICTS


def test_a_child_that_ignores_the_environment_catches_a_mutant(tmp_path):
    assert verdicts(tmp_path, CHECK, flags=["-E"]) == VERDICTS


def test_a_child_that_is_expected_to_fail_catches_a_mutant(tmp_path):
    script = "import sys\nfrom pkg.core import size\nsys.exit(1 if sys.gettrace() else size() - 1)\n"
    assert verdicts(tmp_path, script, status=1) == VERDICTS


def test_a_child_has_its_own_environment_and_sitecustomize(tmp_path, monkeypatch):
    script = f"""
        import builtins, os, sys
        assert builtins.CUSTOMIZED
        assert not [name for name in os.environ if name.startswith("DOUBLEUNDER")]
        assert not [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if "worker" in path]
        {CHECK}
    """
    customized = {"sitecustomize.py": "import builtins\nbuiltins.CUSTOMIZED = True\n"}
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "project"))
    assert verdicts(tmp_path, script, **customized) == VERDICTS
