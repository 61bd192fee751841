"""A save of the best scores, stopped at each of its steps by a failure, a crash or another window."""

import errno
import io
import json
import os
from contextlib import contextmanager
from itertools import count

import pytest

from games.play.scores import BestScores
from tests.play.driver import failing_with

SOUND, DAMAGED = b'{"format": 1, "best": {"SRSS": 12, "ropejump": 30}}', b'{"format": 1, "be'
NEIGHBOURS = {"best.json.1": b"another window's draft", "best.json.damaged-0": b"?", "best.tmp": b"notes"}
CALLS = ((io, "open"), (os, "mkdir"), (os, "fsync"), (os, "replace"), (os, "rename"), (os, "unlink"))


class Disk:
    """A folder in which something can be made to happen just before any one call to the file system."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "best.json"
        self.stopped_at = None
        for name, content in NEIGHBOURS.items():
            (folder / name).write_bytes(content)

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir() if file.name not in NEIGHBOURS}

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
    monkeypatch.setattr(os, "getpid", lambda: 100)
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
        if disk.stopped_at:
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
    """The next game has the same process id, as it may after a restart."""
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
    assert capsys.readouterr() == ("", "")


def test_two_saves_that_overlap_at_any_step_leave_a_whole_file_and_each_window_its_score(disk, capsys):
    def save_in_the_other_window():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "getpid", lambda: 200)
            other.record("SRSE", 100)
        assert disk.saved().items() >= {("SRSE", 100), ("ropejump", 30)}

    for step in disk.steps():
        disk.hold({"best.json": SOUND})
        one, other = BestScores(disk.path), BestScores(disk.path)
        with disk.before_step(step, save_in_the_other_window):
            one.record("SRSS", 13)
        assert list(disk.files()) == ["best.json"]
        assert disk.saved().items() >= {("SRSS", 13), ("ropejump", 30)}
        other.record("SRSE", 101)
        assert disk.saved() == {"SRSS": 13, "SRSE": 101, "ropejump": 30}
    assert capsys.readouterr() == ("", "")


def test_the_saved_file_has_the_permissions_of_any_new_file(disk):
    BestScores(disk.path).record("SRSS", 1)
    assert disk.path.stat().st_mode == (disk.folder / "best.tmp").stat().st_mode
