"""`textmcp setup` adds textmcp to the file in which an MCP client lists a project's servers."""

import re
import shlex
from itertools import pairwise, takewhile
from pathlib import Path

import click

from textmcp.cli.arguments import TakesCommand
from textmcp.cli.printing import say
from textmcp.cli.serve_commands import serve_command
from textmcp.core.errors import Code, TextmcpError

CLIENT_NAMES = ["claude", "codex", "gemini", "cursor", "vscode", "opencode"]
NOT_PORTABLE = (
    "This textmcp is neither on PATH nor inside the project, so the entry names this machine's"
    " path.\nFor one to commit, install it in the project's .venv or with `uv tool install`."
)
LOCAL_SOURCE = "uvx got textmcp from this machine's disk. For an entry to commit, use a git URL."
NO_APP = "There is no app to serve yet. Run `textmcp init`, or give its command after --."


@click.command("setup", cls=TakesCommand)
@click.argument("name", metavar="CLIENT", type=click.Choice(CLIENT_NAMES, case_sensitive=False))
@click.argument(
    "root",
    metavar="[DIR]",
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
@click.option("--absolute", is_flag=True, help="Write absolute paths for textmcp and DIR.")
def setup_command(name: str, root: Path, absolute: bool, command: list[str] | None) -> None:
    """Add textmcp to an MCP client's config for the project in DIR.

    CLIENT is claude, codex, gemini, cursor, vscode or opencode. It will serve COMMAND, or else what
    the project's config or app/ directory says.
    """
    from textmcp.onboarding.clients.catalog import CLIENTS
    from textmcp.onboarding.clients.editor import UnsafeEdit
    from textmcp.onboarding.clients.launcher import absolute_launcher, portable_launcher
    from textmcp.onboarding.clients.project_file import ProjectFile, write_project_file
    from textmcp.project.config import has_config, has_pages

    client = CLIENTS[name]
    path = client.file_in(root)
    launcher = None if absolute else portable_launcher(client, root)
    folder = str(root) if absolute else client.root_variable  # With neither, `serve` finds it.
    serve = [*(launcher or absolute_launcher()), "serve", *filter(None, [folder])]
    app = ["--", *(_from_root(word, root) for word in command)] if command else []
    if re.search("[\ud800-\udfff]", "".join([*serve, *app])):
        raise TextmcpError(Code.BAD_ARGUMENT, "The command has bytes that are not UTF-8.")
    try:
        file = ProjectFile.read(client, path)
        words = [*serve, *_options(file.serve_arguments or []), *app]
        if (new := file.with_command(words)) != file.text:
            write_project_file(path, new)
    except (UnsafeEdit, TextmcpError) as problem:
        say(ProjectFile(client).with_command([*serve, *app]).rstrip())
        if isinstance(problem, TextmcpError):
            raise
        message = f"Left {path} as it is, because {problem}. Add the entry above yourself."
        raise TextmcpError(Code.CANNOT_WRITE, message) from None
    outcome = "Already set up in" if new == file.text else "Updated" if file.text else "Created"
    say(f"{outcome} {path}\nThe client will run: {shlex.join(words)}\n{client.advice}")
    if not (launcher or absolute):
        say(NOT_PORTABLE)
    if launcher and "file://" in shlex.join(launcher):
        say(LOCAL_SOURCE)
    if not (command or has_config(root) or has_pages(root) or "--allow-launch" in words):
        say(NO_APP)


def _from_root(word: str, root: Path) -> str:
    """Return `word` with the project's path replaced by {root}, so that it works on any machine."""
    return re.sub(rf"(?<![^=]){re.escape(str(root))}(?![^/])", "{root}", word)


def _options(arguments: list[str]) -> list[str]:
    """Return the flags, with their values, among the `arguments` of a `textmcp serve` command.

    `setup` uses this to keep the flags that the user has added to a client's config.
    """
    options = [option for option in serve_command.params if isinstance(option, click.Option)]
    take_a_value = {flag for option in options if not option.is_flag for flag in option.opts}
    words = pairwise(["", *takewhile("--".__ne__, arguments)])
    return [word for previous, word in words if word.startswith("-") or previous in take_a_value]
