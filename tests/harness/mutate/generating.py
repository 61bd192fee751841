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

EVERY_SET = ("mutmut", "structure", "idioms", "siblings")
NESTED = '''\
class Till:
  def total(self, items, *, rate=2):
    match items:
      case []:
        return None
      case _:
        rate += 1
    label = dict(
      name="Total".upper(),
      text="""two
lines""",
    )
    while not items or rate in (1,
                                2):
      break
    return sum(item * rate for item in items if item is not None), label, lambda: -1
'''


def context(modules=None, skip=RULES, skip_calls=(), python=sys.executable):
    return GenerationContext(inspect(str(python)), modules or Modules(), skip, skip_calls)


def source(code, file="a.py"):
    return Source(file, textwrap.dedent(code), "utf-8")


def generated(code, *operators, file="a.py", **options):
    subject = Subject("s", (".",), (), (), operators=operators or EVERY_SET)
    return generate(subject, source(code, file), context(**options))


def mutants(code, *operators, **options):
    return generated(code, *operators, **options).mutants


def named(name, code, *operators, **options):
    [mutant] = (mutant for mutant in mutants(code, *operators, **options) if mutant.name == name)
    return mutant


def names(code, operator, **options):
    return [mutant.name for mutant in mutants(code, **options) if mutant.operator.startswith(operator)]


def texts(code, operator):
    return [apply(code, mutant.edits) for mutant in mutants(code) if mutant.operator.startswith(operator)]


def modules(root, files):
    return Modules(write(root, files), files)


def in_function(body, parameters="a, b, c"):
    return f"def f({parameters}):\n" + textwrap.indent(body, "    ") + "\n"
