"""An installed copy does the main job, away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, python, require

MAIN_JOB = """
import asyncio, os, sys, textmcp
from mcp import Client, StdioServerParameters

assert textmcp.__file__.startswith(os.getcwd()), textmcp.__file__
open("shop.py", "w").write("from textual.app import App; App().run()")

async def main():
    args = ["serve", "--journal", "a.db", "--", sys.executable, "shop.py"]
    env = {"PYTHONPATH": os.environ["PYTHONPATH"]}
    server = StdioServerParameters(command="site/bin/textmcp", args=args, env=env)
    async with Client(server) as client:
        print((await client.call_tool("inspect_tree", {})).content[0].text)

asyncio.run(main())
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy(tmp_path, source):
    def run(*command):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    if source == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (REPOSITORY / ".git").exists() and require("git"):
        package = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    offline = [
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--no-build-isolation",
        "--target",
        "site",
    ]
    run(sys.executable, "-m", "pip", "install", *offline, package)

    assert (tmp_path / "site/textmcp/py.typed").exists()
    assert "ctrl+q Quit" in run(*python(MAIN_JOB))  # as only the bridge would report it
    assert "same" in run("site/bin/textmcp", "replay", "a.db", "--live", "--yes")
    run("site/bin/textmcp", "export", "a.db", "-o", "a.html")
    assert "inspect_tree" in (tmp_path / "a.html").read_text()
