"""`--write` touches only a new file, or one that `explain` wrote."""

import pytest

from doubleunder.cli.context import settings_of
from doubleunder.errors import InputError
from doubleunder.explain import testfile
from doubleunder.explain.destination import check_destination, write_destination
from tests.harness.cli.support import SHOP, Project


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    files = SHOP | {"tests/test_broken.py": testfile.HEADER + "def (", "tests/test_ours.py": testfile.HEADER}
    return settings_of(Project(tmp_path_factory.mktemp("shop")).write(files).root)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("tests/test_cart.py", "doubleunder didn't write it"),
        ("tests/test_broken.py", "can't be read as Python"),
        ("../test_found.py", "inside the project"),
        ("tests/found.txt", "a Python module's file"),
        ("shop/cart.py/test_found.py", "can't be written"),
    ],
)
def test_an_unfit_file_is_refused(config, file, message):
    with pytest.raises(InputError, match=message):
        check_destination(config, config.root / file)


def test_an_edit_that_the_user_makes_meanwhile_is_kept(config):
    path = config.root / "tests/test_ours.py"
    destination = check_destination(config, path)
    path.write_text(testfile.HEADER + "# mine\n")
    with pytest.raises(InputError, match="has changed meanwhile"):
        write_destination(config, destination, testfile.HEADER + "# new\n")
    assert path.read_text().endswith("# mine\n")
