import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

from textmcp.cli.clients import CLIENTS
from textmcp.cli.setup import setup_command
from textmcp.errors import TextmcpError

FILES = {
    "claude": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "opencode": ("opencode.json", "mcp"),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "my café"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def config(root):
    return root / ".mcp.json"


def setup(*words):
    return CliRunner().invoke(setup_command, words)


def entry(root, client="claude"):
    name, section = FILES[client]
    return json.loads((root / name).read_bytes())[section]["textmcp"]


def command(root, client="claude"):
    found = entry(root, client)
    return found["command"] if client == "opencode" else [found["command"], *found["args"]]


def served(root, client="claude"):
    words = command(root, client)
    return words[words.index("serve") + 1 :]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_gets_its_own_format_once(root, client):
    assert setup(client).output.startswith("Created")
    assert entry(root, client)["type"] == ("local" if client == "opencode" else "stdio")
    assert Path(command(root, client)[0]).is_absolute()
    assert served(root, client) == [str(root)]
    written = (root / FILES[client][0]).stat()
    assert setup(client).output.startswith("Already set up")
    assert (root / FILES[client][0]).stat().st_ino == written.st_ino


def test_the_words_after_two_dashes_are_the_app(root):
    (root / "vim").mkdir()
    setup("claude", "--", "vim", "--help", "--", "a b")
    assert served(root) == [str(root), "--", "vim", "--help", "--", "a b"]
    setup("claude", "vim", "--", "less")
    assert served(root / "vim") == [str(root / "vim"), "--", "less"]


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
    ],
)
def test_every_other_byte_stays(root, config, head, tail):
    config.write_bytes((head + tail).encode())
    assert setup("claude").output.startswith("Updated")
    text = config.read_bytes().decode()
    assert text.startswith(head)
    assert text.endswith(tail)
    assert served(root) == [str(root)]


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
    assert served(root) == [str(root)]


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
    assert served(root) == [str(root), "--allow-launch", "--cols", "80", "--", "less"]


def test_opencode_keeps_its_jsonc_file_and_its_nested_form(root):
    (root / "opencode.jsonc").write_text('{"mcp": {"servers": {}}}')
    setup("opencode")
    assert not (root / "opencode.json").exists()
    assert "textmcp" in json.loads((root / "opencode.jsonc").read_text())["mcp"]["servers"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{\n// mine\n"mcpServers": {}}', "it has comments (line 2)"),
        (b'{"mcpServers": {},}', "not valid JSON"),
        (b'{"a": {"b": 1, "b": 2}}', 'the key "b" twice'),
        (b"[]", "its content is not a JSON object"),
        (b'{"mcpServers": []}', '"mcpServers" is not a JSON object'),
        (b'{"mcpServers": {"textmcp": null}}', '"textmcp" is not a JSON object'),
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


@pytest.mark.parametrize("has_script", [True, False])
def test_the_command_starts_from_anywhere_with_no_path(root, tmp_path, monkeypatch, has_script):
    if not has_script:  # as after `pip install --user`
        monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    (root / "app.py").write_text("input('the orchard is open')")
    (tmp_path / "click.py").write_text("raise SystemExit('a module of the wrong directory')")
    setup("claude", "--", sys.executable, "app.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(root), cwd=tmp_path, env={"PATH": ""}, **pipes) as server:
        me = {"name": "test", "version": "1"}
        ask(server, 1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        result = ask(server, 2, "tools/call", name="wait_for", arguments={"text": "open"})["result"]
    assert "the orchard is open" in result["content"][0]["text"]


def test_the_manual_shows_each_file_as_it_is_written():
    manual = (Path(__file__).parents[2] / "docs" / "setup.md").read_text()
    shown = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", manual, re.DOTALL)]
    example = ["/path/to/bin/textmcp", "serve", "/path/to/project"]
    for client in CLIENTS.values():
        assert f"`{client.files[0]}`" in manual
        assert json.loads(client.snippet(example)) in shown
