import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support import REPOSITORY, TEXTMCP
from textmcp.cli.setup_command import CLIENT_NAMES, setup_command
from textmcp.core.errors import TextmcpError
from textmcp.onboarding.clients import json_editor
from textmcp.onboarding.clients.catalog import CLIENTS
from textmcp.onboarding.clients.project_folder import find_root

FILES = {
    "claude": (".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "opencode": ("opencode.json", "mcp"),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "my café"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(TEXTMCP).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def config(root):
    return root / ".mcp.json"


def setup(*words):
    return CliRunner().invoke(setup_command, words)


def entry(root, client="claude"):
    name, section = FILES[client]
    parse = tomllib.loads if client == "codex" else json_editor.parse
    return parse((root / name).read_text("utf-8-sig"))[section]["textmcp"]


def command(root, client="claude"):
    found = entry(root, client)
    return found["command"] if client == "opencode" else [found["command"], *found["args"]]


def served(root, client="claude"):
    words = command(root, client)
    return words[words.index("serve") + 1 :]


@pytest.mark.parametrize("client", CLIENT_NAMES)
def test_each_client_gets_the_entry_that_the_manual_shows_once(root, client):
    assert list(CLIENTS) == CLIENT_NAMES
    assert setup(client).output.startswith("Created")
    manual = (REPOSITORY / "docs/setup.md").read_text()
    assert f"`{FILES[client][0]}`" in manual
    assert (root / FILES[client][0]).read_text() in re.findall(r"(?s)```\w+\n(.*?)```", manual)
    assert command(root, client)[:2] == ["textmcp", "serve"]
    written = (root / FILES[client][0]).stat()
    assert setup(client).output.startswith("Already set up")
    assert (root / FILES[client][0]).stat().st_ino == written.st_ino


def test_a_project_without_an_app_is_told_of_init(root):
    assert "textmcp init" in setup("claude").output
    assert "textmcp init" not in setup("claude", "--", "vim").output
    (root / "textmcp.toml").write_text("command = 'vim'")
    assert "textmcp init" not in setup("claude").output


def test_the_words_after_two_dashes_are_the_app(root):
    (root / "vim").mkdir()
    setup("claude", "--", "vim", "--help", "--", "a b")
    assert served(root) == ["--", "vim", "--help", "--", "a b"]
    setup("claude", "vim", "--", "less")
    assert served(root / "vim") == ["--", "less"]
    setup("claude", "--", str(root / "shop"), f"--data={root}", f"{root}2")
    assert served(root) == ["--", "{root}/shop", "--data={root}", f"{root}2"]


@pytest.mark.parametrize("words", [["emacs"], ["claude", "missing"], ["claude", ".", "vim"]])
def test_bad_usage_writes_nothing(root, words):
    assert setup(*words).exit_code == 2
    assert not list(root.iterdir())


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        (
            '{\n\t"z": 1.50,\n\t"mcpServers": {\n\t\t"b": {"a": [1,2]}',
            '\n\t},\n\t"a": "\\u00e9}"\n}',
        ),
        ('\ufeff{\r\n    "mcpServers": {\r\n        "é": {}', "\r\n    }\r\n}\r\n"),
        ('{"mcpServers":{"b":{}', "}}"),
        ('{\n  "other": {"mcpServers": {}}', "\n}\n\n"),
        ('{\n  "mcpServers": {', "}\n}"),
        ('// a "{"\n{\n  "mcpServers": { /* b */\n    "b": {"u": "x://y/*,}"}, // c', "\n  },\n}"),
        ('{\n  "mcpServers": {\n    // none yet', "\n  }\n} // end"),
        ('{"mcpServers": {/* a, */ "b": {} /* c */,', " }}"),
        ("// nothing yet\n", ""),
    ],
)
def test_every_other_byte_stays(root, config, head, tail):
    config.write_bytes((head + tail).encode())
    assert setup("claude").output.startswith("Updated")
    text = config.read_bytes().decode()
    assert text.startswith(head)
    assert text.endswith(tail)
    assert served(root) == []


