"""These functions read and write times and spans of time, which are held in nanoseconds."""

import re
from datetime import UTC, date, datetime, timedelta

NOW = "now"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(2262, 1, 1, tzinfo=UTC)  # Later that year, 64 bits of nanoseconds run out.
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SPAN_PART = re.compile(r"(\d{1,12}(?:\.\d{1,9})?) *(ms|min|[smhdw]) *")


def parse_moment(value: object) -> int:
    """Read an ISO time as nanoseconds since 1970. A time without a zone is in UTC."""
    text = value.isoformat() if isinstance(value, date) else value
    try:
        moment = datetime.fromisoformat(text.strip().upper() if isinstance(text, str) else "")
    except ValueError:
        raise ValueError("should be a time such as 2030-01-02T03:04:05Z") from None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return checked_moment((moment - EPOCH) // timedelta(microseconds=1) * 1000)


def checked_moment(moment: int) -> int:
    if not 0 <= moment < END_OF_TIME.timestamp() * 1e9:
        raise ValueError(f"should be in the years {EPOCH.year} to {END_OF_TIME.year - 1}")
    return moment


def format_moment(moment: int) -> str:
    return (EPOCH + timedelta(microseconds=moment // 1000)).isoformat().replace("+00:00", "Z")


def clock_setting(value: object) -> str:
    is_now = isinstance(value, str) and value.strip().lower() == NOW
    return NOW if is_now else format_moment(parse_moment(value))


def current_moment() -> str:
    return format_moment(parse_moment(datetime.now(UTC).replace(microsecond=0)))


def parse_span(text: str) -> int:
    """Read a span of time, such as "90s" or "1h30m", as nanoseconds."""
    text = text.strip().lower()
    if not text or _SPAN_PART.sub("", text):
        raise ValueError("should be a span such as 90s, 2h, 3d or 1h30m")
    seconds = sum(float(number) * SECONDS[unit] for number, unit in _SPAN_PART.findall(text))
    return round(seconds * 1e6) * 1000
