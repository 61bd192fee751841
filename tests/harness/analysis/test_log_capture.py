"""A test captures logs if it, or a fixture or helper that it uses, says so."""

import pytest

from doubleunder.analysis.log_capture import find

OTHER = "\ndef test_other(client): pass\n"


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("def test_a(caplog): pass", "test_a[x::y]"),
        ("@pytest.mark.usefixtures('caplog')\ndef test_a(): pass", "test_a"),
        ("class T(TestCase):\n  def test_a(self):\n    with self.assertLogs(): pass", "T::test_a"),
        (
            "class B:\n  def setUp(self): log.addHandler(h)\nclass T(B):\n  def test_a(self): pass",
            "T::test_a",
        ),
        ("def test_a():\n  with structlog.testing.capture_logs(): pass", "test_a"),
        ("@mock.patch('app.core.logger')\ndef test_a(spy): pass", "test_a"),
        ("def test_a(monkeypatch): monkeypatch.setattr(app.LOG, 'info', print)", "test_a"),
        ("def test_a(lines): pass", "test_a"),
        ("@fixture(name='said')\ndef _said(caplog): pass\ndef test_a(said): pass", "test_a"),
        ("from conftest import lines as said\ndef test_a(): said()", "test_a"),
        ("def test_a(): patch('app.audit_log')", "test_a"),
        ("def test_a(): patch('app.getLogger')", "test_a"),
        ("def test_a(): app.log.warning = mock.Mock()", "test_a"),
        ("def test_a(): Service(logger=MagicMock())", "test_a"),
    ],
)
def test_this_test_captures_logs_and_its_neighbour_does_not(code, test):
    fixtures = "def records(caplog): pass\ndef lines(records): pass\ndef client(): pass"
    found = find({"t/conftest.py": fixtures, "t/test_a.py": code + OTHER, "u/test_b.py": OTHER})
    assert found.includes(f"t/test_a.py::{test}")
    assert not found.includes("t/test_a.py::test_other")
    assert "t/test_a.py".startswith(found.places) and not "u/test_b.py".startswith(found.places)


def test_a_fixture_that_every_test_gets_counts_for_its_folder():
    found = find({"t/conftest.py": "@fixture(autouse=True)\ndef quiet(caplog): pass", "t/test_a.py": OTHER})
    assert found.includes("t/test_a.py::test_other") and not found.includes("u/test_b.py::test_other")


def test_a_file_that_cannot_be_parsed_counts_as_a_whole():
    assert find({"test_a.py": "def test_a[T](caplog: ?): pass"}).includes("test_a.py::test_b")
