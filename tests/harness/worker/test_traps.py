"""Generated mutants take the finest traps and swaps, which must miss no use of the code and change nothing."""

import sys

import pytest

from tests.harness.support import in_turn, log_of, needs_linux, project

pytestmark = [needs_linux, pytest.mark.usefixtures("home")]


def test_a_constant_is_followed_through_an_all_that_is_made_from_dir(tmp_path):
    source = "LIMIT = 10\n__all__ = [name for name in dir() if name.isupper()]  # pragma: no mutate\n"
    tests = "import pkg\n\ndef test_limit():\n    assert pkg.LIMIT == 10\n"
    root = project(tmp_path, source, tests, {}, **{"pkg/__init__.py": "from .core import *\n"})
    assert list(in_turn(root, only="generated").verdicts.values()) == ["caught", "caught"]


def test_a_trap_keeps_no_object_alive(tmp_path):
    source = """
        import weakref

        def connect(references, listener):
            if listener is not None:
                references.append(weakref.ref(listener))  # pragma: no mutate

        def prune(references, reference):
            if not reference():  # pragma: no mutate
                references.remove(reference)
    """
    tests = """
        class Listener:
            pass

        def test_a_dead_listener_is_harmless():
            references, listener = [], Listener()
            connect(references, listener)
            del listener
            for reference in references:
                prune(references, reference)
    """
    mutants = in_turn(project(tmp_path, source, tests, {}), only="generated").results["mutants"]
    assert [each["verdict"] for each in mutants if "remove(None)" in each["diff"]] == ["caught"]


@pytest.mark.parametrize(
    ("source", "call"),
    [
        pytest.param(
            "def scale(n: int, by: int = 2) -> int:\n    return n * by\n",
            "scale(3)",
            marks=pytest.mark.skipif(sys.version_info < (3, 14), reason="needs deferred annotations"),
            id="the default of an annotated function",
        ),
        pytest.param(
            "class Box[T]:\n    def scale(self, n):\n        return n * 2\n",
            "Box().scale(3)",
            marks=pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters"),
            id="a method of a generic class",
        ),
        pytest.param(
            "def scale[T](n):\n    return n * 2\n",
            "scale(3)",
            marks=pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters"),
            id="a generic function",
        ),
    ],
)
def test_newer_syntax_is_swapped_in_place(tmp_path, source, call):
    tests = f"def test_first():\n    pass\n\ndef test_scale():\n    assert {call} == 6\n"
    root = project(tmp_path, source, tests, {})
    assert list(in_turn(root, only="generated").verdicts.values()) == ["caught", "caught"]
    assert "Slow path" not in log_of(root)
    assert "was lost" not in log_of(root)
