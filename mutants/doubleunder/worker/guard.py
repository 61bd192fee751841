"""Guards the world outside the copy from a mutant, in a suite that leaves that world alone.

No control can show what such a mutant leaves there, as the unmutated code never looks. So it may only make new
files, which the controller then removes, and only one trial at a time may.
"""

import os
import sys
from os import getpid
from os.path import lexists
from time import sleep
from typing import Any, NoReturn

from . import outside, stack
from .protocol import TURN, Log, Spec

PATIENCE_SECONDS = 30


def guard(spec: Spec, log: Log) -> None:
    made: list[str] = []

    def refuse(reason: str) -> NoReturn:
        log.emit("refused", reason)
        os._exit(1)

    def take_turn() -> None:
        for _ in range(10 * PATIENCE_SECONDS):
            try:
                return os.mkdir(os.path.join(spec["scratch"], TURN))
            except FileExistsError:
                sleep(0.1)
        refuse("another mutant was at work outside its copy")

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in outside.CHANGES or getpid() != log.owner:
            return
        for path in outside.changed(event, arguments, spec["scratch"]):
            if (path + os.sep).startswith(tuple(made)) or stack.is_setup(sys._getframe(), spec["root"]):
                continue
            if not made:
                take_turn()
                log.emit("made", os.path.join(spec["scratch"], TURN))
            if lexists(path):
                refuse(f"it would change {path}, outside its copy")
            log.emit("made", path)
            made.append(path + os.sep)

    sys.addaudithook(hear)
