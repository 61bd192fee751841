"""Drafts a project from a seed, out of the pieces in pieces.toml. `expectations` then fills in its CHECK lines.

Its tests share state in many ways, unless it is to declare `independent-tests`. Then none depends on another.
"""

import random
import re
import textwrap
import tomllib
from pathlib import Path

PIECES = tomllib.loads(Path(__file__).with_name("pieces.toml").read_text("utf-8"))
LIBRARIES = re.compile(
    r"(?<![\w.])(contextlib|contextvars|dataclasses|decimal|enum|functools|importlib|inspect|logging|operator"
    r"|os|pathlib|pytest|random|sys|threading|types|unittest|warnings)\."
)
FIXTURES = re.compile(r"(?<![\w.'])(capsys|monkeypatch|recwarn|tmp_path|tmp_path_factory)\b")
REFERENCE = re.compile(r"@@|(?<=\S)@\w+|(?<=\S )@\w+|\A@\w+")  # an @ that starts a later line is a decorator
UNNEEDED_PLUGINS = [
    "pastebin",
    "junitxml",
    "stepwise",
    "setuponly",
    "setupplan",
    "faulthandler",
    "legacypath",
]
LAZY = "late"  # the module that nothing imports until it is used


class File:
    """A Python file, or a doctest, with the imports that its text turns out to need."""

    def __init__(self, module=None):
        self.module, self.imports, self.parts = module, [], []

    def needs(self, statement):
        if statement not in self.imports:
            self.imports.append(statement)

    def text(self):
        body = "\n".join(self.parts)
        libraries = [f"import {name}" for name in sorted(set(LIBRARIES.findall(body)))]
        return "\n".join([*libraries, *self.imports, body, ""])


