"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import os
import signal
import sys
from typing import Any, NoReturn

import click

from textmcp import __version__
from textmcp.cli import (
    checking,
    export,
    init,
    play,
    reading,
    record,
    reproduce,
    running,
    setup,
    stabilizing,
)
from textmcp.cli.common import BAD_USAGE, COULD_NOT_START, say
from textmcp.errors import Code, TextmcpError


class Stopped(KeyboardInterrupt):
    """A signal that unwinds as ctrl+c does, so that apps are ended and drafts removed."""

    def __init__(self, number: int) -> None:
        self.number = number


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except TextmcpError as error:
            say(f"textmcp: {error}", err=True)
            failed_start = error.code in (Code.START_FAILED, Code.LOAD_FAILED)
            context.exit(COULD_NOT_START if failed_start else BAD_USAGE)
        except BrokenPipeError:
            raise  # as after `| head`, which click ends quietly
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            say(f"textmcp: {Code.BAD_FILE} {where}{error.strerror or error}.", err=True)
            context.exit(BAD_USAGE)
        except (KeyboardInterrupt, click.Abort) as stop:
            context.exit(128 + (stop.number if isinstance(stop, Stopped) else signal.SIGINT))

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="textmcp")
def textmcp() -> None:
    """Run any terminal program headless, serve it over MCP, and replay every session."""


for command in (
    init.init_command,
    running.serve_command,
    checking.replay_command,
    checking.test_command,
    reading.diff_command,
    stabilizing.stabilize_command,
    checking.shrink_command,
    reproduce.reproduce_command,
    record.record_command,
    reading.show_command,
    play.play_command,
    export.export_command,
    export.import_command,
    running.run_command,
    setup.setup_command,
):
    textmcp.add_command(command)


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def main() -> None:
    # Most of a command's time is imports, and collecting among their objects finds nothing.
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    encoding = "utf-8" if sys.platform == "win32" else None  # a pipe there has a narrow code page
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    textmcp(prog_name="textmcp", color=False if os.environ.get("NO_COLOR") else None)
