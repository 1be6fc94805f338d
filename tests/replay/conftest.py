import pytest

from tests.support import app


@pytest.fixture
def record(launch, tmp_path):
    """Keep a session of the shop as recordings/NAME.db."""

    def keep(*presses, flags=(), name="shop", **options):
        path = tmp_path / f"recordings/{name}.db"
        with launch(app("shop", *flags), journal=path, cols=50, rows=10, **options) as session:
            for keys in presses:
                keys(session) if callable(keys) else session.press(keys)
        return path

    return keep
