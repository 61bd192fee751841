"""Runs a function with room to recurse far more deeply than Python usually allows.

libcst nests each term of a sum, each `elif` and each piece of a concatenated string inside the next, and it recurses
over them. With the usual limits, ordinary code of a few hundred terms raises RecursionError, and longer code
overflows the stack of libcst's native parser, which kills the process.
"""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

RECURSION_LIMIT = 50_000
STACK_BYTES = 255 * 2**20  # just under the most that Windows allows; only the part that is used takes memory
T = TypeVar("T")

_one_at_a_time = threading.Lock()  # the recursion limit is shared by all threads


def call_with_deep_stack(function: Callable[[], T]) -> T:
    """Return what the function returns, or raise what it raises. Only a new thread can be given a larger stack."""
    outcome: Future[T] = Future()

    def run() -> None:
        with _one_at_a_time:
            usual_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(RECURSION_LIMIT)
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)
            finally:
                sys.setrecursionlimit(usual_limit)

    thread = threading.Thread(target=run, daemon=True)  # so that Ctrl-C needn't wait for it
    usual_size = threading.stack_size(STACK_BYTES)
    try:
        thread.start()
    finally:
        threading.stack_size(usual_size)
    thread.join()
    return outcome.result()
