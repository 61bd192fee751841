"""Calls the generator on snippets of code."""

import textwrap

from doubleunder.analysis.imports import Modules
from doubleunder.model.edits import apply
from doubleunder.model.mutant import Source
from doubleunder.mutate.generate import Context, generate
from doubleunder.project.config import RULES, Subject
from tests.harness.support import write

EVERY_SET = ("mutmut", "structure", "siblings")


def mutants(code, *operators, file="a.py", modules=None, skip=RULES, skip_calls=()):
    subject = Subject("s", (".",), (), (), operators=operators or EVERY_SET)
    context = Context(modules or Modules(), skip, skip_calls)
    return generate(subject, Source(file, textwrap.dedent(code), "utf-8"), context).mutants


def names(code, operator, **options):
    return [each.name for each in mutants(code, **options) if each.operator.startswith(operator)]


def texts(code, operator):
    return [apply(code, each.edits) for each in mutants(code) if each.operator.startswith(operator)]


def modules(root, files):
    return Modules(write(root, files), files)


def in_function(body, parameters="a, b, c"):
    return f"def f({parameters}):\n" + textwrap.indent(body, "    ") + "\n"
