"""A project that comes with mutmut's settings, its leftovers and its .gitignore."""

import pytest

from tests.harness.cli.support import EQUIVALENT, FEE, REASON, mutated_files, settings_without_pytest

FILES = dict.fromkeys(("lib/fee.py", "lib/legacy.py", "other/__init__.py"), FEE)
SETTINGS = {
    "pyproject.toml": '[tool.mutmut]\nsource_paths = ["lib/"]\ndo_not_mutate = ["*/legacy.py"]\ndebug = true\n',
    "setup.cfg": "[mutmut]\npaths_to_mutate = lib/\ndo_not_mutate =\n    */legacy.py\n    */gone.py\ndebug = 1\n",
}


@pytest.mark.parametrize("file", SETTINGS)
def test_its_paths_are_taken_and_the_rest_is_said_to_be_ignored(empty, file):
    assert mutated_files(empty.write(FILES | {file: SETTINGS[file]})) == {"lib/fee.py"}
    [note] = settings_without_pytest(empty).notes
    assert f"in {file}, took " in note
    assert "do_not_mutate (*/legacy.py" in note
    assert note.endswith("and ignored debug.")


@pytest.mark.parametrize(
    ("setting", "left_out"),
    [
        ("paths_to_exclude = migrations,legacy.py", "legacy.py deep/legacy.py deep/migrations/first.py"),
        ("paths_to_exclude = migrations/", "deep/migrations/first.py"),
        ("paths_to_exclude = old_*.py", "deep/old_[1].py"),
        ("paths_to_exclude = first.py\ndo_not_mutate = lib/legacy.py", "legacy.py deep/migrations/first.py"),
        ("paths_to_exclude = lib/deep/legacy.py", "deep/legacy.py"),
        ("do_not_mutate = legacy.py", ""),
    ],
)
def test_paths_to_exclude_are_names_at_any_depth(empty, setting, left_out):
    names = ("legacy.py", "deep/legacy.py", "deep/migrations/first.py", "deep/old_[1].py", "old_data/fee.py")
    files = {f"lib/{name}": FEE for name in names}
    empty.write(files | {"setup.cfg": f"[mutmut]\npaths_to_mutate = lib\n{setting}\n"})
    assert files.keys() - mutated_files(empty) == {f"lib/{name}" for name in left_out.split()}


def test_our_own_source_comes_first(empty):
    ours = SETTINGS["pyproject.toml"] + '[tool.doubleunder]\nsource = ["other"]\n'
    assert mutated_files(empty.write(FILES | {"pyproject.toml": ours})) == {"other/__init__.py"}


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("pyproject.toml", "[tool.mutmut]\nsource_paths = 3\n", "tool.mutmut.source_paths: must be a list"),
        (
            "setup.cfg",
            "[mutmut]\nsource_paths = gone\n",
            "setup.cfg: mutmut.source_paths: gone does not exist",
        ),
        ("setup.cfg", "[mutmut]\n[mutmut]\n", "setup.cfg can't be read"),
    ],
)
def test_bad_settings(empty, file, text, words):
    assert words in empty.write(FILES | {file: text}).refusal("list")


@pytest.mark.long
def test_its_scratch_copy_is_not_collected_and_our_catalogue_is_still_read(shop):
    scratch = {"mutants/tests/test_cart.py": "raise ImportError\n", "mutants/shop/cart.py.meta": "{}"}
    ran = shop.write(scratch).expect(0, "run", shop.id_of("always free"))
    assert "1 test passed" in ran.out


@pytest.mark.long
def test_a_record_that_git_ignores_gets_a_warning(shop):
    accept = "accept", shop.commit().id_of(EQUIVALENT), "--reason", REASON
    assert shop.expect(0, *accept).err == ""
    shop.write({".gitignore": "mutants/\n"})
    assert "git ignores mutants/equivalent.toml" in shop.expect(0, *accept).err
