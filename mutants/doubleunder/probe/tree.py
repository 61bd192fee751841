"""The state of a folder, cheaply."""

import os
import stat

Signature = tuple[int, ...]  # starts with the mode


def scan(folder: str, prefix: str = "") -> dict[str, Signature]:
    """Everything below the folder but bytecode caches, parents first."""
    found: dict[str, Signature] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name == "__pycache__":
                continue
            name = prefix + entry.name
            found[name] = signature(entry.stat(follow_symlinks=False))
            if entry.is_dir(follow_symlinks=False):
                found.update(scan(entry.path, name + "/"))
    return found


def signature(status: os.stat_result) -> Signature:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
