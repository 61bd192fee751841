"""The docs' examples do what they say."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from doubleunder.cli.main import cli
from doubleunder.project import settings
from doubleunder.project.documents import validate
from doubleunder.records import catalog, equivalents_file

DOCS = Path(__file__).parents[3] / "docs"
BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page(name):
    return (DOCS / name).read_text("utf-8")


def test_the_guide_leads_to_a_green_gate(empty):
    """A block after a file's name is that file. In a console block, `...` stands for lines left out."""
    statuses = []
    for file, language, text in BLOCK.findall(page("guide.md")):
        if file:
            empty.write({file: text})
        elif language == "console":
            command, _, shown = text.partition("\n")
            ran = empty(*shlex.split(command.removeprefix("$ doubleunder ")))
            statuses.append(ran.status)
            assert re.search(".*".join(map(re.escape, shown.split("...\n"))), ran.out, re.DOTALL), ran
    assert statuses == [1, 0, 0, 0, 1, 0, 0, 0, 0]
    assert "Someone who underpays gets no change." in empty.read("reports/shop.md")


@pytest.mark.parametrize("name", ["configuration.md", "mutants.md"])
def test_the_toml_examples_are_valid(name):
    examples = [tomllib.loads(text) for _, language, text in BLOCK.findall(page(name)) if language == "toml"]
    assert examples
    for example in examples:
        if "tool" in example:
            validate(settings.ProjectTable, example["tool"]["doubleunder"], name)
        else:
            validate(
                catalog.CatalogTable if "mutant" in example else equivalents_file.EquivalentsTable,
                example,
                name,
            )


def test_every_key_and_option_is_documented():
    for name, table in (("configuration.md", settings.ProjectTable), ("mutants.md", catalog.MutantTable)):
        keys = {field.alias or key for key, field in table.model_fields.items()}
        assert set(re.findall(r"^\| `([\w-]+)` \|", page(name), re.MULTILINE)) >= keys
    for name, command in cli.commands.items():
        section = page("commands.md").split(f"\n## {name}\n")[1].split("\n## ")[0]
        options = [word for parameter in command.params for word in parameter.opts if word.startswith("--")]
        assert [option for option in options if option not in section] == []
