import pytest

pytest.register_assert_rewrite("tests.cli.running")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """The current folder is a new one, and the terminal's settings are the defaults."""
    monkeypatch.chdir(tmp_path)
    for name in ("COLUMNS", "NO_COLOR", "FORCE_COLOR", "ENGINE_DEBUG", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path
