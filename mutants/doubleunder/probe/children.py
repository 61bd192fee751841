"""Follows the Pythons that a test starts, so that it need not be run for a mutant that they never come to."""

import inspect
import itertools
import marshal
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .protocol import Spec

WITNESS = os.path.join(os.path.dirname(__file__), "child")


class Children:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.prefix, self.numbers = f"{spec['log']}-{os.getpid()}", itertools.count()
        self.reports: list[Path] = []
        self.is_starting_one = False
        start = subprocess.Popen._execute_child  # type: ignore[attr-defined]
        names = list(inspect.signature(start).parameters)

        def start_followed(*arguments: Any) -> Any:
            given = dict(zip(names, arguments, strict=True))
            if given["shell"] or given["executable"] or not _is_plain_python(given["args"]):
                return start(*arguments)
            given["env"], self.is_starting_one = self._with_witness(given["env"]), True
            try:
                return start(*given.values())
            finally:
                self.is_starting_one = False

        subprocess.Popen._execute_child = start_followed  # type: ignore[attr-defined]

    def take_lines(self) -> dict[str, set[int]] | None:
        """By path, all that those started since the last call may have run. None if any gave no report."""
        reports, self.reports = self.reports, []
        lines: dict[str, set[int]] = {}
        try:
            for report in reports:
                for path, numbers in marshal.loads(report.read_bytes()).items():
                    lines.setdefault(path, set()).update(numbers)
        except (OSError, EOFError):
            return None
        return lines

    def _with_witness(self, given: Any) -> dict[str, str]:
        env = {os.fsdecode(name): value for name, value in (os.environ if given is None else given).items()}
        self.reports.append(report := Path(f"{self.prefix}-{next(self.numbers)}"))
        return env | {
            "PYTHONPATH": os.pathsep.join(filter(None, [WITNESS, os.fsdecode(env.get("PYTHONPATH", ""))])),
            "DOUBLEUNDER_REPORT": str(report),
            "DOUBLEUNDER_ROOT": self.spec["root"],
        }


def _is_plain_python(command: object) -> bool:
    """With another option it might ignore the path, and leave the report to a process of its own."""
    if not isinstance(command, list | tuple) or len(command) < 2:
        return False
    program, first = map(os.fsdecode, command[:2])
    return program == sys.executable and (first in ("-c", "-m") or not first.startswith("-"))
