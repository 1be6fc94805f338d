import pytest


@pytest.fixture
def path(tmp_path):
    """Return the path at which a test's session writes its journal."""
    return tmp_path / "journal.db"
