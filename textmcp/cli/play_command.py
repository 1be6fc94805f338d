"""`textmcp play` shows a journal in the user's terminal, at its recorded pace."""

from pathlib import Path

import click

from textmcp.cli.arguments import FILE


@click.command("play", short_help="Watch a journal in the terminal.")
@click.argument("file", type=FILE)
@click.option("--follow", is_flag=True, help="Watch a running session until it ends.")
@click.option("--speed", type=float, default=1.0, metavar="X", help="Play X times as fast.")
@click.option("--step", type=int, metavar="N", help="Begin paused at step N. -1 is the last.")
def play_command(file: Path, follow: bool, speed: float, step: int | None) -> None:
    """Watch the journal FILE, or the newest one if FILE is a folder. Nothing is run.

    Space pauses, the left and right arrows step, + and - change the speed, and q quits.
    """
    from textmcp.export import player
    from textmcp.export.player_console import open_console
    from textmcp.journal.reader import Journal

    if not player.SLOWEST <= speed <= player.FASTEST:
        raise click.UsageError(f"--speed is from {player.SLOWEST:g} to {player.FASTEST:g}.")
    if follow and (step is not None or speed != 1):
        raise click.UsageError("--follow shows the present, so it takes no --step or --speed.")
    if file.is_dir():
        file = max(file.glob("*.db"), key=lambda path: path.lstat().st_mtime, default=file)
    # A bad file or step is refused here, before the terminal is taken over.
    with Journal(file) as journal:
        start = None if step is None else journal.step(step).number
        if not follow:
            with open_console() as console:
                player.Player(journal, console, speed).run(start)
            return
    with open_console() as console:
        player.follow(file, console)
