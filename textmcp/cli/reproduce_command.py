"""`textmcp reproduce` runs a bug report's steps, and then hands the live app to a person."""

import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textmcp.cli.arguments import FILE, step_option
from textmcp.cli.consent import Loader, loads_tests
from textmcp.cli.printing import print_details, say, say_where_recorded
from textmcp.cli.setting_flags import TakesSettings
from textmcp.core.exit_codes import COULD_NOT_START

if TYPE_CHECKING:
    from textmcp.session.running_app import App


@click.command("reproduce", cls=TakesSettings, offers="test")
@click.argument("file", type=FILE)
@step_option
@loads_tests
def reproduce_command(file: Path, step: int | None, loader: Loader) -> None:
    """Run a journal's steps, and hand the live app to your terminal."""
    test = loader.load(file, last_step=step)
    from textmcp.project.recordings import automatic_journal
    from textmcp.record.recorded_session import RecordedSession
    from textmcp.record.user_console import UserConsole
    from textmcp.session.listener import OutputListener
    from textmcp.testing.reproduction import describe_reproduction, prepare_reproduction

    console, launch, drawn = UserConsole("reproduce"), test.launch, bytearray()

    def keep_output(app: "App") -> None:
        drawn.clear()
        app.add_listener(OutputListener(drawn.extend))

    run = prepare_reproduction(test, automatic_journal(launch.root, launch.name))
    run.session.lifecycle.on_start(keep_output)
    with closing(run.session) as session:
        session.start()
        outcome = run.take_steps()
        say(f"textmcp: {describe_reproduction(run, outcome)}", err=True)
        print_details(outcome)
        if outcome.could_not_start:
            sys.exit(COULD_NOT_START)
        had_ended = session.app.ended
        status = RecordedSession(session, console).take_over(drawn)
    with suppress(OSError):  # The terminal may have gone.
        # This is said again, since the app has drawn over it.
        say(f"textmcp: {describe_reproduction(run, outcome)}", err=True)
        if had_ended:
            say(f"textmcp: the app had ended ({had_ended}). Stop earlier with --step N.", err=True)
        say_where_recorded(session.recorder.path, session.recorder.problem)
    sys.exit(status)
