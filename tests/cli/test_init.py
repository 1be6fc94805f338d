import json
import sys
import tomllib

import pytest

from tests.support import app, python, textmcp
from textmcp.project.manifests import find_app

SCRIPTS = '[project]\nname = "my_shop"\n[project.scripts]\nother = "a:b"\nmy-shop = "shop.cli:main"'
CRATE = '[package]\nname = "shop"'
SHOP = "import sys, shop.cli; sys.exit(shop.cli.main())"


def furnish(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text if isinstance(text, str) else json.dumps(text))


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": SCRIPTS, ".venv/bin/my-shop": ""}, "{root}/.venv/bin/my-shop"),
        ({"pyproject.toml": SCRIPTS, "shop/cli.py": ""}, f"{{bin}}/python -c {SHOP}"),
        ({"pyproject.toml": '\ufeff[tool.poetry.scripts]\nshop = "shop:main"'}, "shop"),
        ({"pyproject.toml": "", "src/shop/__main__.py": ""}, "{bin}/python -m shop"),
        ({"pyproject.toml": "", "package.json": {"main": "a.js"}, "a.js": ""}, "node {root}/a.js"),
        ({"package.json": {"bin": "./a.ts"}, "a.ts": "#!/usr/bin/env bun"}, "bun {root}/a.ts"),
        (
            {"package.json": {"bin": {"shop": "dist/unbuilt.js"}, "scripts": {"start": "tsx ."}}},
            "npm run --silent start",
        ),
        ({"Cargo.toml": CRATE, "src/main.rs": ""}, "cargo run --quiet"),
        (
            {"Cargo.toml": CRATE, "src/main.rs": "", "src/bin/a.rs": ""},
            "cargo run --quiet --bin shop",
        ),
        (
            {"Cargo.toml": 'workspace.members = ["*"]', "a/Cargo.toml": CRATE, "a/src/main.rs": ""},
            "cargo run --quiet --package shop",
        ),
        ({"Cargo.toml": CRATE, "src/lib.rs": ""}, None),
        ({"go.mod": "module x.org/shop", "main.go": "// Shop.\npackage main"}, "go run ."),
        (
            {"go.mod": "module x.org/shop/v2"}
            | {f"cmd/{name}/main.go": "package main" for name in ("gen", "shop")},
            "go run ./cmd/shop",
        ),
    ],
)
def test_the_command_is_found(tmp_path, files, command):
    furnish(tmp_path, files)
    program = find_app(tmp_path)
    assert (program and " ".join(program.command)) == command


def test_a_project_gets_a_test_of_its_first_screen_once(tmp_path):
    source = "def main():\n    input('Shop is open')"
    furnish(tmp_path, {"pyproject.toml": SCRIPTS, "src/shop/cli.py": source})
    assert textmcp("init", tmp_path).returncode == 0
    written = {path: path.read_text() for path in tmp_path.glob("**/*.steps")}
    assert "\n| Shop is open\n" in written[tmp_path / "recordings/start.steps"]
    config = (tmp_path / "textmcp.toml").read_text()
    assert str(tmp_path) not in config and sys.executable not in config
    assert tomllib.loads(config)["fresh_home"] is True
    again = textmcp("init", "--", *app("menu"), cwd=tmp_path)
    assert (again.returncode, "Nothing was written" in again.stderr) == (2, True)
    assert {path: path.read_text() for path in written} == written
    assert tomllib.loads((tmp_path / "textmcp.toml").read_text()) == tomllib.loads(config)


def test_a_screen_that_would_differ_tomorrow_is_awaited_by_its_words(tmp_path):
    command = python("import time; input(time.strftime('%a %d %b %Y  Daily orders'))")
    assert textmcp("init", "--", *command, cwd=tmp_path).returncode == 0
    assert (tmp_path / "recordings/start.steps").read_text().endswith('wait_for "Daily orders"\n')


def test_nothing_is_left_if_the_app_does_not_start(tmp_path):
    result = textmcp("init", "--", *python("raise KeyError('no shop')"), cwd=tmp_path)
    assert (result.returncode, "KeyError: 'no shop'" in result.stderr) == (125, True)
    assert list(tmp_path.iterdir()) == []


def test_textmcp_installed_as_a_tool_lends_the_app_no_python(tmp_path, monkeypatch):
    for name in ("tool/uv-receipt.toml", "pyproject.toml", "shop/__main__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setattr("textmcp.project.manifests.OWN_BIN", tmp_path / "tool/bin")
    assert find_app(tmp_path).command == ["python3", "-m", "shop"]
