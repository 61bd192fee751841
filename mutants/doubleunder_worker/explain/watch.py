"""Runs a suite, and writes down the calls that each test makes of the subject, and what they leave."""

import contextlib
import math
import sys
import threading
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from ..session.hooks import wrapper
from ..session.run import JobPlugin, SessionContext
from ..system import events
from ..system.changes import is_outside
from ..system.log import Log
from ..system.originals import time
from .names import SubjectNames
from .protocol import RecordCalls, RecordedStep
from .tracer import CallTracer


def make_plugin(context: SessionContext) -> JobPlugin:
    return CallRecorder(context)


class CallRecorder(JobPlugin):
    """Traces each test, and the collection of each test file, since that can call the subject too."""

    def __init__(self, context: SessionContext) -> None:
        assert isinstance(context.session.job, RecordCalls)
        self._job = context.session.job
        self._places = context.session.places
        self._node_names = context.recorder.names
        self._tracer = CallTracer(
            SubjectNames(self._places.root, self._job.subject, self._places.private),
            self._job.changed_globals,
        )
        self._output = Log(self._job.output)
        self._deadline = math.inf
        self._changed_paths: set[str] = set()
        self._uses_sockets_or_processes = False

    def pytest_configure(self) -> None:
        self._tracer.listen_for_warnings()
        sys.addaudithook(self._on_audit_event)
        if self._job.wanted_calls is None:
            threading.settrace(self._tracer.trace_other_thread)

    @wrapper()
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, object, object]:
        if not isinstance(collector, pytest.File):
            return (yield)
        with self._recording(self._node_names.of(collector)):
            return (yield)

    @wrapper()
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._deadline = min(self._deadline, time.process_time() + self._job.max_seconds)
        if time.process_time() > self._deadline:
            pytest.exit("enough has been seen", returncode=0)
        with self._recording(self._node_names.of(item)):
            return (yield)

    @contextlib.contextmanager
    def _recording(self, step: str) -> Iterator[None]:
        """Trace a step, and write it out at once, since the session may end without warning."""
        wanted_calls = self._job.wanted_calls
        self._tracer.start(None if wanted_calls is None else wanted_calls.get(step, set()))
        try:
            yield
        finally:
            calls, inner_calls = self._tracer.stop()
            self._output.emit(
                RecordedStep(
                    name=step,
                    calls=calls,
                    inner_calls=inner_calls,
                    changed_paths=frozenset(self._changed_paths),
                    uses_outside_world=self._uses_outside_world(),
                    has_missed_calls=self._tracer.has_missed_calls or self._uses_sockets_or_processes,
                )
            )

    def _uses_outside_world(self) -> bool:
        has_native_client = any(name in sys.modules for name in events.NATIVE_CLIENTS)
        return self._uses_sockets_or_processes or bool(self._changed_paths) or has_native_client

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        action = events.classify(event, arguments)
        if isinstance(action, events.ChangesFiles):
            for change in action.changes:
                if event == "open":
                    self._tracer.note_written_file(change.path)
                if is_outside(change.path, self._places.private):
                    self._changed_paths.add(change.path)
        elif isinstance(action, events.StartsProcess | events.UsesSocket):
            self._uses_sockets_or_processes = True
