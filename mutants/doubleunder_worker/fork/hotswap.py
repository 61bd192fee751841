"""Makes an edit in a module that is already loaded: in a function's code or defaults."""

import ast
import functools
import gc
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from ..protocol import Swap
from ..source.bytecode import changed_functions

HOLD_CODE: dict[type, str] = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}
Change = Callable[[], None]
Key = tuple[str, int]  # a real path, and a first line


class RefusedError(Exception):
    """The edit can't be made here as a fresh process would have it."""


class LiveCode:
    """Every function and unfinished generator of the project, as of one moment."""

    def __init__(self, root: str, frozen: int) -> None:
        """`frozen` counts the objects that were put out of the collector's sight before the project loaded."""
        self.root = root
        self.is_whole = gc.get_freeze_count() <= frozen
        self.functions: dict[Key, list[FunctionType]] = defaultdict(list)
        self.suspended: set[Key] = set()
        things = gc.get_objects()
        for thing in itertools.compress(things, map(HOLD_CODE.__contains__, map(type, things))):
            code = getattr(thing, HOLD_CODE[type(thing)])
            if (path := _real(code.co_filename)).startswith(root):
                if type(thing) is FunctionType:
                    self.functions[path, code.co_firstlineno].append(thing)
                elif getattr(thing, HOLD_CODE[type(thing)].replace("code", "frame")):
                    self.suspended.add((path, code.co_firstlineno))

    def changes(self, swap: Swap) -> list[Change]:
        """What a fork must call. Raises RefusedError."""
        path = os.path.join(self.root, swap["file"])
        if not self.is_whole:
            raise RefusedError("the project has frozen the garbage collector")
        return list((self._code if swap["kind"] == "code" else self._default)(path, swap))

    def _at(self, path: str, line: int) -> list[FunctionType]:
        if (path, line) in self.suspended:
            raise RefusedError("a generator or coroutine of the edited function is unfinished")
        return self.functions.get((path, line), [])

    def _code(self, path: str, swap: Swap) -> Iterator[Change]:
        pairs = changed_functions(*(_compiled(swap[side], path, swap["number"]) for side in ("old", "new")))
        if pairs is None:
            raise RefusedError("the edit changes more than a function's body")
        for old, new in pairs:
            namesakes = [
                each for each in self._at(path, old.co_firstlineno) if each.__code__.co_name == old.co_name
            ]
            matching = [function for function in namesakes if function.__code__ == old]
            is_other = len(matching) < len(namesakes) and old.co_name != "<lambda>"
            if is_other or (not matching and old is pairs[0][0]):
                raise RefusedError("the loaded function isn't what its file compiles to")
            for function in matching:
                yield functools.partial(
                    setattr, function, "__code__", _in_file(new, function.__code__.co_filename)
                )

    def _default(self, path: str, swap: Swap) -> Iterator[Change]:
        made_there = self._at(path, swap["number"])
        functions = [
            each for each in made_there if not each.__code__.co_name.startswith(("<", "__annotate__"))
        ]
        if not functions:
            raise RefusedError("the edited function isn't loaded")
        for function in functions:
            code, value = function.__code__, ast.literal_eval(swap["new"])
            if swap["old"] in (keywords := function.__kwdefaults__ or {}):
                yield functools.partial(setattr, function, "__kwdefaults__", keywords | {swap["old"]: value})
            else:
                defaults = list(function.__defaults__ or ())
                defaults[code.co_varnames.index(swap["old"]) - code.co_argcount] = value
                yield functools.partial(setattr, function, "__defaults__", tuple(defaults))


@functools.cache
def _real(path: str) -> str:
    return os.path.realpath(path) if path.endswith(".py") and "-packages" not in path else path


@functools.lru_cache(maxsize=2)  # mutants of one function come together
def _compiled(text: str, path: str, flags: int) -> Any:
    return compile(text, path, "exec", flags, dont_inherit=True)


def _in_file(code: CodeType, filename: str) -> CodeType:
    if code.co_filename == filename:
        return code
    constants = (_in_file(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
