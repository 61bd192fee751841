"""A copy starts as the user's own pytest would: with its import paths, its plugins and its cached bytecode."""

import marshal
import os
import subprocess
import sys

import pytest

from tests.harness.support import edit, environment, in_turn, log_of, needs_linux, project, write

pytestmark = [needs_linux, pytest.mark.usefixtures("home")]

FEE = "def fee(n):\n    return n + 5\n"
FEE_TESTS = "def test_first():\n    pass\n\ndef test_fee():\n    assert fee(1) == 6\n"
DEARER = {"dearer": ("5", "6")}


def test_a_module_of_a_namespace_package_hides_no_standard_one(tmp_path):
    files = {
        "pyproject.toml": '[tool.doubleunder]\nsource = ["app"]\noperators = ["mutmut"]\n',
        "app/models/__init__.py": FEE,
        "app/colorsys.py": "import colorsys\n\nconvert = colorsys.rgb_to_hsv  # pragma: no mutate\n",
        "tests/test_app.py": """
            from app import colorsys, models

            def test_fee():
                assert models.fee(1) == 6 and colorsys.convert(0, 0, 0) == (0, 0, 0)
        """,
    }
    done = in_turn(write(tmp_path / "project", files), only="generated")
    assert list(done.verdicts.values()) == ["caught", "caught"]


def test_our_import_path_does_not_rescue_a_script_whose_own_is_broken(tmp_path):
    script = """
        import sys
        from pathlib import Path

        if __name__ == "__main__":
            sys.path.insert(0, str(Path(__file__).parents[1]))
            import pkg
    """
    tests = """
        import subprocess

        def test_script():
            assert subprocess.call([sys.executable, "pkg/core.py"]) == 0
    """
    mutants = {"wrong folder": ("parents[1]", "parents[0]"), "harmless": ("insert(0", "insert(1")}
    done = in_turn(project(tmp_path, script, tests, mutants))
    assert done.verdicts == {"wrong folder": "caught", "harmless": "survived"}


def with_plugin(root, text):
    site = write(root.parent / "site", {"plugin.py": text})
    return in_turn(root, PYTHONPATH=str(site), PYTEST_PLUGINS="plugin")


def test_a_plugin_that_starts_a_process_at_startup_costs_no_slow_path(tmp_path):
    plugin = """
        import subprocess

        def pytest_configure():  # as pytest-benchmark asks git and hg about the checkout
            subprocess.run(["uname"], check=True, capture_output=True)
    """
    source = FEE + "\ndef unused():\n    return 1\n"
    root = project(tmp_path, source, FEE_TESTS, DEARER | {"dead": ("return 1", "return 2")})
    cells = with_plugin(root, plugin).cells
    assert {name: result for (_, name, _), result in cells.items()} == {
        "dearer": "caught",
        "dead": "unreached",
    }
    assert "Slow path" not in log_of(root)


@pytest.mark.parametrize("hook", ["pytest_load_initial_conftests", "pytest_configure"])
def test_an_exception_while_a_plugin_imports_the_project_is_a_catch(tmp_path, hook):
    plugin = f"def {hook}():  # as pytest-django calls django.setup\n    import pkg.core\n"
    mutants = {"raises": ("1 / 2", "1 / 0"), "harmless": ("1 / 2", "1 / 4")}
    root = project(tmp_path, "SHARE = 1 / 2\n", "def test_share():\n    assert SHARE\n", mutants)
    done = with_plugin(root, plugin)
    assert done.verdicts == {"raises": "caught", "harmless": "survived"}
    assert "on the fast engine" in done.output
    assert "plain engine" not in done.output


def cache_bytecode(root):
    """Runs pytest as the user would, and returns what it has cached for the test file."""
    subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=root, env=environment(), check=True, capture_output=True
    )
    [cached] = (root / "tests/__pycache__").glob("test_core.*-pytest-*.pyc")
    return cached


@pytest.mark.skipif(pytest.version_tuple < (9, 2), reason="an older pytest checks its bytecode by date")
def test_a_copy_reuses_the_bytecode_that_pytest_has_cached(tmp_path):
    """Only the code that is put behind the cached file's header can catch the mutant."""
    root = project(tmp_path, FEE, FEE_TESTS.replace("==", ">="), DEARER)
    cached = cache_bytecode(root)
    strict = compile("from pkg.core import *\n" + FEE_TESTS, root / "tests/test_core.py", "exec")
    cached.write_bytes(cached.read_bytes()[:16] + marshal.dumps(strict))
    assert in_turn(root).verdicts == {"dearer": "caught"}


def test_stale_bytecode_for_a_file_of_the_same_size_and_date_changes_no_verdict(tmp_path):
    root = project(tmp_path, FEE, FEE_TESTS, DEARER)
    cache_bytecode(root)
    file = root / "tests/test_core.py"
    before = file.stat()
    edit(file, "==", ">=")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert in_turn(root).verdicts == {"dearer": "survived"}
