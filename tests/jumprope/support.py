"""What the Jump Rope suites share. It imports nothing of the game, so that no suite meets code it doesn't test."""

from contextlib import contextmanager

import pytest


@contextmanager
def refused(message, error=ValueError):
    with pytest.raises(error) as raised:
        yield
    assert str(raised.value) == message
