"""Lets a hook wrapper be written once for every version of pluggy that pytest 7.4 and later accept."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

import pytest

Wrapper = TypeVar("Wrapper", bound=Callable[..., Generator[None, Any, Any]])


def wrapper(*, tryfirst: bool = False) -> Callable[[Wrapper], Wrapper]:
    """Mark a hook wrapper, as `pytest.hookimpl(wrapper=True)` does from pluggy 1.1."""
    try:
        return pytest.hookimpl(wrapper=True, tryfirst=tryfirst)
    except TypeError:
        return lambda function: pytest.hookimpl(hookwrapper=True, tryfirst=tryfirst)(_in_old_style(function))


def _in_old_style(function: Wrapper) -> Wrapper:
    """Adapt a wrapper to old pluggy, which sends it an outcome object in place of a result or an exception."""

    @functools.wraps(function)
    def adapted(*arguments: object) -> Generator[None, Any, None]:
        running = function(*arguments)
        next(running)
        outcome = yield
        try:
            if outcome.excinfo:
                running.throw(outcome.excinfo[1])
            else:
                running.send(outcome.get_result())
        except StopIteration as end:
            outcome.force_result(end.value)
        except BaseException as error:
            if not outcome.excinfo or error is not outcome.excinfo[1]:
                raise

    adapted.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]  # old pluggy doesn't unwrap
    return cast(Wrapper, adapted)