def test_comments_stay_with_what_they_describe(root, config):
    config.write_text('{"mcpServers": {\n  "b": {} // about b, only\n  // "c": {}\n}}')
    setup("claude")
    assert '"b": {}, // about b, only\n  // "c": {}\n  "textmcp"' in config.read_text()
    config.write_text('{"mcpServers": {"textmcp": {"args": [ // one\n"serve", /* two */]}}}')
    setup("claude", "--", "vim")
    assert re.findall("// one|/. two ./", config.read_text()) == ["// one", "/* two */"]
    assert served(root) == ["--", "vim"]


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "m" # why\n\n[mcp_servers.b]\ncommand = "b"\n\n# next\n[tui]\na = 1',
        '\ufeff# mine\r\nmodel = "m"\r\n',
        "[mcp_servers.b]\n[tui] # mine\n[mcp_servers.c]\n",
        'mcp_servers = { b = { command = "b" } } # mine\n',
        'mcp_servers.b.command = "b" # mine\n[tui]\na = 1\n',
        '[mcp_servers]\ntextmcp = { command = "old" } # mine\n',
        '[mcp_servers.textmcp]\nargs = [ # a\n "serve", # "b"\n] # c\n[mcp_servers.textmcp.env]',
    ],
)
def test_codex_keeps_its_comments_and_other_settings(root, text):
    def settings(text):
        document = tomllib.loads(text.removeprefix("\ufeff"))
        document.setdefault("mcp_servers", {}).pop("textmcp", None)
        return document

    file = root / ".codex/config.toml"
    file.parent.mkdir()
    file.write_bytes(text.encode())
    assert setup("codex", "--", "sh", "-c", 'echo "#\\é"').output.startswith("Updated")
    new = file.read_bytes().decode()
    assert re.findall(r"\ufeff|# .*", new) == re.findall(r"\ufeff|# .*", text)
    assert new.count("\r\n") == ("\r" in text) * new.count("\n")
    assert settings(new) == settings(text)
    assert served(root, "codex") == ["--", "sh", "-c", 'echo "#\\é"']


def test_codex_waits_for_us_but_approval_is_left_to_the_user(root):
    assert 'default_tools_approval_mode = "approve"' in setup("codex").output
    assert entry(root, "codex")["required"] is True
    assert "default_tools_approval_mode" not in entry(root, "codex")
    file = root / ".codex/config.toml"
    file.write_text(file.read_text().replace("required = true", "required = false"))
    assert setup("codex").output.startswith("Already set up")


def test_the_entry_follows_the_layout_of_the_file(config):
    config.write_bytes(b'{\r\n\t"mcpServers": {\r\n\t\t"b": {}\r\n\t}\r\n}')
    setup("claude")
    text = config.read_bytes()
    assert b',\r\n\t\t"textmcp": {\r\n\t\t\t"type": "stdio",\r\n' in text
    assert text.count(b"\n") == text.count(b"\r\n")


def test_a_symlink_and_the_mode_stay(root, config):
    real = root / "shared.json"
    real.write_text("")
    real.chmod(0o600)
    config.symlink_to(real.name)
    setup("claude")
    assert config.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert served(root) == []


@pytest.mark.parametrize(
    "old",
    [
        ["serve", "/moved", "--allow-launch", "--cols", "80", "--", "vim"],
        ["run", "textmcp", "serve", "--allow-launch", "--cols", "80"],
        ["serve", "--allow-launch", ".", "--cols", "80"],
    ],
)
def test_the_users_additions_to_an_entry_stay(root, config, old):
    before = {"env": {"A": "1"}, "command": "gone", "args": old, "timeout": 9}
    config.write_text(json.dumps({"mcpServers": {"textmcp": before}}))
    setup("claude", "--", "less")
    assert list(entry(root)) == ["env", "command", "args", "timeout", "type"]
    assert entry(root)["env"] == {"A": "1"}
    assert served(root) == ["--allow-launch", "--cols", "80", "--", "less"]


def test_opencode_keeps_its_jsonc_file_and_its_nested_form(root):
    (root / "opencode.jsonc").write_text('{"mcp": {"servers": {}}}')
    setup("opencode")
    assert not (root / "opencode.json").exists()
    assert "textmcp" in json.loads((root / "opencode.jsonc").read_text())["mcp"]["servers"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{/* one\ntwo */\n"mcpServers": {}', "not valid JSON (line 3)"),
        (b'{"mcpServers": {}} /* open', "not valid JSON"),
        (b'{"a": {"b": 1, "b": 2}}', 'the key "b" twice'),
        (b"[]", "its content is not a table"),
        (b'{"mcpServers": []}', '"mcpServers" is not a table'),
        (b'{"mcpServers": {"textmcp": null}}', '"textmcp" is not a table'),
        (b'{"mcpServers": {"textmcp": {"args": "serve"}}}', "not a list of strings"),
        (b'{"mcpServers": {"textmcp": {"url": "http://127.0.0.1:1"}}}', "a remote server"),
        (b'{"a": "\xff"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "too deeply nested", id="deep"),
    ],
)
def test_an_unsafe_file_is_left_alone_and_the_entry_printed(config, content, reason):
    config.write_bytes(content)
    result = setup("claude", "--", "vim")
    assert isinstance(result.exception, TextmcpError)
    assert reason in result.exception.message
    assert json.loads(result.stdout)["mcpServers"]["textmcp"]["args"][-2:] == ["--", "vim"]
    assert config.read_bytes() == content


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(path)])
def test_what_is_not_a_file_is_refused(config, make):
    make(config)
    result = setup("claude")
    assert isinstance(result.exception, TextmcpError)
    assert "textmcp" in json.loads(result.stdout)["mcpServers"]


