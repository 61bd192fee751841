"""Ends a session's fixtures early, and spares those that a fork has only borrowed from its server."""

from typing import Any

import pytest


class Fixtures:
    """This pytest plugin tracks which fixtures this process must tear down, and which belong to its fork server."""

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
        """Return the `nextitem` to give pytest for the last test.

        pytest keeps the fixtures that a test shares with the next. So the session keeps the borrowed ones alive, and
        None ends them all.
        """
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
