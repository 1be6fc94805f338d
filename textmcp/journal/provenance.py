"""When, and by what, a journal was made."""

import platform
from datetime import UTC, datetime

import wcwidth

from textmcp import __version__
from textmcp.journal.model import Json

# What a frame depends on, apart from the output.
EMULATOR = {"textmcp": __version__, "wcwidth": wcwidth.__version__}


def provenance() -> Json:
    system = {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": EMULATOR | system}


def is_from_this_emulator(meta: Json) -> bool:
    versions = meta.get("versions")
    return not isinstance(versions, dict) or all(
        versions.get(name, version) == version for name, version in EMULATOR.items()
    )
