"""This module supplies the creation time and the software versions that a new journal records."""

import platform
from datetime import UTC, datetime

from textmcp import __version__
from textmcp.core.json_objects import Json


def provenance() -> Json:
    """Return the metadata for a new journal: the time now (`created`), and software `versions`."""
    versions = {
        "textmcp": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": versions}
