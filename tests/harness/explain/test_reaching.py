"""Of a long suite, `explain` records only the tests that reach its mutants."""

import pytest

from tests.harness.support import needs_linux

pytestmark = [needs_linux, pytest.mark.long]
TESTS = """\
import os, app, pytest

@pytest.mark.parametrize("number", range(1100))
def test_other(number):
    assert "EXPLAINING" not in os.environ or os._exit(1)

def test_big():
    assert app.big(9) and not app.big(1)
"""


def test_the_other_tests_do_not_run_and_a_witness_is_found(empty):
    empty.write({"app.py": "def big(n):\n    return n > 5\n", "test_a.py": TESTS}).expect(1, "run")
    assert "Witness: big(5) gives False" in empty.expect(0, "explain", EXPLAINING="1").out
