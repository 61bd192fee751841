"""A few projects of the many that `python -m tests.harness.differential` tries."""

from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from tests.harness.differential.compare import compare, random_project
from tests.harness.support import needs_linux


@needs_linux
@seed(1)
@settings(max_examples=3, phases=[Phase.generate], deadline=None)  # shrinking would take hours
@given(number=st.integers(0, 2**32))
def test_the_engines_agree_on_projects_whose_tests_share_state(tmp_path_factory, number):
    root = random_project(tmp_path_factory.mktemp("project"), number, pieces=4)
    found = compare(root, "--shard", "1/2")
    assert not found.disagreements, "\n".join([f"In {root}:", *found.disagreements])
    assert found.counts
