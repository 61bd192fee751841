"""A written test must leave the project's own tests passing."""

from tests.harness.explain.support import project_with

SOURCE = """
    _rate = 2

    def set_rate(rate: int):
        global _rate
        _rate = -abs(rate)
        return rate + 1

    def fee(days):
        return days * _rate

    def half(size: int):
        return size // 2
    """
TESTS = "from shop.fees import fee\n\ndef test_fee():\n    assert fee(3) == 6\n"
EDITS = {"global": ("fees", "rate + 1", "rate + 2"), "pure": ("fees", "// 2", "// 3")}


def test_one_that_breaks_a_later_test_is_left_out(tmp_path):
    project = project_with(tmp_path, {"shop/fees.py": SOURCE, "tests/test_z.py": TESTS}, EDITS)
    project.expect(1, "run", "--jobs", 1)
    project.expect(0, "explain", "--jobs", 1, "--seconds", 0.2, "--write", "tests/test_found.py")
    written = project.read("tests/test_found.py")
    assert "def test_half" in written and "set_rate" not in written
