"""A save of the best scores, stopped at each of its steps by a failure, a crash or another window."""

import errno
import io
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from threading import Event
from unittest.mock import patch

import pytest

from games.play.scores import BestScores
from tests.play.driver import failing_with

SOUND, DAMAGED = b'{"format": 1, "best": {"SRSS": 12, "ropejump": 30}}', b'{"format": 1, "be'
NEIGHBOURS = {"best.json.1": b"a copy", "best.json.damaged-0": b"?", "best.tmp": b"notes"}
CALLS = ((io, "open"), (os, "mkdir"), (os, "fsync"), (os, "replace"), (os, "rename"), (os, "unlink"))


class Disk:
    """A folder in which something can be made to happen just before any one call to the file system."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "best.json"
        self.stopped_at = None
        for name, content in NEIGHBOURS.items():
            (folder / name).write_bytes(content)

    def files(self):
        others = (*NEIGHBOURS, "best.json.lock")
        return {file.name: file.read_bytes() for file in self.folder.iterdir() if file.name not in others}

    def hold(self, files):
        for name in self.files():
            (self.folder / name).unlink()
        for name, content in files.items():
            (self.folder / name).write_bytes(content)

    def saved(self):
        return json.loads(self.path.read_bytes())["best"]

    def steps(self):
        """Count up until a step's number is one that the code never gets to."""
        for step in count():
            yield step
            if not self.stopped_at:
                assert step > 0
                return

    @contextmanager
    def before_step(self, step, happen):
        calls, self.stopped_at = count(), None

        def watched(name, call):
            def stand_in(*arguments, **options):
                if next(calls) == step:
                    self.stopped_at = name
                    happen()
                return call(*arguments, **options)

            return stand_in

        with pytest.MonkeyPatch.context() as patch:
            for module, name in CALLS:
                patch.setattr(module, name, watched(name, getattr(module, name)))
            yield


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # which only waits for the disk
    folder = tmp_path / "my {scores} é.d"
    folder.mkdir()
    yield Disk(folder)
    assert {name: (folder / name).read_bytes() for name in NEIGHBOURS} == NEIGHBOURS


def test_trouble_at_any_step_of_a_save_is_reported_and_loses_nothing(disk, capsys):
    for error in (PermissionError(errno.EACCES, "denied"), OSError(errno.ENOSPC, "full")):
        for step in disk.steps():
            disk.hold({})
            scores = BestScores(disk.path)
            disk.path.write_bytes(SOUND)
            with disk.before_step(step, failing_with(error)):
                scores.record("SRSS", 13)
            complaint = capsys.readouterr().err
            assert (scores.best("SRSS"), list(disk.files())) == (13, ["best.json"])
            if disk.stopped_at in ("open", "fsync", "replace", "rename"):
                assert disk.path.read_bytes() == SOUND
                assert complaint == f"Can't save the best scores in {disk.path}: {error}\n"
            scores.record("SRTU", 1)
            assert disk.saved() == {"SRSS": 13, "ropejump": 30, "SRTU": 1}


def test_trouble_at_any_step_of_setting_damage_aside_keeps_the_damage(disk, capsys):
    error = PermissionError(errno.EACCES, "denied")
    for step in disk.steps():
        disk.hold({"best.json": DAMAGED})
        with disk.before_step(step, failing_with(error)):
            scores = BestScores(disk.path)
        assert list(disk.files().values()) == [DAMAGED]
        [complaint] = capsys.readouterr().err.splitlines()
        if disk.stopped_at not in (None, "mkdir"):  # which needn't work, as the folder is there
            assert complaint == f"Can't read the best scores in {disk.path}: {error}"
        disk.hold({"best.json": DAMAGED})
        with disk.before_step(step, failing_with(error)):
            scores.record("SRSS", 1)
        assert DAMAGED in disk.files().values()
        scores.record("SRSE", 2)
        assert disk.saved() == {"SRSS": 1, "SRSE": 2}
        capsys.readouterr()


