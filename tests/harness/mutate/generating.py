"""Calls the generator on snippets of code."""

import sys
import textwrap

from doubleunder.analysis.imports import Modules
from doubleunder.mutate.generate import GenerationContext, generate
from doubleunder.project.config import RULES, Subject
from doubleunder.project.interpreter import inspect
from doubleunder_worker.source.edits import apply
from doubleunder_worker.source.text import Source
from tests.harness.support import write

EVERY_SET = ("mutmut", "structure", "siblings")


def context(modules=None, skip=RULES, skip_calls=(), python=sys.executable):
    return GenerationContext(inspect(str(python)), modules or Modules(), skip, skip_calls)


def source(code, file="a.py"):
    return Source(file, textwrap.dedent(code), "utf-8")


def generated(code, *operators, file="a.py", **options):
    subject = Subject("s", (".",), (), (), operators=operators or EVERY_SET)
    return generate(subject, source(code, file), context(**options))


def mutants(code, *operators, **options):
    return generated(code, *operators, **options).mutants


def names(code, operator, **options):
    return [each.name for each in mutants(code, **options) if each.operator.startswith(operator)]


def texts(code, operator):
    return [apply(code, each.edits) for each in mutants(code) if each.operator.startswith(operator)]


def modules(root, files):
    return Modules(write(root, files), files)


def in_function(body, parameters="a, b, c"):
    return f"def f({parameters}):\n" + textwrap.indent(body, "    ") + "\n"
