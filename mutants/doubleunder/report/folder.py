"""Writes and reads the reports' folder, and withdraws a result that no longer stands."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from doubleunder.errors import InputError
from doubleunder.model.results import Results
from doubleunder.project.ownership import MARK, is_report, write_whole

DEFAULT = "reports"  # in the project's root
RESULTS = "results.json"
OVERVIEW = "README.md"
PAGE, JUNIT, STRYKER = "index.html", "junit.xml", "mutation.json"
NO_RESULT = f"{MARK}\n\n# Mutation report\n\nThe gate has no result: the latest run did not end with one.\n"


def check(out: Path, subjects: Iterable[str]) -> None:
    """Refuse a folder where the reports can't be written, or would replace a file of the user's."""
    names = (RESULTS, OVERVIEW, PAGE, JUNIT, STRYKER, *(f"{subject}.md" for subject in subjects))
    in_the_way = [folder for folder in (out, *out.parents) if os.path.lexists(folder) and not folder.is_dir()]
    in_the_way += [out / name for name in names if os.path.lexists(out / name) and not is_report(out / name)]
    if in_the_way:
        raise InputError(
            f"{in_the_way[0]} is in the way of the reports, and doubleunder didn't write it. "
            "Choose another folder with --out."
        )
    nearest = next(folder for folder in (out, *out.parents) if folder.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The reports can't be written in {nearest}. Choose another folder with --out.")


def withdraw(out: Path) -> None:
    """Make sure that no report in the folder says that the gate passed. The verdicts stay in results.json."""
    for name in (PAGE, JUNIT, STRYKER):
        if is_report(out / name):
            (out / name).unlink()
    _rewrite_or_delete(out / OVERVIEW, lambda _: NO_RESULT.encode())
    _rewrite_or_delete(out / RESULTS, _marked_as_withdrawn)


def withdraw_unless_shard(out: Path) -> None:
    """Withdraw the reports, unless they are a shard's. A shard claims no pass, and may yet be merged."""
    with contextlib.suppress(InputError):
        if read(out / RESULTS).scope.shard:
            return
    withdraw(out)


@contextlib.contextmanager
def withdrawn_on_error(out: Path) -> Iterator[None]:
    """Withdraw the reports if the block ends in any exception, Ctrl-C included."""
    try:
        yield
    except BaseException:
        withdraw(out)
        raise


def is_withdrawn(results: Results) -> bool:
    return any(problem.kind == "withdrawn" for problem in results.problems)


def warm_up() -> None:
    """Do the slow part of writing that needs no results, so that it can overlap with the baseline."""
    from doubleunder.report import html, junit, markdown, stryker  # noqa: F401

    html.warm_up()
    _adapter()


def write(out: Path, results: Results) -> None:
    """Write every report. All are drawn before the first is written, so a fault leaves no mixture."""
    from doubleunder.report import html, junit, markdown, stryker  # slow to import

    texts = {
        f"{subject.name}.md": markdown.subject_page(results, subject.name) for subject in results.subjects
    }
    texts[PAGE] = html.page(results)
    texts[JUNIT] = junit.document(results)
    texts[STRYKER] = stryker.document(results)
    texts[OVERVIEW] = markdown.overview(results)
    check(out, [subject.name for subject in results.subjects])
    for name, text in texts.items():
        write_whole(out / name, text.encode())
    write_whole(out / RESULTS, encode(results))


def encode(results: Results) -> bytes:
    """Return the contents of results.json."""
    return _adapter().dump_json(results, indent=1) + b"\n"


def read(path: Path) -> Results:
    """Read a results file, or the one in a folder."""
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


def _rewrite_or_delete(path: Path, rewrite: Callable[[bytes], bytes]) -> None:
    """Rewrite a report, if there is one. If the disk is full or the report is damaged, delete it."""
    if not is_report(path):
        return
    try:
        write_whole(path, rewrite(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        path.unlink()


def _marked_as_withdrawn(results_json: bytes) -> bytes:
    document = json.loads(results_json)
    mark = {"kind": "withdrawn"}
    others = [problem for problem in document.get("problems", ()) if problem != mark]
    return json.dumps({**document, "passed": False, "problems": [mark, *others]}).encode()


@cache
def _adapter() -> TypeAdapter[Results]:
    return TypeAdapter(Results)
