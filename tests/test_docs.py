"""Every public name is in the manual."""

import re

import click
import pytest

import textmcp
from tests.support import REPOSITORY
from textmcp.cli import textmcp as commands
from textmcp.errors import Code
from textmcp.project.config import ProjectConfig, Route, ServiceConfig
from textmcp.replay.tool import SESSION_ACTIONS
from textmcp.server.fleet import HUB_TOOLS

TOOLS = SESSION_ACTIONS | HUB_TOOLS
FLAGS = {
    flag
    for command in commands.commands.values()
    for option in command.params
    if isinstance(option, click.Option)
    for flag in option.opts
    if flag.startswith("--")
}
NAMES = {
    "tools": {
        *TOOLS,
        *(name for tool in TOOLS.values() for name in tool.input_schema()["properties"]),
    },
    "commands": {*commands.commands, *FLAGS},
    "config": {*ProjectConfig.model_fields, *Route.model_fields, *ServiceConfig.model_fields},
    "errors": set(Code),
    "python": set(textmcp.__all__),
}
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


@pytest.mark.parametrize("page", NAMES)
def test_every_name_is_documented(page):
    text = (REPOSITORY / f"docs/{page}.md").read_text()
    assert [name for name in NAMES[page] if not re.search(rf"(`|\| ){name}[` ]", text)] == []


def test_links_lead_somewhere_and_the_readme_lists_each_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []
