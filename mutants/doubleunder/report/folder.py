"""The output folder: what may be written there, writing it, and taking back an earlier result."""

import json
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from doubleunder.errors import InputError
from doubleunder.model.results import Results
from doubleunder.project.ownership import MARK, is_report, write_whole

RESULTS = "results.json"
OVERVIEW = "README.md"
DRAWN = ("index.html", "junit.xml", "mutation.json")
NO_RESULT = f"{MARK}\n\n# Mutation report\n\nThe gate has no result: the latest run did not end with one.\n"


def check(out: Path, subjects: Iterable[str]) -> None:
    blocked = [folder for folder in (out, *out.parents) if os.path.lexists(folder) and not folder.is_dir()]
    paths = [out / name for name in (RESULTS, OVERVIEW, *DRAWN, *(f"{subject}.md" for subject in subjects))]
    for path in blocked + [path for path in paths if os.path.lexists(path)]:
        if path in blocked or not is_report(path):
            raise InputError(
                f"{path} is in the way of the reports, and doubleunder didn't write it. "
                "Choose another folder with --out."
            )
    nearest = next(folder for folder in (out, *out.parents) if folder.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The reports can't be written in {nearest}. Choose another folder with --out.")


def holds_shard(out: Path) -> bool:
    try:
        return read(out / RESULTS).scope.shard is not None
    except InputError:
        return False


def withdraw(out: Path) -> None:
    """Done first, so that however this run ends, no earlier pass is left standing."""
    for name in DRAWN:
        if is_report(out / name):
            (out / name).unlink()
    for name, rewrite in ((OVERVIEW, lambda _: NO_RESULT.encode()), (RESULTS, _withdrawn)):
        if is_report(path := out / name):
            try:
                write_whole(path, rewrite(path.read_bytes()))
            except (OSError, ValueError, TypeError):  # a full disk, or a damaged file
                path.unlink()


def warm_up() -> None:
    """The part of writing that needs no results."""
    from doubleunder.report import html, junit, markdown, stryker  # noqa: F401

    html.warm_up()
    _adapter()


def write(out: Path, results: Results) -> None:
    from doubleunder.report import html, junit, markdown, stryker

    pages = {f"{each.name}.md": markdown.subject_page(results, each.name) for each in results.subjects}
    pages |= zip(DRAWN, (html.page(results), junit.document(results), stryker.document(results)), strict=True)
    pages[OVERVIEW] = markdown.overview(results)
    check(out, (subject.name for subject in results.subjects))
    for name, text in pages.items():
        write_whole(out / name, text.encode())
    write_whole(out / RESULTS, encode(results))


def encode(results: Results) -> bytes:
    return _adapter().dump_json(results, indent=1) + b"\n"


def read(path: Path) -> Results:
    """Takes a results file, or the folder that holds one."""
    file = path / RESULTS if path.is_dir() else path
    try:
        return _adapter().validate_json(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8, so doubleunder didn't write it.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format",):
            raise InputError(f"{file} is in a newer format. Upgrade doubleunder.") from error
        place = "".join(f"{part}: " for part in fault["loc"])
        raise InputError(f"{file} is not a doubleunder results file: {place}{fault['msg']}") from error


def _withdrawn(data: bytes) -> bytes:
    document, mark = json.loads(data), {"kind": "withdrawn"}
    problems = [mark, *(problem for problem in document.get("problems", ()) if problem != mark)]
    return json.dumps({**document, "passed": False, "problems": problems}).encode()


@cache
def _adapter() -> TypeAdapter[Results]:
    return TypeAdapter(Results)
