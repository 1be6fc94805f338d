"""`textmcp setup`: add the server to an MCP client's project file."""

import os
import sys
from itertools import pairwise, takewhile
from pathlib import Path

import click

from textmcp.cli.common import say

APP_COMMAND = "textmcp.setup.command"


class SetupCommand(click.Command):
    """Sets aside the words after `--`, the first of which click would take for DIR."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = list(takewhile("--".__ne__, args))
        ctx.meta[APP_COMMAND] = args[len(own) + 1 :]
        return super().parse_args(ctx, own)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


@click.command("setup", cls=SetupCommand)
@click.argument("client", type=click.Choice(["claude", "cursor", "vscode", "opencode"]))
@click.argument(
    "root",
    metavar="[DIR]",
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
@click.pass_context
def setup_command(ctx: click.Context, /, client: str, root: Path) -> None:
    """Add textmcp to an MCP client's config for the project in DIR.

    The client will serve COMMAND, or else what the project's config or app/ directory says.
    """
    import shlex

    from textmcp.cli.clients import CLIENTS, ProjectFile, UnsafeEdit
    from textmcp.errors import Code, TextmcpError

    path = CLIENTS[client].file_in(root)
    serve = [*_launcher(), "serve", str(root)]
    app = ["--", *words] if (words := ctx.meta[APP_COMMAND]) else []
    snippet = CLIENTS[client].snippet([*serve, *app])
    try:
        old = _read(path)
        config = ProjectFile(CLIENTS[client], old)
        command = [*serve, *_serve_options(config.arguments, root), *app]
        new = config.with_command(command)
        if new != old:
            _write(path, new)
    except UnsafeEdit as reason:
        say(snippet)
        message = f"Left {path} as it is, because {reason}. Add the entry above yourself."
        raise TextmcpError(Code.CANNOT_WRITE, message) from None
    except TextmcpError:
        say(snippet)
        raise
    say(f"{'Already set up in' if new == old else 'Updated' if old else 'Created'} {path}")
    say(f"The client will run: {shlex.join(command)}")


def _launcher() -> list[str]:
    """This installation, by a path that needs neither PATH nor an active environment."""
    import sysconfig

    script = Path(sysconfig.get_path("scripts"), "textmcp")
    if os.access(script, os.X_OK):
        return [str(script)]
    # -P keeps modules in the client's working directory from hiding the ones that we import.
    return [sys.executable, "-P", "-c", "from textmcp.cli import main; main()"]


def _serve_options(arguments: list[str], root: Path) -> list[str]:
    """The options that a user added to an earlier entry: its words but for DIR and COMMAND."""
    words = list(takewhile("--".__ne__, arguments))
    words = words[words.index("serve") :] if "serve" in words else []
    return [
        word
        for previous, word in pairwise(words)
        if word.startswith("--")
        or (previous.startswith("--") and "=" not in previous and word not in (".", str(root)))
    ]


def _read(path: Path) -> str:
    from textmcp.cli.clients import UnsafeEdit

    try:
        if path.exists() and not path.is_file():  # reading a pipe would wait for ever
            raise UnsafeEdit("it is not a regular file")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UnsafeEdit(f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise UnsafeEdit("it is not UTF-8") from None


def _write(path: Path, text: str) -> None:
    from textmcp.cli.clients import UnsafeEdit
    from textmcp.files import writing

    if path.exists() and not os.access(path, os.W_OK):
        raise UnsafeEdit("it is read-only")
    try:
        with writing(path, over="itself") as draft:
            draft.write_bytes(text.encode())
    except UnicodeEncodeError:
        raise UnsafeEdit("the command has bytes that are not UTF-8") from None
