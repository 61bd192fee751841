import pytest

from doubleunder.project import copy, documents
from tests.harness.cli.support import CART, EQUIVALENTS, mutated_files, settings_without_pytest

TABLE = "[tool.doubleunder]\n"
SOURCE = TABLE + 'source = ["shop"]\n'
SUBJECT = '[tool.doubleunder.subjects.a]\nsource = ["shop"]\n'


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TABLE + 'sources = ["shop"]', ".sources: unknown key. Did you mean `source`?"),
        (TABLE + "zzz = 1", ".zzz: unknown key\n"),
        (TABLE + 'source = "shop"', ".source: must be a list"),
        (TABLE + "source = [1]", ".source[1]: must be text"),
        (TABLE + "source = []", ".source: must not be empty"),
        (TABLE + 'source = ["shpo"]', ".source: shpo does not exist"),
        (TABLE + 'source = ["a\\u0000"]', ".source: a\\x00 does not exist"),
        (TABLE + f'source = ["{"a" * 300}"]', f".source: {'a' * 300} does not exist"),
        (TABLE + 'source = [".."]', ".source: .. is outside the project"),
        (TABLE + 'source = ["pyproject.toml"]', ".source: pyproject.toml is neither a folder nor a .py file"),
        ("[tool]\ndoubleunder = 1", ": must be a table"),
        (SOURCE + "timeout = 0", ".timeout: must be greater than or equal to 1"),
        (SOURCE + 'timeout = "9"', ".timeout: must be a number"),
        (SOURCE + "timeout = inf", ".timeout: must be a finite number"),
        (SOURCE + "suites = {}", ".suites: must not be empty"),
        (SOURCE + 'suites = ["tests"]', ".suites: must be a table"),
        (SOURCE + 'suites."" = []', ".suites: a suite's name must not be blank"),
        (SOURCE + 'suites.unit = "tests"', ".suites.unit: must be a list"),
        (SOURCE + 'suites.unit = ["tests/no.py::test"]', ".suites.unit: tests/no.py does not exist"),
        (SOURCE + 'suites.unit = ["ROOT/tests"]', ".suites.unit: ROOT/tests must be relative"),
        (SOURCE + 'ignore = ["sho*"]', ".ignore: it leaves out shop,"),
        (SOURCE + 'ignore = ["*.toml"]', ".ignore: it leaves out pyproject.toml,"),
        (SOURCE + 'ignore = ["mutants"]', ".ignore: it leaves out mutants/catalog/shop.toml,"),
        (SOURCE + 'ignore = ["**/equivalent.toml"]', ".ignore: it leaves out mutants/equivalent.toml,"),
        (SOURCE + SUBJECT, ": with `subjects`, put `source` and `suites` inside each subject"),
        ("[tool.doubleunder.subjects.a]", ".subjects.a.source: this key is required"),
        (SUBJECT + "suite.unit = []", ".subjects.a.suite: unknown key. Did you mean `suites`?"),
        (SUBJECT + "timeout = 9", ".subjects.a.timeout: unknown key\n"),
        (SUBJECT.replace(".a]", ".Readme]"), ".subjects.Readme: a subject's name takes"),
        (SUBJECT.replace(".a]", '."../a"]'), ".subjects.../a: a subject's name takes"),
        (SUBJECT + SUBJECT.replace(".a]", ".b]"), ".subjects.b.source: it overlaps the source of a"),
        (SUBJECT + SUBJECT.replace(".a]", ".A]"), ".subjects.A: its report would replace that of a"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_fault_names_the_file_and_the_key(shop, text, fault):
    shop.write({"pyproject.toml": text.replace("ROOT", str(shop.root)), EQUIVALENTS: ""})
    assert f"pyproject.toml: tool.doubleunder{fault}".replace("ROOT", str(shop.root)) in shop.refusal("run")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a = 1\na = 2\n", "is not valid TOML: Cannot overwrite a value (at line 2"),
        ("a = " + "[" * 5000, "is not valid TOML"),
        ("a = " + "9" * 5000, "is not valid TOML"),
        (SOURCE.encode("utf-16"), "is not UTF-8"),
        ("#" * (documents.MAX_FILE_BYTES + 1), "is over the limit of 5 MiB"),
    ],
    ids=["repeated key", "deep", "long number", "UTF-16", "large"],
)
def test_a_file_that_cannot_be_read(shop, content, words):
    assert f"pyproject.toml {words}" in shop.write({"pyproject.toml": content}).refusal("list")


def test_an_options_value_is_not_taken_for_a_path(shop):
    shop.write({"pyproject.toml": SOURCE + 'suites.unit = ["-k", "not slow", "--maxfail=1", "tests"]'})
    [suite] = settings_without_pytest(shop).subjects[0].suites
    assert suite.arguments == ("-k", "not slow", "--maxfail=1", "tests")


