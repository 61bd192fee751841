"""A step counts as drawing random numbers only if it uses NumPy's global generator while nobody has seeded it."""

import re

from tests.harness.support import agreed_verdicts, log_of, project

TESTS = """
    def test_imports():
        import numpy.random

    def test_draws():
        import numpy.random
        numpy.random.randint(5)

    def test_draws_after_seeding():
        import numpy.random
        numpy.random.seed(1)
        numpy.random.random()

    def test_draws_on_another_algorithm():
        import numpy.random
        numpy.random.set_bit_generator(numpy.random.PCG64())
        numpy.random.random()

    def test_fee():
        assert fee(3) == 6
"""


def test_importing_numpy_or_seeding_it_is_no_chance(tmp_path):
    source = "def fee(n):\n    return n * 2\n"
    root = project(tmp_path, source, TESTS, {"triple": ("n * 2", "n * 3"), "sum": ("n * 2", "n + 3")})

    assert agreed_verdicts(root, OPENBLAS_NUM_THREADS="1") == {"triple": "caught", "sum": "survived"}
    drawing = re.findall(r"::(\w+): .*draws random numbers", log_of(root))
    assert drawing == ["test_draws", "test_draws_on_another_algorithm"]
