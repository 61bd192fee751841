"""Wherever an edit on the tests' side turns the whole gate from green to red, `--since` fails too."""

from random import Random

import pytest

from tests.harness.since import random_edits

FAILED = 1
TRIES_FOR_EACH_RED_EDIT = 8
QUICK = [(seed, 2, 1) for seed in range(1)]
LONG = [pytest.param(seed, 4, 3, marks=pytest.mark.long) for seed in range(1, 17)]


@pytest.mark.parametrize(("seed", "size", "red_edits_wanted"), [*QUICK, *LONG])
def test_since_fails_for_the_same_mutants_as_the_whole_gate(empty, seed, size, red_edits_wanted):
    random = Random(seed)
    files = random_edits.project(random, size)
    project = empty.write(files | {".gitignore": ".doubleunder\nreports\n"}).commit()
    project.expect(0, "run", "--jobs", 1)

    red_edits = 0
    for _ in range(TRIES_FOR_EACH_RED_EDIT * red_edits_wanted):
        kind, changes = random_edits.edit(random, files)
        for file, text in changes.items():
            if text is None:
                project.git("rm", file)
            else:
                project.write({file: text})
        status = project("run", "--jobs", 1).status
        print(f"edit: {kind} of {', '.join(changes)} gives {status}")
        if status == FAILED:
            problems = project.results()["problems"]
            ran = project("run", "--jobs", 1, "--since", "main")
            assert ran.status == FAILED, project.git("diff", "HEAD") + ran.out + ran.err
            assert project.results()["problems"] == problems, project.git("diff", "HEAD") + ran.out
            red_edits += 1
        if red_edits == red_edits_wanted:
            break
        project.git("reset", "--hard")
        project.git("clean", "--force", "-d")
    assert red_edits == red_edits_wanted
