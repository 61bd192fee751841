"""Suites test the mutated copy, however the project is installed."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.harness import support
from tests.harness.support import on_both_engines, write

# As setuptools and scikit-build-core install a project for editing.
FINDER = """
import sys
from importlib.machinery import PathFinder

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return PathFinder.find_spec(name, [{folder!r}]) if name == "shop" else None

sys.meta_path.append(Finder)
"""
FILES = {
    "pyproject.toml": "",
    "src/shop/__init__.py": "def fee(n):\n    return n * 2\n\ndef tip(n):\n    return n + 1\n",
    "mutants/catalog/all.toml": """
        mutant = [
            { name = "in process", file = "src/shop/__init__.py", find = "n * 2", replace = "n * 3" },
            { name = "in a child", file = "src/shop/__init__.py", find = "n + 1", replace = "n" },
        ]
    """,
    "tests/test_shop.py": """
        import subprocess
        import sys

        import shop

        def test_fee():
            assert shop.fee(3) == 6

        def test_tip_in_an_isolated_child():
            subprocess.run([sys.executable, "-I", "-c", "import shop; assert shop.tip(1) == 2"], check=True, env={})
    """,
}


@pytest.mark.skipif(sys.platform == "win32", reason="lays out a POSIX environment")
@on_both_engines
@pytest.mark.parametrize("way", ["a path", "a finder", "a copy"])
def test_an_install_does_not_hide_a_mutant(tmp_path, engine, way):
    root, home = write(tmp_path / "project", FILES), tmp_path / "venv"
    venv.create(home, symlinks=True)
    [site] = home.glob("lib/*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    if way == "a copy":
        shutil.copytree(root / "src/shop", site / "shop")
    else:
        (site / "shop_finder.py").write_text(FINDER.format(folder=str(root / "src")))
        (site / "shop.pth").write_text(f"{root / 'src'}\n" if way == "a path" else "import shop_finder\n")
    command = [home / "bin/python", "-m", "doubleunder", "run", "--only", "catalog", "--engine", engine]
    done = subprocess.run(command, cwd=root, env=support.environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [mutant["verdict"] for mutant in support.results(root)["mutants"]] == ["caught", "caught"]
