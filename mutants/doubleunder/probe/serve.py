"""The fork server. It loads pytest once, and forks a lead for each socket that the controller sends.

Forks of one process also agree on the addresses of shared objects, so a set of test cases that holds `None`
comes out in the same order in each.
"""

import gc
import importlib
import os
import socket
import traceback

from . import environment, patterns, run, steady, survey, system, trim
from .lead import Lead
from .protocol import Log, Spec, receive, send
from .recorder import Recorder

PRELOADED = (steady, survey)


def main(fd: str, *libraries: str) -> None:
    controller = socket.socket(fileno=int(fd))
    for library in libraries:
        module = importlib.import_module(library)
        if library == "hypothesis":  # or pytest would warn that it came too late to rewrite its asserts
            module.__doc__ = f"{module.__doc__} PYTEST_DONT_REWRITE"
    trim.trim_inspection()
    trim.trim_startup_errors()
    gc.collect()
    gc.freeze()
    while fds := socket.recv_fds(controller, 1, 1)[1]:
        system.reap()
        if os.fork() == 0:
            controller.close()
            try:
                _lead(socket.socket(fileno=fds[0]))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(fds[0])


def _lead(channel: socket.socket) -> None:
    channel.set_inheritable(False)
    os.setsid()
    system.die_with_parent()
    system.adopt_orphans()
    send(channel, os.getpid())
    spec: Spec = receive(channel)
    patterns.compile_all(spec["patterns"])
    environment.enter(spec)
    recorder = Recorder(spec, Log(spec["log"]))
    plugins = Lead(spec, recorder, channel).start()
    run.run(spec, recorder, plugins)
    system.exit_as_python_would()
