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


def recorded_with(meta: Json, package: str) -> str | None:
    """Its version, if the journal tells it."""
    versions = meta.get("versions")
    version = versions.get(package) if isinstance(versions, dict) else None
    return None if version is None else str(version)[:20]
