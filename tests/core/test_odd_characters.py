"""An error names a character that only looks like the right one."""

import pytest

from tests.support import furnish, textmcp

NO_BREAK = "U+00A0 NO-BREAK SPACE"
TEST = {"recordings/a.steps": 'press "a"'}


@pytest.mark.parametrize(
    ("files", "command", "name"),
    [
        (TEST | {"textmcp.toml": 'cols = 80\ncommand\xa0= "cat"'}, "test", NO_BREAK),
        (TEST | {"textmcp.toml": "command = “cat”"}, "test", "U+201C LEFT DOUBLE QUOTATION MARK"),
        (TEST | {"pyproject.toml": "[tool.textmcp]\r\n\u200bcols = 80"}, "test", "ZERO WIDTH"),
        (TEST | {"textmcp.toml": 'command = "cat"\ntime = "virtual\xa0"'}, "test", NO_BREAK),
        ({"recordings/a.steps": 'launch ["cat"]\n\xa0press "a"'}, "test", NO_BREAK),
        ({"package.json": '{\n\xa0"bin": "a.js"}'}, "init", NO_BREAK),
        ({".mcp.json": '{\n\xa0"mcpServers": {}}'}, "setup claude -- cat", NO_BREAK),
        ({".codex/config.toml": "a =\xa01"}, "setup codex -- cat", NO_BREAK),
        (
            {"a.cast": '{"version": 2, "width": 9, "height": 9}\n[1,\xa0"o", "a"]'},
            "import a.cast -o a.db",
            NO_BREAK,
        ),
    ],
)
def test_an_odd_character_is_named(tmp_path, files, command, name):
    result = textmcp(*command.split(), cwd=furnish(tmp_path, files))
    assert result.returncode and name in result.stdout + result.stderr
