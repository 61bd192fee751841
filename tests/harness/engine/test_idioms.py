"""The verdict on each shape of edit that the `idioms` set makes is the one that stock pytest gives."""

import pytest

from tests.harness.differential.compare import compare_with_stock_pytest
from tests.harness.support import needs_linux, project

SOURCE = r"""
    from __future__ import annotations

    import contextlib
    import functools
    import re
    from typing import Annotated

    HOOKS = []
    WORD = re.compile(r"^[a-z]+\d?$")

    def hook(function):
        HOOKS.append(function.__name__)
        return function

    def doubled(function):
        @functools.wraps(function)
        def wrapper(n):
            return function(n) * 2
        return wrapper

    @hook
    @doubled
    def price(n):
        return abs(n)

    @hook
    class Till:
        limit: Annotated[int, 5]

        @functools.cache
        def rate(self, name=" a ".strip()):
            return [name]

    def make(n):
        @doubled
        def inner(m: Annotated[int, 7]):
            return n + m
        return inner

    def model():
        class Row:
            size: Annotated[int, 3]
            depth: Annotated[int, 8]
        return Row

    def drop(rows, key, log):
        with contextlib.suppress(KeyError), log:
            return rows.pop(key)
        return "gone"

    async def fetch(lock, source):
        async with lock:
            text = (await source()).strip()
        return text.lower()

    def find(rows, key):
        try:
            return rows[key]
        except (KeyError, IndexError, TypeError):
            return None

    def group(error):
        try:
            raise ExceptionGroup("all", [error])
        except* (KeyError, OSError):
            pass

    def page(rows, a, b):
        return sorted(rows[:])[a:b], len(rows * b)

    def label(card, total):
        return f"{card[-4:]!r} {total:.1f}" if re.search(r"\d{2}", card) else ""

    def each(rows):
        for row in rows:
            yield row

    def flat(rows):
        yield from rows

    async def stream(n):
        yield n
"""
TESTS = """
    import asyncio, threading, typing

    def limits(owner):
        return [hint.__metadata__ for hint in typing.get_type_hints(owner, include_extras=True).values()]

    def test_first_touch():
        assert make(0)(0) == 0 and model() and find({1: 2}, 1) == 2 and list(each([None])) == [None]
        assert drop({1: 2}, 1, threading.Lock()) == 2 and list(flat([])) == []

    def test_decorators():
        assert price(2) == 4 and "price" in HOOKS and make(1)(2) == 6 and Till().rate() == ["a"]

    def test_annotations():
        assert limits(Till) == [(5,)] and limits(model())[0] == (3,)
        assert make(1).__wrapped__.__annotations__ == {"m": "Annotated[int, 7]"}

    def test_with():
        assert drop({}, 1, threading.Lock()) == "gone"

    def test_await():
        lock = asyncio.Lock()
        async def source():
            return " a " if lock.locked() else "free"
        async def main():
            return await fetch(lock, source), [n async for n in stream(1)]
        assert asyncio.run(main()) == ("a", [1])

    def test_handlers():
        assert find({}, 1) is find([], 1) is group(KeyError()) is None

    def test_values():
        assert page([3, 1, 2], 0, 1) == ([1], 3) and label("12345", 1.0) == "'2345' 1.0"
        assert WORD.search("ab") and not WORD.search("1") and not WORD.search("a-") and not label("1", 0)

    def test_generators():
        assert list(each([1])) == [1]
"""


@pytest.mark.long
@needs_linux
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("declared", [(), ("--independent-tests",)], ids=["in order", "independent"])
def test_every_verdict_is_that_of_stock_pytest(tmp_path, declared):
    settings = '[tool.doubleunder]\nsource = ["pkg"]\noperators = ["idioms"]\n'
    root = project(tmp_path, SOURCE, TESTS, {}, **{"pyproject.toml": settings})
    found = compare_with_stock_pytest(root, "--jobs", "1", *declared)
    assert found.disagreements == []
    assert found.counts["caught"] > 20 and found.counts["missed"] > 10
