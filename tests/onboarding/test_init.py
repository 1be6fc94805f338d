import shutil
import sys
import tomllib

import pytest
from click.testing import CliRunner

from tests.support import app, furnish, python, textmcp
from textmcp.cli import textmcp as commands
from textmcp.onboarding.manifests import find_app

SCRIPTS = '[project]\nname = "my_shop"\n[project.scripts]\nother = "a:b"\nmy-shop = "shop.cli:main"'
CRATE = '[package]\nname = "shop"'
CARGO_SHOP = (
    "cargo build --quiet --package shop --bin shop --target-dir target && {root}/target/debug/shop"
)
SHOP = "import sys, shop.cli; sys.exit(shop.cli.main())"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": SCRIPTS, ".venv/bin/my-shop": ""}, "{root}/.venv/bin/my-shop"),
        ({"pyproject.toml": SCRIPTS, "shop/cli.py": ""}, f"{{bin}}/python -c {SHOP}"),
        ({"pyproject.toml": '\ufeff[tool.poetry.scripts]\nshop = "shop:main"'}, "shop"),
        (
            {"pyproject.toml": SCRIPTS, "env/pyvenv.cfg": "", "env/bin/my-shop": ""},
            "{root}/env/bin/my-shop",
        ),
        (
            {"pyproject.toml": SCRIPTS, "../uv.lock": "", "../.venv/bin/my-shop": ""},
            "{root}/../.venv/bin/my-shop",
        ),
        ({"pyproject.toml": SCRIPTS, "poetry.lock": "", "shop/cli.py": ""}, "poetry run my-shop"),
        (
            {"pyproject.toml": "", "main.py": "", ".venv/bin/python": ""},
            "{root}/.venv/bin/python {root}/main.py",
        ),
        ({"pyproject.toml": "", "src/shop/__main__.py": ""}, "{bin}/python -m shop"),
        ({"pyproject.toml": "", "package.json": {"main": "a.js"}, "a.js": ""}, "node {root}/a.js"),
        ({"package.json": {"bin": "./a.ts"}, "a.ts": "#!/usr/bin/env bun"}, "bun {root}/a.ts"),
        (
            {"package.json": {"bin": {"shop": "dist/unbuilt.js"}, "scripts": {"start": "tsx ."}}},
            "npm run --silent --no-update-notifier start",
        ),
        (
            {"package.json": {"bin": "dist/unbuilt.js", "scripts": {"dev": "tsc --watch"}}},
            "node {root}/dist/unbuilt.js",
        ),
        (
            {"package.json": {"bin": "a.ts"}, "a.ts": "#!/usr/bin/env -S npx tsx\r\n"},
            "npx tsx {root}/a.ts",
        ),
        ({"package.json": {"workspaces": ["apps/*"], "scripts": {"dev": "turbo dev"}}}, None),
        ({"Cargo.toml": CRATE, "src/main.rs": ""}, CARGO_SHOP),
        ({"Cargo.toml": CRATE, "src/main.rs": "", "src/bin/a.rs": ""}, CARGO_SHOP),
        (
            {"Cargo.toml": 'workspace.members = ["*"]', "a/Cargo.toml": CRATE, "a/src/main.rs": ""},
            CARGO_SHOP,
        ),
        ({"Cargo.toml": CRATE, "src/lib.rs": ""}, None),
        (
            {"go.mod": "module x.org/shop", "main.go": "// Shop.\npackage main"},
            "go build -o {build}/shop . && {build}/shop",
        ),
        (
            {"go.mod": "module x.org/shop/v2 // new\r\n"}
            | {"gen.go": "//go:build ignore\n\npackage main"}
            | {f"cmd/{name}/main.go": "package main" for name in ("gen", "shop")},
            "go build -o {build}/shop ./cmd/shop && {build}/shop",
        ),
    ],
)
def test_the_command_is_found(tmp_path, monkeypatch, files, command):
    (tmp_path / "poetry").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    furnish(tmp_path / "project", files)
    program = find_app(tmp_path / "project")
    commands = program and filter(None, [program.build, program.command])
    assert (commands and " && ".join(map(" ".join, commands))) == command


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


def test_an_app_that_is_not_installed_leaves_nothing_and_gets_advice(tmp_path):
    files = {"pyproject.toml": SCRIPTS, "uv.lock": "", "shop.py": "raise KeyError('no shop')"}
    furnish(tmp_path, files)
    result = textmcp("init", cwd=tmp_path, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert result.returncode == 125
    for words in ("The app exited 1.", "KeyError: 'no shop'", "run `uv sync`"):
        assert words in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == files.keys()


def test_a_monorepo_leads_to_its_app_which_is_tested_from_any_folder(tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(commands, words).output

    ready = {"package.json": {"bin": "a.js"}, "a.js": ""}
    for folder in ("apps/shop", "node_modules/other"):
        furnish(tmp_path / folder, ready)
    monkeypatch.chdir(tmp_path)
    assert run("init").splitlines()[1:] == ["Or its folder: textmcp init apps/shop"]
    (tmp_path / "apps/shop/.venv/bin").mkdir(parents=True)
    (tmp_path / "apps/shop/.venv/bin/greet").symlink_to(shutil.which("echo"))
    output = run("init", "apps/shop", "--", "greet", "hello")
    assert "The app ended by itself" in output and "`textmcp test apps/shop`" in output
    (tmp_path / "apps/shop/stock.db").write_bytes(b"SQLite format 3\0".ljust(100, b"\0"))
    assert "1 passed, 0 failed" in run("test", "apps/shop")
    monkeypatch.chdir(tmp_path / "apps/shop/.venv")
    assert "1 passed" in run("test")


def test_textmcp_installed_as_a_tool_lends_the_app_no_python(tmp_path, monkeypatch):
    furnish(tmp_path, {"tool/uv-receipt.toml": "", "pyproject.toml": "", "shop/__main__.py": ""})
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "tool"))
    assert find_app(tmp_path).command == ["python3", "-m", "shop"]
