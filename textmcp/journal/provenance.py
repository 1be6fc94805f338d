"""Says when, and by what software, a journal is made."""

import platform
from datetime import UTC, datetime

from textmcp import __version__
from textmcp.core.json_objects import Json


def provenance() -> Json:
    """Return the `created` and `versions` entries for a new journal's meta."""
    versions = {
        "textmcp": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": versions}
