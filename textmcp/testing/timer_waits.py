"""These functions wait for an app's timers to fire, which a fast replay would otherwise miss.

They are for real time. `app_time` is the counterpart for virtual time.
"""

import time
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress

from textmcp.compare.cells import columns_by_row, compare_cells
from textmcp.compare.masks import Cell, Masks
from textmcp.compare.moving_cells import REPAINT_MS, Sample
from textmcp.compare.off_screen_text import quote_change
from textmcp.compare.value_shapes import Shape, classify_values
from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Frame
from textmcp.host.process_probe import ThreadState
from textmcp.session.idle_watcher import IdleWatcher
from textmcp.session.live_session import LiveSession
from textmcp.session.running_app import App
from textmcp.testing import verdict_rules
from textmcp.testing.outcome import Difference


def _idle_watcher(session: LiveSession) -> IdleWatcher:
    watcher = session.watcher
    assert isinstance(watcher, IdleWatcher)
    return watcher


def time_to_last_timer(session: LiveSession, within: float, *, longer_than: float = 0) -> float:
    """Return the seconds to wait so that every app timer due in the next `within` seconds has run.

    Return 0 if there is none. Timers that were set for `longer_than` seconds or less are ignored.
    """
    now = time.monotonic()
    ours = _idle_watcher(session).memory.ours
    waits = (wait for wait in ours if (wait.timeout or 0) > longer_than)
    lefts = [max(wait.deadline - now, 0) for wait in waits if wait.deadline <= now + within]
    return max(lefts) + verdict_rules.TIMER_WORK if lefts else 0


def keep_pause(session: LiveSession, seconds: float) -> None:
    """Repeat a recorded pause of `seconds`, but stop as soon as no app timer is due within it.

    An event loop reveals only its next timer, so the app is examined again after each one fires.
    """
    app, watcher = session.app, _idle_watcher(session)
    stimulus = watcher.memory.stimulus
    end = (time.monotonic() if stimulus.kind == "start" else stimulus.at) + seconds
    while not app.ended and (left := end - time.monotonic()) > 0:
        wait = left if _may_have_hidden_timers(session) else time_to_last_timer(session, left)
        if not wait:
            return
        app.wait(lambda: app.ended, wait)
        watcher.settle(verdict_rules.TIMER_HORIZON)


def _may_have_hidden_timers(session: LiveSession) -> bool:
    """Tell whether the app may have timers that we cannot see.

    That is so if one of its threads is running, or is in a state that cannot be read.
    """
    waits = _idle_watcher(session).memory.ours
    return any(wait.doing in (ThreadState.UNKNOWN, ThreadState.RUNNING) for wait in waits)


def watch_motion(session: LiveSession, *, always: bool = False) -> list[Sample]:
    """Watch the screen for about two seconds, to catch a clock or an animation. Return its frames.

    Each has its time in milliseconds from the start of the watch. Unless `always` is set, an app
    with no timer due is not watched. The watch ends after about one second if nothing was drawn.
    """
    app, began = session.app, time.monotonic()
    samples = [Sample(0, app.terminal.frame())]

    def is_over() -> bool:
        if app.terminal.frame() != samples[-1].frame and _is_quiet(app):
            samples.append(Sample((app.output_at - began) * 1000, app.terminal.frame()))
        ticks = 2 if app.output_at > began else 1
        return bool(app.ended) or time.monotonic() > began + ticks * verdict_rules.CLOCK_TICK

    if (
        always
        or _may_have_hidden_timers(session)
        or time_to_last_timer(session, verdict_rules.CLOCK_TICK)
    ):
        app.wait(is_over, 2 * verdict_rules.CLOCK_TICK)
    samples.append(Sample(2 * verdict_rules.CLOCK_TICK * 1000, samples[-1].frame))
    return [Sample(at, session.recorder.secrets.redact_frame(frame)) for at, frame in samples]


def motion_before_saving(session: LiveSession) -> list[Sample]:
    """Return the frames that the app goes on to draw by itself. In virtual time there are none."""
    is_fallback = bool(session.app.process.why_not_virtual)
    if session.launch.config.is_virtual and not is_fallback:
        return []
    return watch_motion(session, always=is_fallback)


def show_motion(session: LiveSession) -> None:
    """Let the app run briefly, so that a short session's journal records clocks and spinners."""
    with suppress(TextmcpError), session.turn():
        if not session.app.ended:
            motion_before_saving(session)


def restless_rows(session: LiveSession, masks: Masks, moving: Set[Cell]) -> list[Difference]:
    """Wait for the timers that are about to fire, and look for a row whose text keeps changing.

    Return a list with one `Difference` for the first such row, or an empty list.
    """
    app, began = session.app, time.monotonic()
    until = began + time_to_last_timer(session, verdict_rules.TIMER_HORIZON)
    shown = app.terminal.frame().visible()
    masks |= Masks(ignore_styles=True)
    versions: dict[int, list[str]] = defaultdict(list)
    found: list[Difference] = []

    def is_over() -> bool:
        nonlocal shown, until
        now, frame = time.monotonic(), app.terminal.frame().visible()
        if frame.lines != shown.lines:
            if not (_is_quiet(app) and session.watcher.is_ready()):
                return False
            for y in _reworded_rows(shown, frame, masks, moving):
                versions[y].append(shown.grid[y].text)
                if (
                    frame.grid[y].text in versions[y]
                    or len(versions[y]) >= verdict_rules.MAX_ROW_CHANGES
                ):
                    texts = (shown.grid[y].text.strip(), frame.grid[y].text.strip())
                    change = quote_change(*map(session.recorder.secrets.redact, texts))
                    found.append(
                        Difference("motion", f"row {y} keeps changing by itself: {change}")
                    )
                until = now + verdict_rules.TIMER_HORIZON
            shown = frame
        return bool(found or app.ended) or now >= until

    if until > began:
        app.wait(is_over, verdict_rules.MAX_ROW_CHANGES * verdict_rules.TIMER_HORIZON)
    return found[:1]


def _is_quiet(app: App) -> bool:
    """Tell whether the app has written nothing for long enough to have finished a repaint."""
    return (time.monotonic() - app.output_at) * 1000 >= REPAINT_MS


def _reworded_rows(old: Frame, new: Frame, masks: Masks, moving: Set[Cell]) -> list[int]:
    """Return the rows whose text differs between two frames by more than a spinner's turn."""
    cells = compare_cells(old, new, masks, moving)

    def is_spinner(y: int, columns: list[int]) -> bool:
        texts = [frame.grid[y].cells(frame.cols)[x] for frame in (old, new) for x in columns]
        return classify_values(texts)[0] == Shape.SPINNER

    rows = columns_by_row(cells.expected | cells.actual)
    return [y for y, columns in rows.items() if not is_spinner(y, columns)]
