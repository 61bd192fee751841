import os

# Set before NumPy loads: its thread pool only slows arrays this small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

# So that a disagreement between a game and its model shows both values.
pytest.register_assert_rewrite("tests.machines", "tests.play.sitting", "tests.ropejump.side_by_side")

# The same examples on every machine, so that the committed reports can be reproduced.
settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
