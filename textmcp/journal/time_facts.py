"""These functions write and read what a journal's metadata says about virtual time.

A journal may come from a stranger, so a value of another shape is ignored.
"""

from datetime import UTC, datetime

from textmcp.core.json_objects import Json
from textmcp.core.times import parse_moment

WALL_START = "wall_start"  # The app's wall clock began at this local time, when it last started.
WHY_NOT_VIRTUAL = "why_not_virtual"


def time_meta(wall_start: int | None, why_not_virtual: str | None) -> Json:
    """Return the metadata for an app that was asked to start in virtual time.

    `wall_start` is in nanoseconds since 1970. It is None if the app could not be traced.
    """
    if wall_start is None:
        return {WHY_NOT_VIRTUAL: why_not_virtual}
    return {WALL_START: datetime.fromtimestamp(wall_start / 1e9, UTC).astimezone().isoformat()}


def asked_for_virtual_time(meta: Json) -> bool:
    """Tell whether a session's settings asked for virtual time, even if it had to do without."""
    launch = meta.get("launch")
    return isinstance(launch, dict) and launch.get("time") == "virtual"


def ran_in_virtual_time(meta: Json) -> bool:
    """Tell whether nothing but a session's calls moved its app's time."""
    return asked_for_virtual_time(meta) and not meta.get(WHY_NOT_VIRTUAL)


def wall_start_of(meta: Json) -> datetime | None:
    """Return the local time at which the app's wall clock began in virtual time, if it is known."""
    try:
        parse_moment(meta[WALL_START])  # This refuses a year that no clock can show.
        start = datetime.fromisoformat(meta[WALL_START])
    except (KeyError, TypeError, ValueError):
        return None
    return start if start.tzinfo else None
