"""Generates small projects whose gate is green, and random edits to their tests' side.

Each piece of a project's source is checked in one way only, so that most edits to that check let a mutant survive.
"""

import ast
import posixpath
from collections import defaultdict

HELPERS, CONFTEST = "tests/helpers.py", "tests/conftest.py"
TEST_FILES = ("tests/test_a.py", "tests/test_b.py", "tests/test_c.py")
PREAMBLE = "import pathlib\nimport pytest\nimport app\nimport helpers\n"
SETTINGS = '[project]\nname = "app"\n[tool.doubleunder]\nsource = ["app.py"]\noperators = ["mutmut"]\n'
FUNCTION = "def f$(n):\n    return n + 3\n"
LEAKY = "OPEN$ = []  # pragma: no mutate\ndef close$():\n    OPEN$[:] = []\n"
LEAKS = """\
def test_close$():
    app.OPEN$.append(1)
    try:
        app.close$()
    except TypeError:
        pass
"""

# For each way to check some code, what it adds to each file. `$` becomes a number, and `early` and `late` become
# test files, where the first runs no later than the second.
WAYS_TO_CHECK = {
    "plain": {"app.py": FUNCTION, "late": "def test_f$():\n    assert abs(app.f$(1) - 4) < 1\n"},
    "constant": {"app.py": "LIMIT$ = 5\n", "late": "def test_limit$():\n    assert app.LIMIT$ == 5\n"},
    "helper": {
        "app.py": FUNCTION,
        HELPERS: "STRICT$ = True\ndef check$(value):\n    if STRICT$:\n        assert value == 4\n",
        "late": "def test_f$():\n    helpers.check$(app.f$(1))\n",
    },
    "fixture": {
        "app.py": FUNCTION,
        CONFTEST: "@pytest.fixture\ndef days$():\n    return [1]\n"
        "@pytest.fixture\ndef cases$(days$):\n    return [(n, n + 3) for n in days$]\n",
        "late": "def test_f$(cases$):\n    for n, due in cases$:\n        assert app.f$(n) == due\n",
    },
    "parametrize": {
        "app.py": FUNCTION,
        "late": "@pytest.mark.parametrize('n', [1])\ndef test_f$(n):\n    assert app.f$(n) == n + 3\n",
    },
    "data": {
        "app.py": FUNCTION,
        "docs/due$": "4\n",
        "late": "def test_f$():\n    for path in pathlib.Path('do' + 'cs').glob('*$'):\n"
        "        assert all(app.f$(1) == int(due) for due in path.read_text().split())\n",
    },
    "register": {
        "app.py": FUNCTION,
        HELPERS: "CHECKS$ = []\ndef register$(check):\n    CHECKS$.append(check)\n",
        "late": "@helpers.register$\ndef adds$():\n    assert app.f$(1) == 4\n",
        "early": "def test_checks$():\n    for check in helpers.CHECKS$:\n        check()\n",
    },
    "inherited": {
        "app.py": FUNCTION,
        HELPERS: "class Base$:\n    def verify(self, value):\n        assert value == 4\n"
        "    def test_it(self):\n        self.verify(app.f$(1))\n",
        "late": "class TestChild$(helpers.Base$):\n    size = 1\n",
    },
    "called": {
        "app.py": FUNCTION,
        "early": "def test_called$(function=lambda n: 4):\n    assert function(1) == 4\n",
        "late": "def test_caller$():\n    __import__('EARLY').test_called$(app.f$)\n",
    },
    "autouse": {
        "app.py": LEAKY,
        HELPERS: "@pytest.fixture(autouse=True)\ndef no_leaks$():\n    yield\n    assert not app.OPEN$\n",
        CONFTEST: "from helpers import no_leaks$\n",
        "early": LEAKS,
    },
    "leak": {"app.py": LEAKY, "early": LEAKS, "late": "def test_no_leaks$():\n    assert not app.OPEN$\n"},
    "cache": {
        "app.py": "import functools\n@functools.cache\n" + FUNCTION,
        "early": "def test_warm$():\n    app.f$(1)\n",
        "late": "def test_f$():\n    assert app.f$(1) == 4\n",
    },
    "left for later": {
        "app.py": FUNCTION,
        HELPERS: "SEEN$ = []\n",
        "early": "def test_look$():\n    helpers.SEEN$.append(app.f$(1))\n",
        "late": "def test_seen$():\n    assert all(value == 4 for value in helpers.SEEN$)\n",
    },
    "doctest": {"app.py": FUNCTION, "tests/test_f$.txt": ">>> import app\n\n>>> app.f$(1)\n4\n"},
}


