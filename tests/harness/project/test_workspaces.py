"""Several packages under one root, with no configuration."""

import pytest

from tests.harness.cli.support import FEE, Project, entry, settings_without_pytest

UV = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]\n'
# Only the tests of billing check what fees computes.
MEMBERS = {
    "packages/fees/pyproject.toml": '[project]\nname = "fees"\n',
    "packages/fees/src/fees/__init__.py": FEE,
    "packages/fees/tests/test_it.py": "import fees\n\ndef test_it():\n    fees.fee(9)\n",
    "packages/billing/pyproject.toml": '[project]\nname = "billing"\ndependencies = ["fees"]\n',
    "packages/billing/src/billing/__init__.py": "from fees import fee\n\ndef bill():\n    return fee(4) + 1\n",
    "packages/billing/tests/test_it.py": "import billing\n\ndef test_it():\n    assert billing.bill() == 9\n",
}
WORKSPACE = MEMBERS | {
    "pyproject.toml": UV,
    "packages/fees/pytest.ini": "[pytest]\npythonpath = src\n",
    "packages/billing/pytest.ini": "[pytest]\npythonpath = src ../fees/src\n",
    "mutants/catalog/all.toml": entry(
        "triple", file="packages/fees/src/fees/__init__.py", find="* 2", replace="* 3"
    )
    + entry("dearer", file="packages/billing/src/billing/__init__.py", find="+ 1", replace="+ 2"),
}


def outline(project):
    return {
        subject.name: (subject.source, {suite.name: suite.arguments for suite in subject.suites})
        for subject in settings_without_pytest(project).subjects
    }


@pytest.mark.parametrize(
    "root", [{"pyproject.toml": UV, "packages/old/pyproject.toml": "", "packages/old/old.py": FEE}, {}]
)
def test_a_member_is_a_subject_that_meets_its_own_tests_and_its_users(empty, root):
    assert outline(empty.write(MEMBERS | root)) == {
        "billing": (("packages/billing/src",), {"tests": ("packages/billing",)}),
        "fees": (("packages/fees/src",), {"tests": ("packages/fees",), "billing": ("packages/billing",)}),
    }


def test_the_roots_own_package_and_tests_count_too(empty):
    own = {
        "pyproject.toml": f'[project]\nname = "hub"\n{UV}',
        "hub/__init__.py": FEE,
        "tests/test_hub.py": "",
    }
    found = outline(empty.write(MEMBERS | own))
    assert found["hub"] == (("hub",), {"tests": ("tests",)})
    assert found["billing"][1] == {"tests": ("packages/billing",), "workspace": ("tests",)}


def test_a_member_in_which_no_package_is_found_is_named(empty):
    empty.write(WORKSPACE | {"packages/odd/pyproject.toml": "", "packages/odd/lib/deep/rate.py": FEE})
    assert any(
        "no package in the member packages/odd" in note for note in settings_without_pytest(empty).notes
    )


@pytest.mark.long
def test_shards_from_the_root_merge_and_one_members_tests_catch_anothers_mutant(empty):
    empty.write(WORKSPACE)
    for part in "12":
        empty.expect(0, "run", "--only", "catalog", "--shard", f"{part}/2", "--out", part)
    empty.expect(0, "merge", "1", "2")
    cells = {
        (mutant["name"], suite): cell["result"]
        for mutant in empty.results()["mutants"]
        for suite, cell in mutant["suites"].items()
    }
    assert cells == {
        ("dearer", "tests"): "caught",
        ("triple", "tests"): "missed",
        ("triple", "billing"): "caught",
    }


@pytest.mark.long
def test_a_member_runs_from_inside_with_its_sibling_installed(empty):
    empty.write(WORKSPACE | {"packages/billing/pytest.ini": "[pytest]\npythonpath = src\n"}).git("init")
    catalog = entry(file="src/billing/__init__.py", find="+ 1", replace="+ 2")
    billing = Project(empty.root / "packages/billing").write({"mutants/catalog/all.toml": catalog})
    assert billing.verdict(PYTHONPATH=str(empty.root / "packages/fees/src")) == "caught"
    assert [subject["name"] for subject in billing.results()["subjects"]] == ["billing"]
