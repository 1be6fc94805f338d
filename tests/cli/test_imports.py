"""A command that only reads journals does not pay for loading what runs an app."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("words", ["show a.db --step 1", "diff a.db b.db"])
def test_reading_loads_no_session(launch, tmp_path, words):
    for name in "ab":
        with launch(["cat"], journal=tmp_path / f"{name}.db") as session:
            session.paste("pear")
    command = [sys.executable, "-X", "importtime", "-m", "textmcp", *words.split()]

    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout
    loaded = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "textmcp.journal.reader" in loaded
    assert not loaded & {"textmcp.session", "mcp"}
