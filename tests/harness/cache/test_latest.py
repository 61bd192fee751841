"""Which earlier run the commands that follow a run go by."""

import os

from doubleunder.cache import history, latest
from doubleunder.model.results import Scope
from doubleunder.report import folder
from tests.harness.report.build import green


def dated(file, seconds):
    os.utime(file, (seconds, seconds))


def test_the_newest_comes_first_unless_it_is_withdrawn_or_damaged(tmp_path):
    def arguments():
        return [results.scope.pytest_arguments for results in latest.runs(tmp_path)]

    assert (arguments(), latest.pytest_arguments(tmp_path)) == ([], ())
    cached = green(scope=Scope(pytest_arguments=("cached",)))
    history.keep_run(tmp_path, cached.scope, folder.encode(cached))
    [cached_file] = history.runs(tmp_path)
    dated(cached_file, 2000)
    reports = tmp_path / "reports/results.json"
    reports.parent.mkdir()
    reports.write_bytes(folder.encode(green(scope=Scope(pytest_arguments=("reported",)))))
    assert arguments() == [("reported",), ("cached",)]
    dated(reports, 1000)
    assert latest.pytest_arguments(tmp_path) == ("cached",)
    folder.withdraw(reports.parent)
    assert arguments() == [("cached",), ("reported",)]
    cached_file.write_text("{")
    assert arguments() == [("reported",)]
