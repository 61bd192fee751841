"""A stored result goes when something that the suite reads from outside the project changes."""

import pytest

from tests.harness.support import edit, in_turn, needs_linux, project, write

pytestmark = [needs_linux, pytest.mark.usefixtures("home")]


def fee_project(tmp_path, tests):
    return project(tmp_path, "def fee(n):\n    return n + 5\n", tests, {"dearer": ("5", "6")})


def assert_a_wider_margin_is_noticed(root, file, **variables):
    assert in_turn(root, **variables).verdicts == {"dearer": "caught"}
    edit(file, "0", "100")
    done = in_turn(root, **variables)
    assert (done.reused, done.verdicts) == (0, {"dearer": "survived"})


def test_data_behind_a_link_that_leads_out_of_the_project(tmp_path):
    tests = """
        from pathlib import Path

        def test_fee():
            assert abs(fee(1) - 6) <= int(Path("data/margin.txt").read_text())
    """
    root, shared = fee_project(tmp_path, tests), write(tmp_path / "shared", {"margin.txt": "0"})
    (root / "data").symlink_to(shared)
    assert_a_wider_margin_is_noticed(root, shared / "margin.txt")


def test_a_file_that_a_variable_names_and_only_c_code_opens(tmp_path):
    reader = """
        import ctypes
        import os

        def read(path):  # with no audit event, like lxml or h5py
            descriptor = ctypes.pythonapi.open(os.fsencode(path), os.O_RDONLY)
            try:
                return os.read(descriptor, 100)
            finally:
                os.close(descriptor)
    """
    tests = """
        import os

        import reader

        def test_fee():
            assert abs(fee(1) - 6) <= int(reader.read(os.environ["MARGIN"]))
    """
    write(tmp_path, {"site/reader.py": reader, "shared/margin.txt": "0"})
    root, margin = fee_project(tmp_path, tests), tmp_path / "shared/margin.txt"
    assert_a_wider_margin_is_noticed(root, margin, MARGIN=str(margin), PYTHONPATH=str(tmp_path / "site"))


def test_a_helper_that_is_no_longer_among_the_modules_at_the_end(tmp_path):
    tests = """
        import sys
        from unittest import mock

        def test_fee():
            with mock.patch.dict(sys.modules):
                import checks

                assert checks.is_close(fee(1), 6)
    """
    site = write(tmp_path / "site", {"checks.py": "def is_close(a, b):\n    return abs(a - b) <= 0\n"})
    assert_a_wider_margin_is_noticed(fee_project(tmp_path, tests), site / "checks.py", PYTHONPATH=str(site))
