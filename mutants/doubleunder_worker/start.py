"""This module sets up a new worker process and runs its pytest session. The order of the setup matters."""

import os
import sys
import traceback
from collections.abc import Callable, Collection
from types import ModuleType

from .protocol import DrawMap, Session, WorkerError
from .session import entering
from .session.lookups import LookupLog
from .system import guard, supervisor
from .system.log import Log
from .wire import decode

Load = Callable[[str], ModuleType]
PACKAGE = __name__.partition(".")[0]


def run_session(load: Load, loaded_by_python: Collection[str], file: str, *descriptors: str) -> None:
    """Run the session that the file describes. `descriptors` are open files that the controller has passed on."""
    with open(file, "rb") as lines:
        load(decode(lines.readline()))  # the module that defines the session's job
        session: Session = decode(lines.readline())
    log = Log(session.places.log)
    is_listened_to = _supervise(load, session, log, [int(descriptor) for descriptor in descriptors])
    try:
        children = entering.enter_copy(session)
        if not is_listened_to:
            guard.guard_python(session.places)
            children.will_call(guard.guard_python, session.places)
        lookups = LookupLog(session.places)
        if isinstance(session.job, DrawMap):
            load("survey.instrument").lay_traps(session, session.job.traps, children)
        _forget(set(sys.modules).difference(loaded_by_python), session.namesakes)

        # Import pytest only after the traps are laid, since it may itself import the project.
        __import__("pytest")

        loaded_by_pytest = set(sys.modules)
        running = load("session.run")
        context = running.prepare(session, log, children, lookups, is_listened_to=is_listened_to)
        plugin = load(session.job.PLUGIN).make_plugin(context) if session.job else None
        _forget(set(sys.modules) - loaded_by_pytest, session.namesakes)
        # Libraries that fake the clock or the disk reach into every module that they find in `sys.modules`.
        _forget(set(sys.modules), {PACKAGE})
        running.run(context, plugin)
    except Exception:
        log.emit(WorkerError(traceback.format_exc()))
        raise


def _supervise(load: Load, session: Session, log: Log, descriptors: list[int]) -> bool:
    """Fork a supervisor and continue as its child. Return whether the supervisor listens to our system calls."""
    if not hasattr(os, "fork"):
        return False
    listener = None
    if session.listening and sys.platform == "linux":
        listener = load("system.listener").Listener(session.places, session.listening)
    supervisor.supervise(log, listener, descriptors)
    return bool(listener and listener.attach())


def _forget(modules: Collection[str], packages: Collection[str]) -> None:
    """Take those of the modules that belong to these packages out of `sys.modules`. We keep our references.

    A project with a `resource.py` of its own then gets that, as under plain pytest, and not the one that we use.
    """
    for name in modules:
        if name.partition(".")[0] in packages:
            del sys.modules[name]
