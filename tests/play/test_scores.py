"""Best scores survive restarts, other windows, damage, full disks and later releases."""

import binascii
import json
import os
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis.stateful import rule

from games.play.scores import BestScores, default_path
from tests.machines import CHANCE, Machine, at_each_effort, explore

SAVED = b'{"format": 1, "best": {"SRSS": 12, "ropejump": 30}}'  # every later release must open this


@pytest.fixture
def path(tmp_path):
    return tmp_path / "best.json"


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != "best.json.lock"}


@pytest.mark.skipif(sys.platform != "linux", reason="the folder is Linux's")
def test_scores_live_in_the_users_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert default_path() == tmp_path / "doubleunder" / "best-scores.json"
    monkeypatch.delenv("XDG_DATA_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert default_path() == tmp_path / ".local" / "share" / "doubleunder" / "best-scores.json"
    assert files(tmp_path) == {}


def test_format_1_opens(path):
    path.write_bytes(SAVED)
    scores = BestScores(path)
    assert [scores.best(contest) for contest in ("SRSS", "ropejump", "SRTU")] == [12, 30, 0]
    assert list(path.parent.iterdir()) == [path]  # not even a lock, which a read-only folder would refuse


def as_editors_save(document):
    """Yield the document's bytes in each of Unicode's encodings, with and without a mark, and in several layouts."""
    layouts = (
        json.dumps(document, separators=(",", ":")),
        json.dumps(document, ensure_ascii=False, indent="\t", sort_keys=True).replace("\n", "\r\n") + "\r\n",
        "\n " + json.dumps(document, ensure_ascii=False, indent=2) + " " * 70_000,
    )
    yield from (text.encode() for text in layouts)
    for mark, encoding in product(("", "\ufeff"), ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")):
        yield (mark + layouts[1]).encode(encoding)


def test_a_file_is_the_same_however_an_editor_saved_it(path, monkeypatch, capsys):
    """Each is met as a window opens, and by a window that is already open. Names that look alike stay apart."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    best = {"SRSS": 12, "srss": 3, " SRSS": 4, "é": 2**70 + 1, "e\u0301": 1, "跳": 0, "": 5, "format": 7}
    for content in as_editors_save({"format": 1, "best": best, "note": "mine"}):
        already_open = BestScores(path)
        path.write_bytes(content)
        opened = BestScores(path)
        assert {name: opened.best(name) for name in best} == best
        assert files(path.parent) == {path.name: content}
        already_open.record("SRTU", 10**6)
        assert json.loads(path.read_bytes().decode("ascii"))["best"] == best | {"SRTU": 10**6}
        path.unlink()
    assert capsys.readouterr() == ("", "")


def test_a_later_format_is_left_alone_however_it_was_saved_and_whatever_it_holds(path):
    contents = [*as_editors_save({"format": 3, "best": {"SRSS": [1]}}), b'{"format": 1000}']
    for content in contents:
        path.write_bytes(content)
        BestScores(path).record("SRSS", 3)
        assert files(path.parent) == {path.name: content}


def test_an_empty_table_or_a_score_below_zero_is_no_damage(path, capsys):
    for best in ({}, {"SRSS": -10, "SRSE": 4}):
        path.write_text(json.dumps({"format": 1, "best": best}))
        assert BestScores(path).best("SRSE") == best.get("SRSE", 0)
    assert (list(files(path.parent)), capsys.readouterr()) == ([path.name], ("", ""))


def test_the_first_score_makes_the_folder(tmp_path, capsys):
    path = tmp_path / "share" / "games" / "best.json"
    scores = BestScores(path)
    assert (scores.best("SRSE"), files(tmp_path)) == (0, {})
    scores.record("SRSS", 1)
    assert json.loads(path.read_text()) == {"format": 1, "best": {"SRSS": 1}}
    assert (list(files(path.parent)), capsys.readouterr().err) == (["best.json"], "")


def test_only_a_better_score_is_written(path):
    scores = BestScores(path)
    scores.record("SRSS", 0)
    scores.record("SRSS", -10)
    assert not path.exists()
    for score in (5, 7, 6):
        scores.record("SRSS", score)
    assert (scores.best("SRSS"), BestScores(path).best("SRSS")) == (7, 7)


def test_two_windows_keep_the_higher_score_in_every_contest(path):
    path.write_text(json.dumps({"format": 1, "best": {"beaten": 5, "unbeaten": 5, "ours": 5}}))
    scores = BestScores(path)
    path.write_text(json.dumps({"format": 1, "best": {"beaten": 8, "unbeaten": 2, "theirs": 3, "SRSS": 12}}))
    scores.record("SRSS", 5)
    highest = {"beaten": 8, "unbeaten": 5, "ours": 5, "theirs": 3, "SRSS": 12}
    assert json.loads(path.read_text())["best"] == {name: scores.best(name) for name in highest} == highest


def test_the_old_file_stands_until_the_new_one_is_whole_on_the_disk(path, monkeypatch):
    path.write_bytes(SAVED)
    synced = []

    def fsync(file):
        synced.append((path.read_bytes(), Path(file.name).parent, Path(file.name).read_bytes()))

    monkeypatch.setattr(os, "fsync", fsync)
    BestScores(path).record("SRSS", 13)
    assert synced == [(SAVED, path.parent, path.read_bytes())]


def test_a_full_disk_loses_nothing_and_is_reported_once(path, monkeypatch, capsys):
    def fsync(_):
        raise OSError("disk full")

    path.write_bytes(SAVED)
    monkeypatch.setattr(os, "fsync", fsync)
    scores = BestScores(path)
    scores.record("SRSS", 13)
    scores.record("SRSS", 13)
    assert (scores.best("SRSS"), files(path.parent)) == (13, {"best.json": SAVED})
    assert capsys.readouterr().err == f"Can't save the best scores in {path}: disk full\n"


DAMAGED = {
    "empty": b"",
    "cut short": SAVED[:20],
    "not text": b"\xff\x00\xfe",
    "too deep": b"[" * 200_000,
    "a list": b"[]",
    "no format": b'{"best": {}}',
    "format 0": b'{"format": 0, "best": {}}',
    "format in words": b'{"format": "2", "best": {}}',
    "no table": b'{"format": 1, "best": [1]}',
    "a score in words": b'{"format": 1, "best": {"SRSS": 1, "SRSE": "2"}}',
    "a truth for a score": b'{"format": 1, "best": {"SRSS": true}}',
    "a fraction for a score": b'{"format": 1, "best": {"SRSS": 2.0}}',
    "nothing for a score": b'{"format": 1, "best": {"SRSS": null, "SRSE": 2}}',
    "no scores": b'{"format": 1}',
    "pairs for a table": b'{"format": 1, "best": [["SRSS", 1]]}',
    "a fraction for a format": b'{"format": 2.5, "best": {}}',
    "blank": b" \r\n",
    "null": b"null",
    "written twice": SAVED + b"\r\n" + SAVED,
    "padded by a crash": SAVED + bytes(9),
    "not Unicode": b'{"format": 1, "best": {"\xe9": 1}}',
    "too many digits": b'{"format": 1, "best": {"SRSS": ' + b"9" * 5000 + b"}}",
}


def test_a_damaged_file_is_set_aside_each_time(path, capsys):
    for name, damage in DAMAGED.items():
        checksum = binascii.crc32(damage).to_bytes(4).hex()
        aside = path.with_name(f"best.json.damaged-{checksum}")
        for _ in range(2):
            path.write_bytes(damage)
            assert BestScores(path).best("SRSS") == 0, name
            assert files(path.parent) == {aside.name: damage}, name
            complaint = f"The best scores were damaged, and have been set aside as {aside}\n"
            assert capsys.readouterr() == ("", complaint)
        aside.unlink()


def test_a_damaged_file_is_named_by_its_crc_32(path):
    for damage, checksum in (
        (b"123456789", "cbf43926"),
        (b"", "00000000"),
    ):  # the standard's check value, and zero
        path.write_bytes(damage)
        BestScores(path)
        assert path.with_name(f"best.json.damaged-{checksum}").read_bytes() == damage


def test_damage_during_play_overwrites_neither_itself_nor_earlier_damage(path):
    path.write_bytes(b"first")
    scores = BestScores(path)
    path.write_bytes(b"second")
    scores.record("SRSS", 3)
    assert {aside.read_bytes() for aside in path.parent.glob("*.damaged-*")} == {b"first", b"second"}
    assert BestScores(path).best("SRSS") == 3


def test_a_later_releases_file_is_left_alone(path, capsys):
    later = b'{"format": 2, "records": []}'
    path.write_bytes(later)
    scores = BestScores(path)
    scores.record("SRSS", 3)
    assert (scores.best("SRSS"), files(path.parent)) == (3, {"best.json": later})
    assert capsys.readouterr().err.splitlines() == [
        f"Can't {verb} the best scores in {path}: a later release wrote them" for verb in ("read", "save")
    ]


def test_an_unreadable_file_doesnt_stop_the_game(path, capsys):
    path.mkdir()
    assert BestScores(path).best("SRSS") == 0
    assert capsys.readouterr().err.startswith(f"Can't read the best scores in {path}: ")


class TwoWindows(Machine):
    """Two windows share a file, which meets every kind of trouble between their saves."""

    CONTESTS = ("ropejump", "SRSS", "é")
    STATES = ("missing", "sound", "damaged", "later", "on a full disk")

    def __init__(self, reached, path, monkeypatch, capsys):
        super().__init__(reached)
        for file in path.parent.iterdir():
            file.unlink()
        monkeypatch.setattr(os, "fsync", self.fsync)
        capsys.readouterr()
        self.path, self.capsys = path, capsys
        self.state, self.content, self.set_aside = "missing", None, set()
        self.windows, self.known = [BestScores(path), BestScores(path)], [{}, {}]

    def fsync(self, _):
        if self.state == "on a full disk":
            raise OSError("disk full")

    @rule(chance=CHANCE)
    def meet_trouble_and_carry_on(self, chance):
        self.replace_the_file(chance)
        for _ in range(chance.randint(1, 4)):
            window = chance.randrange(2)
            if chance.random() < 0.25:
                complaints = self.reopen(window)
            else:
                complaints = self.record(window, chance.choice(self.CONTESTS), chance.randint(-1, 12))
            self.compare(complaints)

    def replace_the_file(self, chance):
        self.state = chance.choice(self.STATES)
        best = {contest: chance.randrange(10) for contest in chance.sample(self.CONTESTS, 2)}
        self.content = json.dumps({"format": 1, "best": best}).encode()
        if self.state == "later":
            self.content = json.dumps({"format": chance.choice((2, 10)), "best": best}).encode()
        if self.state == "damaged":
            self.content = self.content[: chance.randrange(len(self.content))]
        self.path.write_bytes(self.content)
        if self.state == "missing":
            self.path.unlink()

    def read(self):
        """Return the scores that a window gets from the file, and how many complaints it makes."""
        if self.state == "damaged":
            self.state = "missing"
            self.set_aside.add(self.content)
            return {}, 1
        if self.state in ("missing", "later"):
            return {}, int(self.state == "later")
        return json.loads(self.content)["best"], 0

    def reopen(self, window):
        self.reach("open", self.state)
        self.windows[window] = BestScores(self.path)
        self.known[window], complaints = self.read()
        return complaints

    def record(self, window, contest, score):
        self.windows[window].record(contest, score)
        known = self.known[window]
        self.reach("better" if score > known.get(contest, 0) else "no better", self.state)
        if score <= known.get(contest, 0):
            return 0
        known[contest] = score
        saved, complaints = self.read()
        known |= {name: best for name, best in saved.items() if best >= known.get(name, 0)}
        if self.state in ("later", "on a full disk"):
            return 1
        self.state, self.content = "sound", self.path.read_bytes()
        assert json.loads(self.content) == {"format": 1, "best": known}
        return complaints

    def compare(self, complaints):
        for window, known in zip(self.windows, self.known, strict=True):
            assert [window.best(name) for name in self.CONTESTS] == [
                known.get(name, 0) for name in self.CONTESTS
            ]
        found = files(self.path.parent)
        assert found.pop(self.path.name, None) == (None if self.state == "missing" else self.content)
        assert sorted(found.values()) == sorted(self.set_aside)
        assert len(self.capsys.readouterr().err.splitlines()) == complaints


@at_each_effort
def test_no_trouble_loses_a_score_in_either_of_two_windows(effort, path, monkeypatch, capsys):
    must_reach = product(("open", "better", "no better"), TwoWindows.STATES)
    explore(TwoWindows, path, monkeypatch, capsys, examples=20 * effort, steps=5, must_reach=must_reach)
