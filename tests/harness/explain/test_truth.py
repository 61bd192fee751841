"""Whatever `explain` prints is so: each call gives what is said of it, when plain Python runs it on each version."""

import json
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest
import toolz

from tests.harness.cli.support import Project
from tests.harness.explain.replay import false_claims
from tests.harness.explain.support import call_and_values, explained, project_with

SOURCE = """
    import contextlib, os, random, warnings

    RATE = 20

    class _Old(UserWarning):
        pass

    class Money:
        def __init__(self, cents):
            self.cents = cents

        def __add__(self, other):
            if not isinstance(other, Money):
                return NotImplemented  # for +
            return Money(self.cents + other.cents)

        def __eq__(self, other):
            if not isinstance(other, Money):
                return NotImplemented  # for ==
            return self.cents == other.cents

        def spend(self, cents):
            self.cents -= cents
            if self.cents < 0:
                raise ValueError("overdrawn")

    def kind(value):
        return type(value)

    def each(rows):
        for row in rows:
            yield row

    @contextlib.contextmanager
    def opened():
        yield 5

    def sizes(count):
        return list(range(count))

    def doubled(rate):
        return rate * 2

    def old():
        warnings.warn("old", _Old)

    def lucky():
        return 7

    def names():
        return sorted({"ab", "cd", "ef", "gh", "ij", "kl"})

    def report():
        return "\\n".join({"a" * 150, "b" * 150})

    def settings(base: dict):
        return base.copy()

    def applied(function):
        return function(3)

    class Label:
        def __init__(self, text):
            self.text = text

        def __repr__(self):
            return _quoted(self.text) + "!"

    def _quoted(text):
        return "<" + text + ">"
    """
TESTS = """
    import pytest
    from shop import till

    def test_money():
        with pytest.raises(Exception):
            (till.Money(1) + 1).cents
        assert till.Money(1) != 1 and not till.Money(1) == "a"
        with pytest.raises(ValueError):
            till.Money(1).spend(2)

    def test_the_rest():
        def triple(number):
            return number * 3

        till.kind(1), till.sizes(2), till.doubled(till.RATE), till.lucky(), till.applied(triple)
        till.names(), till.each([1]), till.Label("a")
    """
EDITS = {
    "operator": ("NotImplemented  # for +", "None"),
    "same in the end": ("NotImplemented  # for ==", "False"),
    "state after an error": ("-= cents", "-= 2 * cents"),
    "class": ("type(value)", "type(None)"),
    "no longer lazy": ("yield row", "pass"),
    "no longer a manager": ("@contextlib.contextmanager\n", ""),
    "much longer": ("range(count)", "range(count * 20)"),
    "other argument": ("RATE = 20", "RATE = 21"),
    "private warning": ('warnings.warn("old", _Old)', "pass"),
    "random": ("return 7", "return random.random()"),
    "hash order": ("sorted({", "list({"),
    "no copy": ("base.copy()", "base"),
    "long text in any order": ('"b" * 150', '"b" * None'),
    "definition": ("function(3)", "function(4)"),
    "repr": ('"!"', '"?"'),
    "behind a repr": ('"<" + text + ">"', '"<" + text + ">" if True else None'),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"shop/till.py": SOURCE, "tests/test_till.py": TESTS}
    edits = {name: ("till", *edit) for name, edit in EDITS.items()}
    return project_with(tmp_path_factory.mktemp("truth"), files, edits)


@pytest.fixture(scope="module")
def found(project):
    return explained(project, reached=True, seconds=0.2)


@pytest.mark.parametrize("name", [name for name in EDITS if name not in ("same in the end", "behind a repr")])
def test_each_printed_call_gives_what_is_said_of_it(project, found, name, tmp_path):
    mutant = project.copy_to(tmp_path / "mutant")
    mutant.edit("shop/till.py", *EDITS[name])
    printed = {found[name].unchecked, found[name].witness} - {None}
    assert printed
    for difference in printed:
        assert not false_claims(asdict(difference), project.root, mutant.root)


def test_the_replay_notices_a_false_claim(project):
    said = {"imports": ["from shop.till import Money"], "call": "Money(1) + 1"}
    assert (
        len(false_claims(said | {"original": "no exception", "mutant": "None"}, project.root, project.root))
        == 2
    )


def test_an_operator_gives_what_python_makes_of_its_method(found):
    call, original, mutant = call_and_values(found["operator"].unchecked)
    assert (call, mutant) == ("Money(1) + 1", "None") and original.startswith("the exception TypeError")
    assert (found["same in the end"].cause, found["same in the end"].witness) == ("no-difference", None)


def test_a_class_with_no_importable_name_is_still_named(found):
    assert call_and_values(found["class"].unchecked) == ("kind(1)", "int", "NoneType")


def test_a_call_that_differs_only_in_its_test_is_not_written_out(found):
    assert call_and_values(found["other argument"].unchecked) == ("doubled(...)", "40", "42")


def test_a_line_that_another_witness_runs_is_not_called_unreached(found):
    search = found["behind a repr"].search
    assert (search.witness, search.unexplored) == (None, None) and search.inputs


@pytest.mark.long
def test_all_that_is_printed_for_a_released_project_is_so(tmp_path):
    """toolz comes with Dask, and with its own tests."""
    project = Project(tmp_path / "toolz")
    project.write({"pyproject.toml": '[tool.doubleunder]\nsource = ["toolz"]\nindependent-tests = true\n'})
    shutil.copytree(
        Path(toolz.__file__).parent, project.root / "toolz", ignore=shutil.ignore_patterns("__pycache__")
    )
    tests = [f"toolz/tests/test_{name}.py" for name in ("itertoolz", "functoolz")]
    sources = [f"toolz/{name}.py" for name in ("itertoolz", "functoolz", "dicttoolz")]
    project.expect(1, "run", *sources, "--shard", "1/8", "--", *tests)
    diffs = {mutant["id"]: mutant["diff"] for mutant in project.results()["mutants"]}

    complaints, count = [], 0
    for survivor in json.loads(project.expect(0, "explain", "--json", "--seconds", 1).out):
        mutant = tmp_path / survivor["id"]
        shutil.copytree(project.root / "toolz", mutant / "toolz")
        subprocess.run(["git", "apply"], input=diffs[survivor["id"]].encode(), cwd=mutant, check=True)
        for difference in filter(None, (survivor["witness"], survivor["unchecked"])):
            complaints += false_claims(difference, project.root, mutant)
            count += "(...)" not in difference["call"]
    assert count >= 10 and not complaints