class Draft:
    def __init__(self, seed, pieces, independent):
        self.random, self.independent = random.Random(seed), independent
        kinds = sorted(name for name, piece in PIECES.items() if piece.get("independent") or not independent)
        pieces = min(pieces, len(kinds))
        self.offers, self.probes = [], []  # of (module, template)
        self.package, self.conftest = File(), File()
        self.options = []
        self.fixtures = set()
        self.conftest.parts.append(f"random.seed({self.random.randrange(100)})")
        names = ["alpha", "beta"][: self.random.randint(1, 2)] + [LAZY] * self.chance(0.4)
        self.modules = {name: File(name) for name in names}
        homes = sorted(self.random.choices(names, k=pieces))
        for module, name in zip(homes, self.random.sample(kinds, pieces), strict=True):
            self.add_piece(module, PIECES[name])

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def add_piece(self, module, piece):
        file = self.modules[module]
        file.parts.append(self.fill(piece["source"], file))
        if "fixtures" in piece:
            self.conftest.parts.append(self.expand(module, "\n" + piece["fixtures"], self.conftest))
            self.fixtures.update(re.findall(r"def (\w+)", piece["fixtures"]))
        self.offers += [(module, offer) for offer in piece.get("offers", [])]
        # A patched value could end up in a cache, or in a module that is imported meanwhile.
        probes = [probe for probe in piece["probes"] if not (self.independent and "monkeypatch" in probe)]
        self.probes.append([(module, probe) for probe in probes])

    # Expressions

    def fill(self, template, file):
        def hole(match):
            if "|" in match[1]:
                return self.pick(*match[1].split("|")).strip()
            kind, *names = match[1].split()
            return {"int": self.literal, "number": self.number, "test": self.condition}[kind](names, file)

        return re.sub(r"\{\{(.*?)\}\}", hole, template)

    def literal(self, *_):
        """Few and small, so that ties are common."""
        return str(self.pick(0, 1, 1, 2, 2, 3, 4))

    def operand(self, names, file):
        if self.offers and self.chance(0.25):
            return self.offer(file)
        return self.pick(*names) if self.chance(0.5) else self.literal()

    def number(self, names, file):
        left = self.pick(*names)
        if self.chance(0.2):
            return f"{left} {self.pick('//', '%')} {self.pick(1, 2, 3)}"
        if self.chance(0.15):
            return f"{self.pick('min', 'max')}({left}, {self.operand(names, file)})"
        return f"{left} {self.pick('+', '-', '*')} {self.operand(names, file)}"

    def condition(self, names, file):
        text = (
            f"{self.pick(*names)} {self.pick('<', '<=', '>', '>=', '==', '!=')} {self.operand(names, file)}"
        )
        if self.chance(0.25):
            return f"({text} {self.pick('and', 'or')} {self.pick('', 'not ')}{self.pick(*names)})"
        return text

    def offer(self, file):
        return self.expand(*self.pick(*self.offers), file) if self.offers else self.literal()

    def expand(self, module, template, file):
        def reach(match):
            return self.module(module, file) if match[0] == "@@" else self.name(module, match[0][1:], file)

        return REFERENCE.sub(reach, self.fill(template, file))

    def module(self, module, file):
        if module == LAZY or self.chance(0.1):
            return f"importlib.import_module('pkg.{module}')"
        file.needs(f"from pkg import {module}")
        return module

    def name(self, module, name, file):
        """One of the ways in which `file` can read a name of `module`."""
        if file.module == module:
            return name
        way = self.pick("attribute", "attribute", "from", "star", "package", "indirect")
        if module != LAZY and way in ("from", "star"):
            file.needs(f"from pkg.{module} import {name if way == 'from' else '*'}")
            return name
        if module != LAZY and way == "package" and not file.module:
            self.package.needs(f"from .{module} import {name}")
            file.needs("import pkg")
            return f"pkg.{name}"
        owner = self.module(module, file)
        if way == "indirect" and not file.module:
            return self.pick(
                f"vars({owner})['{name}']",
                f"getattr({owner}, '{name}')",
                f"{owner}.__dict__.get('{name}')",
                f"operator.attrgetter('{name}')({owner})",
            )
        return f"{owner}.{name}"

    # Tests

    def wanted_fixtures(self, text):
        return sorted({*FIXTURES.findall(text), *(self.fixtures & set(re.findall(r"\w+", text)))})

    def checks(self, file, *, fixtures=True):
        """A few lines, mostly about one piece."""
        lines, probes = [], self.pick(*self.probes)
        for _ in range(self.random.randint(2, 4)):
            if self.chance(0.3):
                probes = self.pick(*self.probes)
            module, probe = self.pick(*probes)
            if not self.independent and self.chance(0.015):
                probe = "importlib.reload(@@).__name__"
            elif not self.independent and self.chance(0.005):
                probe = "sys.modules.pop(@@.__name__).__name__"
            if fixtures or not self.wanted_fixtures(probe):
                lines.append(f"CHECK ({self.expand(module, probe, file)})")
        return "\n".join(lines or ["pass"])

    def function(self, name, body, *parameters):
        signature = ", ".join([*parameters, *self.wanted_fixtures(body)])
        return f"def {name}({signature}):\n{indent(body)}\n"

    def test(self, name, file):
        shape = self.pick(*["plain"] * 8, "class", "values", "count", "skip", "early", "fixture", "unittest")
        if shape == "unittest":
            self.options.append("unittest")
            setup = self.function("setUpClass", self.checks(file, fixtures=False), "cls")
            method = self.function("test_it", self.checks(file, fixtures=False), "self")
            return f"class Case_{name}(unittest.TestCase):\n    @classmethod\n{indent(setup + method)}"
        body = self.checks(file)
        if shape == "class":
            methods = self.function("test_a", body, "self") + self.function(
                "test_b", self.checks(file), "self"
            )
            return f"class Test_{name}:\n{indent(methods)}"
        if shape in ("values", "count"):
            offer = self.offer(file)
            values = f"[{offer}, {self.offer(file)}]" if shape == "values" else f"range({offer} % 3)"
            test = self.function(name, f"CHECK value\n{body}", "value")
            return f"@pytest.mark.parametrize('value', {values})\n{test}"
        if shape == "skip":
            return f"@pytest.mark.skipif({self.offer(file)} > 2, reason='')\n{self.function(name, body)}"
        if shape == "early":
            return f"EARLY_{name} = {self.offer(file)}\n" + self.function(name, f"CHECK EARLY_{name}\n{body}")
        if shape == "fixture":
            return self.wide_fixture(f"around_{name}", file) + self.function(name, body, f"around_{name}")
        return self.function(name, body)

    def wide_fixture(self, name, file):
        body = self.checks(file, fixtures=False)
        if self.chance(0.6):
            body += "\nyield\n" + self.checks(file, fixtures=False)
        scope = self.pick("function", "module", "session")
        return f"@pytest.fixture(scope='{scope}', autouse={self.chance(0.3)})\n{self.function(name, body)}"

    def doctest(self, module=None):
        file = File(module)
        file.parts.append(self.checks(file, fixtures=False))
        return textwrap.indent(file.text(), ">>> ")

    # The whole

    def files(self):
        files = {}
        for letter in "abc"[: self.random.randint(2, 3)]:
            file = File()
            for number in range(self.random.randint(3, 6)):
                file.parts.append(self.test(f"test_{letter}{number}", file))
            files[f"tests/test_{letter}.py"] = file.text()
        if self.independent and self.chance(
            0.3
        ):  # only a slow session is worth rearranging for a static mutant
            files["tests/test_slow.py"] = "import time\n\ndef test_slow():\n    time.sleep(0.6)\n"
        if self.chance(0.25):
            self.conftest.parts.append(self.wide_fixture("everywhere", self.conftest))
        if self.chance(0.15):
            self.conftest.parts.append(f"AT_START = {self.offer(self.conftest)}")
        if self.chance(0.12):
            self.options.append("doctest")
            files["tests/test_b.txt"] = self.doctest()
        in_docstrings = self.chance(0.12)
        self.options += ["doctest"] * in_docstrings
        for name, file in self.modules.items():
            docstring = f'"""\n{self.doctest(name)}"""\n' if in_docstrings else ""
            files[f"pkg/{name}.py"] = docstring + file.text()
        files[self.pick("conftest.py", "tests/conftest.py")] = self.conftest.text()
        files["pkg/__init__.py"] = self.package.text()
        files["pyproject.toml"] = self.settings(in_docstrings)
        return files

    def settings(self, in_docstrings):
        unneeded = list(UNNEEDED_PLUGINS)
        if not self.options:
            unneeded += ["doctest", "unittest", "debugging"]
        if self.chance(0.8):
            unneeded += ["logging", "unraisableexception", "threadexception"]
        options = ["--tb=native", *(f"-pno:{name}" for name in unneeded)]
        options += ["--assert=plain"] * self.chance(0.85) + ["--doctest-modules"] * in_docstrings
        paths = self.pick(["pkg", "tests"], ["tests", "pkg"]) if in_docstrings else ["tests"]
        return (
            f'[tool.doubleunder]\nsource = ["pkg"]\nindependent-tests = {str(self.independent).lower()}\n\n'
            f'[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = {paths}\naddopts = {options}\n'
        )


def indent(text):
    return textwrap.indent(text, "    ")


def draft(seed, pieces, independent):
    """Return the files of a project with that many pieces, by name."""
    return Draft(seed, pieces, independent).files()
