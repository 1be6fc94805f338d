import pytest

from tests.export.journals import shop


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop(tmp_path / "shop.db")
    return tmp_path