def ask(server, number, method, **params):
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    print(json.dumps(request), file=server.stdin, flush=True)
    return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == number)


def first_frame(words, cwd, path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=cwd, env={"PATH": path}, **pipes) as server:
        me = {"name": "test", "version": "1"}
        ask(server, 1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        result = ask(server, 2, "tools/call", name="wait_for", arguments={"text": "open"})["result"]
    return result["content"][0]["text"]


def test_an_absolute_entry_starts_from_anywhere_with_no_path(root, tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))  # This mimics --user.
    (root / "app.py").write_text("input('the orchard is open')")
    (tmp_path / "click.py").write_text("raise SystemExit('a module of the wrong directory')")
    setup("claude", "--absolute", "--", sys.executable, "app.py")
    assert "the orchard is open" in first_frame(command(root), tmp_path, "")


def test_a_teammate_starts_the_projects_own_textmcp_from_a_subfolder(root, tmp_path, monkeypatch):
    (root / ".venv/bin").mkdir(parents=True)
    shutil.copy(TEXTMCP, root / ".venv/bin")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(root / ".venv/bin"))
    (root / "app.sh").write_text("echo the orchard is open; cat")
    setup("vscode")
    setup("codex", "--", "sh", "app.sh")
    assert command(root, "vscode")[0] == "${workspaceFolder}/.venv/bin/textmcp"
    clone = root.rename(tmp_path / "clone")
    (clone / "src/deep").mkdir(parents=True)
    frame = first_frame(command(clone, "codex"), clone / "src/deep", os.defpath)
    assert "the orchard is open" in frame
    assert (clone / "recordings/sessions").is_dir()


def test_a_textmcp_that_no_client_could_find_is_named_by_its_path(root, monkeypatch):
    monkeypatch.setenv("PATH", str(root))
    assert "neither on PATH nor inside the project" in setup("claude").output
    assert Path(command(root)[0]).samefile(TEXTMCP)


def test_a_call_through_uvx_is_repeated_by_the_entry(root, tmp_path, monkeypatch):
    origin = {"url": "file:///shared/textmcp", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    (tmp_path / "CACHEDIR.TAG").touch()
    installed = importlib.metadata.Distribution.at(tmp_path)
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: installed)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive-v0/environment"))
    monkeypatch.setenv("UV", "uv")
    assert "from this machine's disk" in setup("claude").output
    source = "textmcp[app,images] @ git+file:///shared/textmcp@abc"
    assert command(root) == ["uvx", "--from", source, "textmcp", "serve"]


ENTRY = '{"mcpServers": {"textmcp": {"args": ["serve", "--", "vim", "${NOTES}"]}}}'


@pytest.mark.parametrize(
    ("files", "words", "found"),
    [
        ({}, None, "a/b"),
        ({"textmcp.toml": "not even TOML"}, None, "."),
        ({"textmcp.toml": "", "a/textmcp.toml": ""}, None, "a"),
        ({"pyproject.toml": "[tool.textmcp]", "a/pyproject.toml": "[project]"}, None, "."),
        ({"app/page.py": "", "a/app/page.tsx": ""}, None, "."),
        ({"textmcp.toml": "", "a/.git": ""}, None, "a/b"),
        ({"textmcp.toml": ""}, ["vim", "notes"], "a/b"),
        ({".mcp.json": ENTRY, "a/.git": "", "a/.mcp.json": "{"}, ["vim", "notes"], "."),
        ({".mcp.json": ENTRY}, ["less", "notes"], "a/b"),
        ({".codex/config.toml": '[mcp_servers.textmcp]\nargs = ["serve"]'}, None, "."),
        ({"../.gemini/settings.json": ENTRY}, ["vim", "notes"], "a/b"),
    ],
)
def test_the_root_is_found_from_a_subfolder(root, monkeypatch, files, words, found):
    monkeypatch.setenv("HOME", str(root.parent))
    for name, text in (files | {"a/b/notes": ""}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.chdir(root / "a/b")
    assert find_root(words) == root / found


def test_a_config_in_a_folder_that_everyone_shares_is_not_picked_up(root):
    (root.parent / "textmcp.toml").touch()
    root.parent.chmod(0o1777)
    assert find_root(None) == root
