"""The first release, as a baseline. It comes from the repository's history."""

import subprocess
from pathlib import Path

from tools.bench.programs import REPOSITORY

COMMIT = "8e3873e"


def release_variables(folder: Path) -> dict[str, str]:
    """With these in its environment, the `textmcp` command runs the release's code."""
    source = folder / "release"
    source.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", COMMIT, "textmcp"], cwd=REPOSITORY)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    return {"PYTHONPATH": str(source)}
