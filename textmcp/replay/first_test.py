"""A project's first test: that its app starts, and shows its first screen."""

import getpass
import re
import socket
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from textmcp.files import writing
from textmcp.replay.live import replay
from textmcp.replay.noise import of_the_moment
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.replay.steps.values import as_json
from textmcp.replay.update import update
from textmcp.replay.values import SHAPES

HEADING = """\
# The app starts, and shows its first screen.
# Add calls below, such as: press "down enter". Put a lone | under one, and
# `textmcp test --update` writes its frame there.
"""
VARIES = "# That screen varies between runs or machines, so only some of its words are awaited.\n"
SOMETHING = 'wait_for regex="\\\\S"'
BUILD_TIME = " idle=true timeoutMs=600000"
CONFIRMATIONS = 2  # runs
PHRASE = re.compile(r"(?<!\S)[^\W\d_]{2,}(?: [^\W\d_]+){0,4}(?![\w/@.-])")


def write_first_test(path: Path, launch: str, is_built: bool) -> Outcome:
    """Returns how its last run went. The file is left there even if that failed."""
    build_time = BUILD_TIME * is_built
    with writing(path, over="nothing") as draft:
        draft.write_text(
            f"{HEADING}{launch}\n" + f"{SOMETHING}{build_time}\n" * is_built + "|\n", "utf-8"
        )
    recording = Recording.load(path)
    if not (outcome := update(recording)).same:
        return outcome
    screens = [_last_screen(outcome)]
    for _ in range(CONFIRMATIONS):
        if outcome.same:
            screens.append(_last_screen(outcome := replay(Recording.load(path))))
    local = _local_words(recording.launch.root)
    if outcome.same and not _will_vary(screens[0], local):
        return outcome
    phrase = _constant_phrase(screens, local)
    awaited = f"wait_for {as_json(phrase)}" if phrase else SOMETHING
    with writing(path, over="itself") as draft:
        draft.write_text(f"{HEADING}{launch}\n{VARIES}{awaited}{build_time}\n", "utf-8")
    return replay(Recording.load(path))


def _last_screen(outcome: Outcome) -> str:
    frames = [pair.actual.frame for pair in outcome.pairs if pair.actual and pair.actual.frame]
    return frames[-1].text if frames else ""


def _local_words(root: Path) -> re.Pattern[str]:
    """What another checkout, or another machine, would show otherwise."""
    words = [str(root), str(Path.home()), socket.gethostname().partition(".")[0]]
    with suppress(KeyError, OSError):
        words.append(getpass.getuser())
    return re.compile("|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in words if word[1:]))


def _will_vary(screen: str, local: re.Pattern[str]) -> bool:
    moments = [datetime.now(UTC), datetime.now().astimezone()]
    return bool(local.search(screen)) or any(of_the_moment(screen, moments))


def _constant_phrase(screens: list[str], local: re.Pattern[str]) -> str | None:
    passing = "|".join([local.pattern, *(pattern for _, pattern in SHAPES)])
    phrases: list[str] = PHRASE.findall(re.sub(passing, "\n", screens[0]))
    return next((each for each in phrases if all(each in screen for screen in screens)), None)
