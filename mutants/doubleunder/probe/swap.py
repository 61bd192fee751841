"""Puts mutated code into functions that already exist."""

import functools
import gc
import itertools
import marshal
from collections import defaultdict
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from .watching import Sources

HOLD_CODE: dict[type, str] = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}
Key = tuple[str | None, str, int]


class LiveCode:
    """Every function and unfinished generator of the source files, as of one moment."""

    def __init__(self, sources: Sources) -> None:
        self.functions: dict[Key, list[FunctionType]] = defaultdict(list)
        self.suspended: set[Key] = set()
        things, find = gc.get_objects(), functools.cache(sources.find)
        for thing in itertools.compress(things, map(HOLD_CODE.__contains__, map(type, things))):
            code = getattr(thing, HOLD_CODE[type(thing)])
            if file := find(code.co_filename):
                if type(thing) is FunctionType:
                    self.functions[_key(file, code)].append(thing)
                else:
                    self.suspended.add(_key(file, code))

    def swap(self, file: str, marshalled: bytes) -> bool:
        """False if some code can't be replaced: it is halfway through, or isn't what the file compiles to."""
        for old, new in marshal.loads(marshalled):
            if _key(file, old) in self.suspended:
                return False
            namesakes = self.functions.get(_key(file, old), [])
            matching = [function for function in namesakes if function.__code__ == old]
            if len(matching) < len(namesakes) and (old.co_name != "<lambda>" or not matching):
                return False
            for function in matching:
                function.__code__ = _in_file(new, function.__code__.co_filename)
        return True


def _key(file: str | None, code: CodeType) -> Key:
    return file, code.co_qualname, code.co_firstlineno


def _in_file(code: CodeType, filename: str) -> CodeType:
    constants = tuple(
        _in_file(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_filename=filename, co_consts=constants)
