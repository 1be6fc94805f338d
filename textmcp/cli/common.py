"""What the commands share."""

import errno
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from textmcp.core.errors import Code, TextmcpError

DIFFERS, BAD_USAGE, COULD_NOT_START = 1, 2, 125


class AnyPath(click.Path):
    """A path that need not exist. A loop of links is refused here, as `resolve` would crash."""

    def convert(self, value: Any, _: click.Parameter | None, __: click.Context | None) -> Any:
        try:
            Path(value).stat()
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise
        return Path(value)


FILE = AnyPath()


class TakesCommand(click.Command):
    """A command that passes what follows `--` as `command`, a list or None."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(context, args[:end])
        context.params["command"] = args[end + 1 :] or None
        return rest

    def collect_usage_pieces(self, context: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(context), "[-- COMMAND...]"]


def require_posix() -> None:
    if sys.platform == "win32":
        message = "Running an app needs a POSIX terminal. On Windows, use textmcp inside WSL."
        raise TextmcpError(Code.UNSUPPORTED_SYSTEM, message)


def to_json(value: object) -> str:
    """With no "##[", which would begin a command to GitHub's runner."""
    import json

    return json.dumps(value).replace("##[", "##\\u005b")


def print_json(value: object) -> None:
    click.echo(to_json(value))


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may come from a journal or an app."""
    from textmcp.core.formatting import inert, printable

    click.echo(inert(printable(text)), err=err)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A progress bar, where stderr is a terminal. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
