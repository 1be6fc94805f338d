"""When, and by what, a journal was made."""

import platform
from datetime import UTC, datetime

from textmcp import __version__
from textmcp.core.json_objects import Json


def provenance() -> Json:
    versions = {
        "textmcp": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": versions}
