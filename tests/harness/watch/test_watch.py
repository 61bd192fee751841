"""`watch` answers each save with only the mutants and the test files that it bears on."""

import signal
import subprocess

import pytest

from tests.harness.support import COMMAND, edit, environment, needs_linux, write

pytestmark = needs_linux
FILES = {
    "pyproject.toml": '[tool.doubleunder]\nsource = ["app.py"]\noperators = ["mutmut"]\n',
    "app.py": "def fee(days):\n    return 2 if days > 3 else 0\n\ndef tip(total):\n    return total + 1\n",
    "test_fee.py": "from app import fee\n\ndef test_fee():\n    assert (fee(1), fee(9)) == (0, 2)\n",
    "test_tip.py": "from app import tip\n\ndef test_tip():\n    assert tip(1) == 2\n",
}


@pytest.fixture
def watching(tmp_path):
    """Gives a function that starts `watch`, and returns another that waits for the next round's lines."""
    processes = []

    def start(*targets):
        command = ["timeout", "120", *COMMAND, "watch", *targets]
        process = subprocess.Popen(
            command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE, text=True
        )
        processes.append(process)

        def next_round():
            lines = []
            for line in process.stdout:
                lines.append(line.strip())
                if line.startswith("Watching"):
                    break
            return lines

        return next_round

    write(tmp_path, FILES)
    yield start
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.communicate()
        assert process.returncode == 0
    assert not (tmp_path / "reports/results.json").exists()


def test_each_save_gets_an_answer_and_an_error_loses_nothing(tmp_path, watching):
    next_round = watching("app.py")
    first = next_round()
    assert first[-1].startswith("Watching: 2 survivors.") and first[-1].endswith("test_fee.py, test_tip.py.")

    edit(tmp_path / "app.py", "total + 1", "total +")
    assert any("app.py:5" in line for line in next_round())
    edit(tmp_path / "app.py", "total +", "total * 2")
    changed = next_round()
    assert changed[-1].startswith("Watching: 2 survivors.") and changed[-1].endswith("with test_tip.py.")

    edit(tmp_path / "test_fee.py", "(fee(1), fee(9))", "(fee(4), fee(4))")
    assert any("fails on the unmutated code" in line for line in next_round())
    edit(tmp_path / "test_fee.py", "(fee(4), fee(4))", "(fee(3), fee(4))")
    stronger = next_round()
    assert stronger[-1].startswith("Watching: no survivors.") and stronger[-1].endswith("with test_fee.py.")


@pytest.mark.long
def test_with_no_target_it_starts_from_the_last_run_s_survivors(tmp_path, watching):
    subprocess.run(
        [*COMMAND, "run", "--out", "earlier"], cwd=tmp_path, env=environment(), capture_output=True
    )
    assert watching()()[-1] == "Watching: 2 survivors. Caught 0 of 2 with test_fee.py."


@pytest.mark.long
def test_a_file_of_constants_meets_every_test_and_a_renamed_test_file_is_found(tmp_path, watching):
    edit(tmp_path / "pyproject.toml", '"app.py"', '"app.py", "limits.py"')
    write(
        tmp_path,
        {
            "limits.py": "MOST = 3\n",
            "test_limits.py": "import limits\ndef test_most():\n    assert limits.MOST == 3\n",
        },
    )
    subprocess.run(
        [*COMMAND, "run", "--out", "earlier"], cwd=tmp_path, env=environment(), capture_output=True
    )
    (tmp_path / "test_tip.py").rename(tmp_path / "test_tips.py")
    last_line = watching("limits.py", "app.py::tip")()[-1]
    assert (
        last_line == "Watching: no survivors. Caught 4 of 4 with test_fee.py, test_limits.py, test_tips.py."
    )


@pytest.mark.long
def test_a_logging_call_is_tried_once_a_test_captures_it(tmp_path, watching):
    write(
        tmp_path,
        {
            "app.py": 'import logging\n\ndef tip(total):\n    logging.warning("Tip %s", total)\n    return 2\n',
            "test_fee.py": "",
        },
    )
    next_round = watching("app.py")
    assert next_round()[-1].startswith("Watching: no survivors.")
    edit(tmp_path / "test_tip.py", "test_tip()", "test_tip(caplog)")
    assert any(line.startswith("Survived: app.py:4") for line in next_round())


def test_a_mistyped_target_is_refused(shop):
    assert "nowhere.py" in shop.refusal("watch", "nowhere.py")
