import pytest

from doubleunder.engine import forks, plan


@pytest.fixture
def every_shortcut(monkeypatch):
    """However little they save on a tiny project."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(plan, "WORTH_SKIPPING_SECONDS", 0)
    monkeypatch.setattr(plan, "WORTH_SKIPPING_SHARE", 0)


@pytest.fixture
def forked(monkeypatch):
    """Each trial that the fast engine forks, with its outcome."""
    made, fork = [], forks.Lead.fork

    def noting_fork(lead, trial, *arguments):
        made.append((trial, outcome := fork(lead, trial, *arguments)))
        return outcome

    monkeypatch.setattr(forks.Lead, "fork", noting_fork)
    return made