def test_any_other_error_at_any_step_comes_out_as_itself_and_leaves_a_whole_file(disk, capsys):
    for error in (KeyboardInterrupt(), MemoryError()):
        for step in disk.steps():
            disk.hold({"best.json": SOUND})
            raised = None
            try:
                with disk.before_step(step, failing_with(error)):
                    BestScores(disk.path).record("SRSS", 13)
            except type(error) as caught:
                raised = caught
            assert raised is (error if disk.stopped_at else None)
            assert list(disk.files()) == ["best.json"]
            assert disk.saved() in ({"SRSS": 12, "ropejump": 30}, {"SRSS": 13, "ropejump": 30})
    assert capsys.readouterr() == ("", "")


def test_after_a_crash_at_any_step_the_next_game_saves_as_usual(disk, capsys):
    left = {}
    for step in disk.steps():
        disk.hold({"best.json": SOUND})
        scores = BestScores(disk.path)
        with disk.before_step(step, lambda: left.update(disk.files())):
            scores.record("a contest with a long name", 1)
        disk.hold(left or disk.files())
        left.clear()
        BestScores(disk.path).record("SRSS", 13)
        assert disk.saved().items() >= {("SRSS", 13), ("ropejump", 30)}
        assert list(disk.files()) == ["best.json"]
    assert capsys.readouterr() == ("", "")


def overlap(disk, step, first, second):
    """Stop `first` before a step, until `second`, in another thread, has finished or has had to wait."""
    stopped, started, sleep = Event(), [], time.sleep

    def wait_for_the_lock(_):
        stopped.set()
        sleep(0.001)

    def start_the_second():
        started.append(pool.submit(second))
        started[0].add_done_callback(lambda _: stopped.set())
        assert stopped.wait(60), "the second window has neither finished nor called time.sleep"

    with patch.object(time, "sleep", wait_for_the_lock), ThreadPoolExecutor(1) as pool:
        with disk.before_step(step, start_the_second):
            first()
        if started:
            started[0].result()
        else:
            second()


@pytest.mark.parametrize(
    ("before", "kept"), [({}, {}), ({"best.json": SOUND}, {"ropejump": 30}), ({"best.json": DAMAGED}, {})]
)
@pytest.mark.parametrize(
    ("theirs", "expected"), [(("SRSE", 5), {"SRSS": 13, "SRSE": 5}), (("SRSS", 14), {"SRSS": 14})]
)
def test_two_saves_that_overlap_at_any_step_keep_the_best_of_both(
    disk, capsys, before, kept, theirs, expected
):
    for step in disk.steps():
        disk.hold({})
        one, other = BestScores(disk.path), BestScores(disk.path)
        disk.hold(before)
        overlap(disk, step, partial(one.record, "SRSS", 13), partial(other.record, *theirs))
        assert disk.saved() == kept | expected, disk.stopped_at
        assert "Can't" not in capsys.readouterr().err


def test_a_window_that_opens_on_damage_never_sets_aside_what_another_saves_meanwhile(disk, capsys):
    for step in disk.steps():
        disk.hold({})
        other = BestScores(disk.path)
        disk.hold({"best.json": DAMAGED})
        overlap(disk, step, partial(BestScores, disk.path), partial(other.record, "SRSE", 5))
        assert disk.saved() == {"SRSE": 5}
        assert [content for name, content in disk.files().items() if name != "best.json"] == [DAMAGED]
        [complaint] = capsys.readouterr().err.splitlines()
        assert complaint.startswith("The best scores were damaged")


def test_nothing_is_written_without_the_lock(disk, capsys):
    disk.hold({"best.json": SOUND})
    (disk.folder / "best.json.lock").mkdir()
    scores = BestScores(disk.path)
    scores.record("SRSS", 13)
    assert (scores.best("SRSS"), scores.best("ropejump"), disk.files()) == (13, 30, {"best.json": SOUND})
    assert capsys.readouterr().err.startswith(f"Can't save the best scores in {disk.path}: ")


def test_the_saved_file_has_the_permissions_of_any_new_file(disk):
    BestScores(disk.path).record("SRSS", 1)
    assert disk.path.stat().st_mode == (disk.folder / "best.tmp").stat().st_mode
