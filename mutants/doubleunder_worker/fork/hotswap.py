"""Makes an edit in a module that is already loaded, by replacing a function's code or defaults."""

import ast
import functools
import gc
import itertools
import sys
import weakref
from collections import defaultdict
from collections.abc import Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any, NamedTuple

from ..protocol import Swap
from ..source.bytecode import changed_functions, walk
from ..system.originals import os

# For each kind of object that can hold a call that has not ended, the attribute with its frame.
FRAME_ATTRIBUTES: dict[type, str] = {
    GeneratorType: "gi_frame",
    CoroutineType: "cr_frame",
    AsyncGeneratorType: "ag_frame",
}
Place = tuple[str, int]  # a function's real path, and its first line


class Replacement(NamedTuple):
    """This is one assignment to a function's attribute, which a fork makes to swap an edit in."""

    function: FunctionType
    attribute: str
    value: object


class UnswappableError(Exception):
    """The edit can't be made here as a fresh process would have it."""


class Freezer:
    """This stands in for `gc.freeze`, which hides objects from the collector's list, where swaps look for them."""

    def __init__(self) -> None:
        self._freeze = gc.freeze
        self._hidden: list[weakref.ref[Any]] = []
        self._count = 0  # of the objects that we know to be frozen
        gc.freeze = self._freeze_for_project

    def freeze(self) -> None:
        """Freeze what there is before the project has loaded, none of which a swap needs."""
        self._freeze()
        self._count = gc.get_freeze_count()

    def code_objects(self) -> list[Any] | None:
        """Return every function, generator, coroutine and greenlet, or None if some were frozen without us."""
        if gc.get_freeze_count() > self._count:
            return None
        hidden = (reference() for reference in self._hidden)
        return [*(thing for thing in hidden if thing is not None), *_unfrozen_code_objects()]

    def _freeze_for_project(self) -> None:
        if gc.get_freeze_count() > self._count:
            self._freeze()
        else:
            self._hidden += map(weakref.ref, _unfrozen_code_objects())
            self.freeze()


class LiveCode:
    """Knows every function of the project, and each call of one that has not ended, as of one moment."""

    def __init__(self, root: str, freezer: Freezer) -> None:
        self.root = root
        things = freezer.code_objects()
        self.sees_all = things is not None
        self.functions: dict[Place, list[FunctionType]] = defaultdict(list)
        self.unfinished: set[Place] = set()
        for thing in things or ():
            if type(thing) is not FunctionType:
                self._note_unfinished(getattr(thing, FRAME_ATTRIBUTES.get(type(thing), "gr_frame")))
            elif (place := _place_of(thing.__code__))[0].startswith(root):
                self.functions[place].append(thing)

    def replacements(self, swap: Swap) -> list[Replacement]:
        """Return the assignments that swap the edit in. Raises UnswappableError if it can't be swapped."""
        if not self.sees_all:
            raise UnswappableError("the project has frozen the garbage collector")
        path = os.path.join(self.root, swap.file)
        return list(self._of_code(path, swap) if swap.kind == "code" else self._of_default(path, swap))

    def neutral_replacements(self, swap: Swap) -> list[Replacement]:
        """Return assignments that give the edited functions new code objects, which behave as the old ones do.

        A test that fails just because its function has new code, as under a cache that is keyed by code objects, then
        fails without the mutant too.
        """
        if swap.kind != "code":
            return []
        path = os.path.join(self.root, swap.file)
        places = {(path, code.co_firstlineno) for code in walk(_compiled(swap.old, path, swap.number))}
        functions = [function for place in places for function in self.functions.get(place, ())]
        return [Replacement(function, "__code__", _unequal_copy(function.__code__)) for function in functions]

    def _note_unfinished(self, frame: FrameType | None) -> None:
        """Note a paused frame, and in a greenlet, the frames that called it."""
        while frame:
            self.unfinished.add(_place_of(frame.f_code))
            frame = frame.f_back

    def _functions_at(self, path: str, line: int) -> list[FunctionType]:
        if (path, line) in self.unfinished:
            raise UnswappableError("a generator, coroutine or greenlet is paused in the edited function")
        return self.functions.get((path, line), [])

    def _of_code(self, path: str, swap: Swap) -> Iterator[Replacement]:
        pairs = changed_functions(
            _compiled(swap.old, path, swap.number), _compiled(swap.new, path, swap.number)
        )
        if pairs is None:
            raise UnswappableError("the edit changes more than a function's body")
        for old, new in pairs:
            on_that_line = self._functions_at(path, old.co_firstlineno)
            namesakes = [function for function in on_that_line if function.__code__.co_name == old.co_name]
            matching = [function for function in namesakes if function.__code__ == old]
            has_other_code = len(matching) < len(namesakes) and old.co_name != "<lambda>"
            is_outermost = old is pairs[0][0]  # an inner function need not have been made yet
            if has_other_code or (is_outermost and not matching):
                raise UnswappableError("the loaded function isn't what its file compiles to")
            for function in matching:
                yield Replacement(function, "__code__", _in_file(new, function.__code__.co_filename))

    def _of_default(self, path: str, swap: Swap) -> Iterator[Replacement]:
        parameter, line = swap.old, swap.number
        functions = [
            function
            for function in self._functions_at(path, line)
            if not function.__code__.co_name.startswith(("<", "__annotate__"))
        ]
        if not functions:
            raise UnswappableError("the edited function isn't loaded")
        for function in functions:
            code, value = function.__code__, ast.literal_eval(swap.new)
            keyword_defaults = function.__kwdefaults__ or {}
            if parameter in keyword_defaults:
                yield Replacement(function, "__kwdefaults__", keyword_defaults | {parameter: value})
            else:
                defaults = list(function.__defaults__ or ())
                defaults[code.co_varnames.index(parameter) - code.co_argcount] = value  # counted from the end
                yield Replacement(function, "__defaults__", tuple(defaults))


def _unfrozen_code_objects() -> Iterator[Any]:
    wanted = {FunctionType, *FRAME_ATTRIBUTES, *_greenlet_classes()}
    things = gc.get_objects()
    return itertools.compress(things, map(wanted.__contains__, map(type, things)))


def _greenlet_classes() -> list[type]:
    """Return greenlet's class and all its subclasses, if the tests have imported it."""
    base = getattr(sys.modules.get("greenlet"), "greenlet", None)
    classes = [base] if isinstance(base, type) else []
    for kind in classes:
        classes += kind.__subclasses__()
    return classes


def _place_of(code: CodeType) -> Place:
    return _real(code.co_filename), code.co_firstlineno


@functools.cache
def _real(path: str) -> str:
    return os.path.realpath(path) if path.endswith(".py") and "-packages" not in path else path


@functools.lru_cache(maxsize=2)  # mutants of one function come together
def _compiled(text: str, path: str, flags: int) -> Any:
    return compile(text, path, "exec", flags, dont_inherit=True)


def _in_file(code: CodeType, filename: str) -> CodeType:
    """Return the code as it would be if its file had been imported by this path."""
    if code.co_filename == filename:
        return code
    constants = (
        _in_file(value, filename) if isinstance(value, CodeType) else value for value in code.co_consts
    )
    return code.replace(co_filename=filename, co_consts=tuple(constants))


def _unequal_copy(code: CodeType) -> CodeType:
    """Return code that does the same, but has one more constant, so that it doesn't compare equal."""
    constants = (_unequal_copy(value) if isinstance(value, CodeType) else value for value in code.co_consts)
    return code.replace(co_consts=(*constants, None))
