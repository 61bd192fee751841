"""A file's mutants are generated again exactly when something that they depend on has changed."""

from dataclasses import replace

from doubleunder.analysis.parsing import read_source
from doubleunder.cache import generation
from doubleunder.mutate.generate import Generated
from doubleunder.project.copy import survey
from doubleunder.project.settings import load
from tests.harness.support import edit, write

FILES = {
    "pyproject.toml": '[tool.doubleunder]\nsource = ["pkg"]\noperators = ["mutmut"]\n',
    "pkg/a.py": "from pkg.model import Hop\ndef f(hop: Hop): hop.landing\n",
}
MODEL = "class Hop:\n    takeoff: int\n    landing: int\n"


def test_stored_mutants_follow_the_settings_the_imported_modules_and_the_tests_python(tmp_path, monkeypatch):
    config = load(write(tmp_path, FILES))
    with_siblings = replace(config.subjects[0], operators=("siblings",))

    def names(config=config, subject=with_siblings):
        file = subject, read_source(tmp_path, "pkg/a.py")
        [batch] = generation.generated(config, survey(tmp_path, ()), [file])
        return [mutant.name for mutant in batch.mutants]

    assert names() == []
    write(tmp_path, {"pkg/model.py": MODEL})
    assert names() == ["hop.landing → hop.takeoff"]
    assert names(subject=config.subjects[0]) == []
    assert names() == ["hop.landing → hop.takeoff"]
    edit(tmp_path / "pkg/model.py", "takeoff", "start")
    assert names() == ["hop.landing → hop.start"]

    # From here on, generating anew gives nothing, so any mutant is a stored one.
    monkeypatch.setattr(generation, "generate", lambda *_: Generated((), 0, {}))
    write(tmp_path, {"pkg/other.py": ""})
    assert names() == ["hop.landing → hop.start"]
    other_python = replace(config.python, facts=replace(config.python.facts, build="another"))
    assert names(replace(config, python=other_python)) == []