@pytest.mark.parametrize(
    ("name", "files", "mutated"),
    [
        (None, "shop/__init__.py tests/__init__.py docs/__init__.py setup.py helper.py", "shop/__init__.py"),
        (None, "src/shop/__init__.py tools/__init__.py", "src/shop/__init__.py"),
        (None, "cart.py test_cart.py conftest.py setup.py .hidden.py", "cart.py"),
        (None, "one/__init__.py two/__init__.py", "one/__init__.py two/__init__.py"),
        ("My-Shop", "my_shop/__init__.py tools/__init__.py", "my_shop/__init__.py"),
        ("shop", "shop.py tools/__init__.py", "shop.py"),
        ("shop", "shop/cart.py tools/__init__.py", "shop/cart.py"),
    ],
    ids=["flat", "src", "one module", "two packages", "named package", "named module", "namespace"],
)
def test_with_no_table_the_source_is_found(empty, name, files, mutated):
    empty.write(dict.fromkeys(files.split(), "ON = True\n"))
    if name:
        empty.write({"pyproject.toml": f'[project]\nname = "{name}"\n'})
    assert mutated_files(empty) == set(mutated.split())
    [subject] = settings_without_pytest(empty).subjects
    assert [(suite.name, suite.arguments) for suite in subject.suites] == [("tests", ())]


def test_with_nothing_to_find(empty):
    assert "tool.doubleunder.source: found no package" in empty.write({"tests/test_a.py": ""}).refusal("run")


@pytest.mark.parametrize(
    "glob", ["shop/old", "shop/old/", "./shop/old", "**/old", "*/a.py", "**/shop/old/*.py"]
)
def test_exclude(shop, glob):
    shop.write({"pyproject.toml": SOURCE + f'exclude = ["{glob}"]', "shop/old/a.py": CART})
    assert mutated_files(shop) == {"shop/__init__.py", "shop/cart.py"}


def test_tests_and_hidden_files_in_the_source_are_not_mutated(shop):
    names = ("test_a.py", "tests/a.py", "conftest.py", "._cart.py", ".ipynb_checkpoints/cart.py")
    shop.write({f"shop/{name}": CART for name in names})
    assert mutated_files(shop) == {"shop/__init__.py", "shop/cart.py"}
    shop.write({"pyproject.toml": TABLE + 'source = ["shop", "shop/test_a.py", "shop/.ipynb_checkpoints"]'})
    assert mutated_files(shop) == {
        "shop/__init__.py",
        "shop/cart.py",
        f"shop/{names[0]}",
        f"shop/{names[4]}",
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("x = 1\nprint 'a'\n", ":2 can't be parsed"),
        ("x = 1\nx = 2\nx = '\0'\n", " can't be parsed"),
        (b"x = 1\n\nx = '\xe9'\n", " can't be read as Python source"),
        ("# coding: nonsense\n", " can't be read as Python source"),
        ("# pragma: no mutate end\nx = 1\n", " can't be parsed for mutation"),
        ("#" * (documents.MAX_FILE_BYTES + 1), " is over the limit of 5 MiB"),
    ],
    ids=["syntax", "NUL", "Latin-1", "coding", "pragma", "large"],
)
def test_a_source_that_cannot_be_used_is_named(shop, content, words):
    assert f"shop/bad.py{words}" in shop.write({"shop/bad.py": content}).refusal("list")


def test_a_source_that_links_out_of_the_project_is_not_skipped_in_silence(shop, tmp_path):
    (tmp_path / "shared.py").write_text(CART)
    (shop.root / "shop/shared.py").symlink_to(tmp_path / "shared.py")
    assert "shop/shared.py links to a file outside the project" in shop.refusal("run")
    assert shop.write({"pyproject.toml": SOURCE + 'exclude = ["shop/shared.py"]'}).listed()


def test_a_project_too_large_to_copy(shop):
    with (shop.root / "huge.bin").open("wb") as sparse:
        sparse.truncate(copy.MAX_BYTES + 1)
    message = shop.refusal("run")
    assert "huge.bin" in message
    assert "tool.doubleunder.ignore" in message
    assert shop.write({"pyproject.toml": SOURCE + 'ignore = ["*.bin"]'}).listed()


def test_a_project_with_too_many_files(shop, monkeypatch):
    monkeypatch.setattr(copy, "MAX_FILES", 20)
    many = dict.fromkeys(map(str, range(20)), "")
    assert shop.write({f"env/{name}": "" for name in (*many, "pyvenv.cfg")}).listed()
    assert "too large to copy" in shop.write(many).refusal("run")