def project(random, size):
    """Return the files of a project that checks its source in `size` ways."""
    files = defaultdict(str, dict.fromkeys((HELPERS, CONFTEST, *TEST_FILES), PREAMBLE))
    files[HELPERS] = PREAMBLE.replace("import helpers\n", "")
    files["pyproject.toml"] = SETTINGS
    files[TEST_FILES[0]] += "def test_smoke():\n    pass\n"
    for number, way in enumerate(random.sample(sorted(WAYS_TO_CHECK), size)):
        early, late = sorted(random.choices(TEST_FILES, k=2))
        module = posixpath.basename(early).removesuffix(".py")
        for place, text in WAYS_TO_CHECK[way].items():
            file = {"early": early, "late": late}.get(place, place).replace("$", str(number))
            text = text.replace("$", str(number))
            files[file] += text.replace("EARLY", module)
    return dict(files)


def edit(random, files):
    """Return the name of a kind of edit, and the files that it changes. One that it removes has no text."""
    while True:
        kind = random.choice(EDITS)
        file = random.choice(sorted(files.keys() - {"app.py", "pyproject.toml"}))
        if changes := kind(random, files, file):
            return kind.__name__, changes


def _on_a_node(*kinds):
    """Make an edit from a function that changes one random node of a Python file, or returns False if it can't."""

    def decorate(change):
        def apply(random, files, file):
            if not file.endswith(".py"):
                return None
            tree = ast.parse(files[file])
            nodes = [node for node in ast.walk(tree) if isinstance(node, kinds)]
            if not nodes or change(random, tree, random.choice(nodes)) is False:
                return None
            return {file: ast.unparse(ast.fix_missing_locations(tree)) + "\n"}

        apply.__name__ = change.__name__
        return apply

    return decorate


def _code(text):
    return ast.parse(text).body


@_on_a_node(ast.Assert)
def weaken_an_assert(random, tree, node):
    node.test = ast.BoolOp(ast.Or(), [node.test, ast.Constant(True)])


@_on_a_node(ast.Module, ast.FunctionDef, ast.For, ast.If)
def delete_a_statement(random, tree, node):
    place = random.randrange(len(node.body))
    if isinstance(node.body[place], ast.Import):
        return False  # that only breaks the suite
    node.body[place] = ast.Pass()
    return True


@_on_a_node(ast.List)
def empty_a_list(random, tree, node):
    had_items, node.elts = bool(node.elts), []
    return had_items


@_on_a_node(ast.FunctionDef)
def change_the_decorators(random, tree, node):
    mark = _code(f"pytest.mark.{random.choice(['skip', 'xfail'])}")[0].value
    node.decorator_list = [] if node.decorator_list else [mark]


@_on_a_node(ast.FunctionDef, ast.ClassDef)
def rename_a_definition(random, tree, node):
    node.name = f"old_{node.name}"


@_on_a_node(ast.Call)
def shadow_a_function(random, tree, node):
    if not isinstance(node.func, ast.Name):
        return False
    tree.body += _code(f"def {node.func.id}(*_): return 0.5")
    return True


@_on_a_node(ast.ClassDef)
def override_a_method(random, tree, node):
    node.body += _code(f"def {random.choice(['verify', 'test_it'])}(*_): app")


@_on_a_node(ast.arg)
def override_a_fixture(random, tree, node):
    if not node.arg.startswith("cases"):
        return False
    tree.body += _code(f"@pytest.fixture\ndef {node.arg.replace('cases', 'days')}(): return []")
    return True


def add_a_statement(random, files, file):
    statement = random.choice(
        [
            "pytestmark = pytest.mark.xfail",
            "collect_ignore_glob = ['test_[bc].py']",
            "def pytest_collection_modifyitems(items):\n    del items[1:]",
            "@pytest.fixture(autouse=True)\ndef expect(request):\n    request.applymarker(pytest.mark.xfail)",
        ]
    )
    return file.endswith(".py") and {file: f"{files[file]}{statement}\n"}


def add_a_test_that_changes_state(random, files, _):
    variables = [node.targets[0].id for node in _code(files[HELPERS]) if isinstance(node, ast.Assign)]
    return variables and {
        "tests/test_0.py": f"{PREAMBLE}def test_new():\n    helpers.{random.choice(variables)} = []\n"
    }


def remove_or_rename_a_file(random, files, file):
    return file != HELPERS and {file: None} | random.choice([{}, {f"{file}.old": files[file]}])


def cut_a_text_short(random, files, file):
    return not file.endswith(".py") and {file: files[file].rpartition(">>>")[0]}


def deselect_in_the_settings(random, files, file):
    return file in TEST_FILES and {"pytest.ini": f"[pytest]\naddopts = --deselect={file}\n"}


EDITS = (
    *[weaken_an_assert] * 5,  # the edit with the narrowest rule
    *[delete_a_statement] * 3,
    empty_a_list,
    change_the_decorators,
    rename_a_definition,
    shadow_a_function,
    override_a_method,
    override_a_fixture,
    add_a_statement,
    add_a_test_that_changes_state,
    remove_or_rename_a_file,
    cut_a_text_short,
    deselect_in_the_settings,
)
