"""Reads and parses the project's Python files, with a clear error for each way in which that can fail."""

import io
import sys
import tokenize
from pathlib import Path

from doubleunder.errors import InputError
from doubleunder.project.documents import read_bytes
from doubleunder.project.installation import advice_for_newer_python
from doubleunder.project.interpreter import Interpreter
from doubleunder_worker.source.syntax import UNCOMPILABLE, Outline, compile_error, outline_of
from doubleunder_worker.source.text import Source


def read_source(root: Path, file: str) -> Source:
    """Read a file in the encoding that it declares."""
    data = read_bytes(root, file)
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return Source(file, data.decode(encoding), encoding)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{file} can't be read as Python source: {error}") from error


def parse(source: Source, python: Interpreter) -> Outline:
    """Parse a file that has to be valid. The tests' Python is the judge of that."""
    if message := python.call(compile_error, source):
        raise InputError(message)
    try:
        return outline_of(source)
    except UNCOMPILABLE as error:
        raise beyond_our_python(source, python) from error


def beyond_our_python(source: Source, python: Interpreter) -> InputError:
    """Return the error for a file that the tests' Python can parse, and the one that runs doubleunder can't."""
    major, minor, _ = python.facts.version
    if (major, minor) <= sys.version_info[:2]:
        return InputError(
            f"{source.file} can't be parsed by the Python that runs doubleunder. Add it to `exclude`."
        )
    return InputError(
        f"{source.file} needs a newer Python than the one that runs doubleunder. "
        + advice_for_newer_python(f"{major}.{minor}")
    )
