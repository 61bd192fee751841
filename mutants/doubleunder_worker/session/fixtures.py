"""Ends a session's fixtures early, and spares those that a fork has only borrowed from its server."""

from typing import Any

import pytest


class Fixtures:
    """Is the pytest plugin that knows which fixtures are this process's own to tear down."""

    def __init__(self) -> None:
        self.session: Any = None
        self.is_borrowing = False
        self.own: list[tuple[Any, Any]] = []  # session fixtures set up while borrowing, each with its request

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.session = session

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> None:
        if self.is_borrowing and fixturedef.scope == "session":
            self.own.append((fixturedef, request))

    def after_last_test(self) -> Any:
        """Return what to name as the next test after the last. pytest keeps the fixtures that the two share."""
        return self.session if self.is_borrowing else None

    def tear_down_before(self, next_item: pytest.Item | None) -> None:
        """End the fixtures that the next test doesn't share. pytest has no public way to do that."""
        if self.session:
            self.session._setupstate.teardown_exact(next_item or self.after_last_test())

    def tear_down_own(self) -> None:
        """End every fixture but the borrowed ones."""
        self.tear_down_before(None)
        for fixturedef, request in reversed(self.own):
            fixturedef.finish(request)
