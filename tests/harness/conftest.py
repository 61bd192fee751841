import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, which lies outside the project and every copy of it."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder
