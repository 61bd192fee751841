"""Tells doubleunder's reports from the user's own files, and writes a file whole or not at all."""

import os
import re
from pathlib import Path

MARK = "<!-- Written by doubleunder. -->"
JSON_MARK = re.compile(rb'\{\s*("generator":|"framework":\s*\{\s*"name":)\s*"doubleunder"')
MARK_WITHIN_BYTES = 200


def is_report(path: Path) -> bool:
    """Say whether doubleunder wrote this file as a report. Each has a mark near its start."""
    if path.suffix not in (".md", ".html", ".xml", ".json") or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(MARK_WITHIN_BYTES)
    return bool(JSON_MARK.match(head)) if path.suffix == ".json" else MARK.encode() in head


def write_whole(path: Path, data: bytes) -> None:
    """Write a file by way of a draft, so that neither a kill nor a full disk can leave half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
