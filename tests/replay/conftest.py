import json

import pytest

from tests.support import app
from textmcp.replay import live, update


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


@pytest.fixture
def write(tmp_path):
    """Write recordings/NAME.steps, in a project whose app is the shop unless `command` is given."""

    def keep(text, command=None, name="shop"):
        config = f"command = {json.dumps(command or app('shop'))}\ncols = 50\nrows = 10\n"
        (tmp_path / "textmcp.toml").write_text(config)
        (path := tmp_path / f"recordings/{name}.steps").parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return keep


@pytest.fixture
def impatient(monkeypatch):
    """For runs that are to fail, each of which would wait out the whole margin."""
    monkeypatch.setattr(live, "MARGIN", 0.3)
    monkeypatch.setattr(update, "HANG", 0.3)
