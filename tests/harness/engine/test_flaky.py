"""A failure that also happens without the mutant is no catch. The rules have their tables in judge/."""

import contextlib
import os
import socket

import pytest

from tests.harness.support import needs_linux, project, run

PLAIN = pytest.param("plain", marks=pytest.mark.long)
SOURCE = "def fee(n):\n    return max(n * 2, 1)\n"
MUTANTS = {"triple": ("n * 2", "n * 3"), "higher floor": (", 1)", ", 2)")}
TESTS = """
    import os
    from pathlib import Path

    def test_moody():
        fee(3)
        counter = Path(os.environ["COUNTER"])
        with counter.open("a") as file:
            file.write(".")
        runs = counter.stat().st_size
        assert {passes}

    def test_steady():
        assert fee(3) == 6
"""
UNLUCKY = """
    import os

    def is_unlucky(name):
        pipe = os.open(os.path.join(os.environ["PIPES"], str(name)), os.O_RDONLY | os.O_NONBLOCK)
        try:
            return bool(os.read(pipe, 1))
        except BlockingIOError:
            return False
        finally:
            os.close(pipe)
"""


@contextlib.contextmanager
def bad_luck_once(folder, names):
    """Each pipe holds one byte. Reading it changes no file, so nothing gives away that a test depends on it."""
    with contextlib.ExitStack() as stack:
        pipes = []
        for name in names:
            os.mkfifo(folder / str(name))
            pipes.append(
                stack.enter_context(open(os.open(folder / str(name), os.O_RDWR | os.O_NONBLOCK), "r+b", 0))
            )
            pipes[-1].write(b".")
        yield
        assert [pipe.read() for pipe in pipes] == [None for _ in pipes]  # all the bad luck was met


@pytest.mark.long
@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_a_suite_that_goes_bad_after_its_baseline_ends_the_run(tmp_path, engine):
    root = project(tmp_path, SOURCE, TESTS.format(passes="runs <= 2"), MUTANTS)
    done = run(root, "--only", "catalog", "--engine", engine, COUNTER=str(tmp_path / "counter"))
    assert done.status == 4, done.output
    assert "test_moody" in done.output
    assert not {"caught", "timeout"} & set(done.verdicts.values())


def test_a_test_that_fails_every_third_time_catches_nothing(tmp_path):
    root = project(tmp_path, SOURCE, TESTS.format(passes="runs % 3"), MUTANTS)
    done = run(root, "--only", "catalog", COUNTER=str(tmp_path / "counter"))
    assert done.verdicts == {"triple": "caught", "higher floor": "survived"}
    assert done.results["subjects"][0]["suites"][0]["flaky"] == ["tests/test_core.py::test_moody"]
    assert done.results["mutants"][0]["suites"]["tests"]["test"].endswith("test_steady")
    assert "test_moody" in (root / "reports/pkg.md").read_text("utf-8").replace("\\", "")


@needs_linux
@pytest.mark.long
@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_a_failure_that_never_comes_again_is_no_catch(tmp_path, engine):
    tests = """
        from luck import is_unlucky

        def test_first():
            pass

        def test_unlucky_once():
            assert fee(0) == 1 or not is_unlucky("once")

        def test_steady():
            assert fee(3) == 6
        """
    root = project(tmp_path, SOURCE, tests, MUTANTS, **{"luck.py": UNLUCKY})
    with bad_luck_once(tmp_path, ["once"]):
        done = run(root, "--only", "catalog", "--engine", engine, PIPES=str(tmp_path))
    assert done.verdicts == {"triple": "caught", "higher floor": "survived"}, done.output


@pytest.mark.parametrize("engine", ["fast", PLAIN])
def test_a_mutant_that_makes_a_steady_test_a_gamble_is_not_let_off_by_luck(tmp_path, engine):
    """Each mutant passes one time in three."""
    source = "import random\ndef pick(choose=random.choice):\n    return choose([1, 2, 3])\n"
    numbers = range(4 if engine == "fast" else 2)
    source += "".join(f"def least{n}():\n    return pick(min)\n" for n in numbers)
    tests = "".join(f"def test_least{n}():\n    assert least{n}() == 1\n" for n in numbers)
    mutants = {
        f"gamble {n}": (f"least{n}():\n    return pick(min)", f"least{n}():\n    return pick()")
        for n in numbers
    }
    done = run(project(tmp_path, source, tests, mutants), "--only", "catalog", "--engine", engine)
    assert done.verdicts == dict.fromkeys(mutants, "caught"), done.output


@needs_linux
def test_repeats_of_a_trial_draw_their_own_numbers(tmp_path):
    draws = tmp_path / "draws"
    tests = f"""
        import random, socket

        def test_first():
            pass

        def test_drawing():
            drawn = random.random()
            if fee(3) != 6:
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(str(drawn).encode(), {str(draws)!r})
                assert False
        """
    drawn = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(draws))
        listener.setblocking(False)
        done = run(project(tmp_path, SOURCE, tests, MUTANTS), "--only", "catalog")
        with contextlib.suppress(BlockingIOError):
            while True:
                drawn.append(listener.recv(100))
    assert done.verdicts == {"triple": "caught", "higher floor": "survived"}
    assert len(set(drawn)) == len(drawn) > 1


@needs_linux
@pytest.mark.long
def test_a_mutant_that_only_shifts_the_numbers_is_not_caught_by_an_earlier_test_s_bad_luck(tmp_path):
    """The first trial of each mutant is made to draw badly, and a repeat of the last test alone can't undo that."""
    source = "import random\ndef warm_up():\n    return None\n"
    tests = """
        from luck import is_unlucky

        luck = []

        def test_draws():
            shifted = warm_up()
            random.random()
            if shifted and is_unlucky(shifted):
                luck.append("bad")

        def test_relies_on_it():
            assert not luck
        """
    mutants = {f"draws {n}": ("None", f"[random.random(), {n}][1]") for n in range(1, 7)}
    root = project(tmp_path, source, tests, mutants, **{"luck.py": UNLUCKY})
    with bad_luck_once(tmp_path, range(1, 7)):
        done = run(root, "--only", "catalog", PIPES=str(tmp_path))
    assert done.verdicts == dict.fromkeys(mutants, "survived"), done.output
