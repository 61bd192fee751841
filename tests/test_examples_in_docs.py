"""The interactive examples in the docs and the oracles give what they show."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def with_examples(pattern):
    return [
        path.relative_to(ROOT) for path in sorted(ROOT.glob(pattern)) if ">>> " in path.read_text("utf-8")
    ]


@pytest.mark.parametrize("page", with_examples("docs/*.md"), ids=str)
def test_page(page):
    text = (ROOT / page).read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("module", with_examples("oracle/**/*.py"), ids=str)
def test_oracle(module):
    name = ".".join(module.with_suffix("").parts).removesuffix(".__init__")
    assert doctest.testmod(importlib.import_module(name)).failed == 0
