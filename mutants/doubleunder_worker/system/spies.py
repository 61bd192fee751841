"""Hears of calls to the few functions of `os` that matter to us and raise no audit event."""

import functools
import os
from collections.abc import Callable
from typing import Any


def replace_in_os(name: str, spy: Callable[..., Any]) -> None:
    """Put a function in the place of one of `os`, in a way that code which looks at it won't notice."""
    original = getattr(os, name)
    replacement = functools.wraps(original)(_Unbound(spy))
    replacement.__module__ = "os"
    for supported in (
        os.supports_dir_fd,
        os.supports_effective_ids,
        os.supports_fd,
        os.supports_follow_symlinks,
    ):
        if original in supported:
            supported.add(replacement)
    setattr(os, name, replacement)


class _Unbound(functools.partial):  # type: ignore[type-arg]
    """Stands for a built-in function, which doesn't become a method when a class holds it."""

    def __get__(self, instance: object, owner: object = None) -> "_Unbound":
        return self

    def __reduce__(self) -> Any:
        return getattr(self, "__name__")  # noqa: B009  (pickled by name, as the original is)
