"""A test that starts Python is passed over only for mutants that the child is known to keep away from."""

import pytest

from tests.harness.support import cells, project, write

pytestmark = pytest.mark.usefixtures("every_shortcut")
SOURCE = "def size():\n    return 2\n\ndef other():\n    return 5\n"
TESTS = """
    import subprocess, sys

    def test_first():
        pass

    def test_child():
        subprocess.run([sys.executable, {arguments}], check=True)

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
    "the text": "assert 'return 2' in open('pkg/core.py').read()",
}


def results(tmp_path, script, arguments="'child.py'", **files):
    root = project(tmp_path, SOURCE, TESTS.format(arguments=arguments), {})
    found = cells(write(root, {"child.py": script, **files}), "fast")
    return {name: result for (_, name), result in found.items()}


def edited_trials_of_the_child(forked):
    return [outcome.kind for trial, outcome in forked if trial.swap and trial.tests and 1 in trial.tests]


@pytest.mark.parametrize("script", WAYS.values(), ids=WAYS)
def test_a_mutant_gets_its_own_trial_however_the_child_comes_to_it(tmp_path, script, forked):
    assert results(tmp_path, script) == {"2 → 3": "caught", "5 → 6": "missed"}
    assert [outcome.kind for _, outcome in forked].count("failed") > 1  # and repeated


def test_a_child_is_not_started_for_a_mutant_that_it_keeps_away_from(tmp_path, forked):
    results(tmp_path, CHECK)
    assert set(edited_trials_of_the_child(forked)) == {"failed"}


def test_a_child_that_ignores_the_path_is_started_for_every_mutant(tmp_path, forked):
    results(tmp_path, CHECK, "'-E', 'child.py'")
    assert set(edited_trials_of_the_child(forked)) == {"failed", "passed"}


def test_a_child_that_went_another_way_in_the_survey_still_catches(tmp_path):
    script = f"import sys\nif not sys.gettrace():\n    {CHECK}\n"
    assert results(tmp_path, script)["2 → 3"] == "caught"


def test_a_trap_is_noticed_in_a_child_that_is_expected_to_fail(tmp_path):
    script = "import sys\nfrom pkg.core import size\nsys.exit(1 if sys.gettrace() else size() - 1)\n"
    tests = """
        import subprocess, sys

        def test_first():
            pass

        def test_status():
            assert subprocess.run([sys.executable, "child.py"]).returncode == 1
    """
    found = cells(write(project(tmp_path, SOURCE, tests, {}), {"child.py": script}), "fast")
    assert {name: result for (_, name), result in found.items()} == {"2 → 3": "caught", "5 → 6": "missed"}


def test_a_followed_child_has_its_own_environment_and_sitecustomize(tmp_path, forked):
    script = f"""
        import builtins, os, sys
        assert builtins.CUSTOMIZED
        assert not [name for name in os.environ if name.startswith("DOUBLEUNDER")]
        assert not [path for path in [*sys.path, os.environ["PYTHONPATH"]] if "probe" in path]
        {CHECK}
    """
    results(tmp_path, script, **{"sitecustomize.py": "import builtins\nbuiltins.CUSTOMIZED = True\n"})
    assert {outcome.kind for trial, outcome in forked if trial.survey} == {"passed"}
    assert set(edited_trials_of_the_child(forked)) == {"failed"}
