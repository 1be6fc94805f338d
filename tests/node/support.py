"""Finds the runtimes and packages that tests/node/package.json installs."""

import os

import pytest

from tests.support import REPOSITORY, require

NODE = REPOSITORY / "tests/node"


def installed(pattern):
    """Return the shortest path in tests/node that matches, or skip if nothing is installed."""
    paths = sorted(NODE.glob(pattern), key=lambda path: len(str(path)))
    if not (paths and (NODE / "node_modules").exists()) and not os.environ.get("CI"):
        pytest.skip("the npm packages in tests/node are not installed")
    return paths[0]


def runtime(name):
    """Return the path of Node or Bun. Bun's launcher needs an install script, so it is skipped."""
    return require("node") if name == "node" else installed("node_modules/@oven/bun-*/bin/bun")
