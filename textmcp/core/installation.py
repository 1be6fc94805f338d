"""How this copy of textmcp was installed, and so how to install more, or the same elsewhere."""

from __future__ import annotations

import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

EXTRAS = {"app": "textual", "images": "PIL"}  # and a module that each one brings
RECEIPTS = {"uv-receipt.toml": "uv tool", "pipx_metadata.json": "pipx"}
REINSTALL = {
    "uv tool": "uv tool install {}",
    "pipx": "pipx install --force {}",
    "uvx": "uvx --from {} textmcp",
}


def tool_installer() -> str | None:
    """The key in REINSTALL of what made this environment, if it was made for textmcp alone."""
    prefix = Path(sys.prefix)
    for receipt, installer in RECEIPTS.items():
        if (prefix / receipt).exists():
            return installer
    is_in_cache = any((folder / "CACHEDIR.TAG").exists() for folder in prefix.parents)
    return "uvx" if is_in_cache and "UV" in os.environ else None


def requirement(*more_extras: str) -> str:
    """What this copy was installed from, with its extras."""
    from importlib.metadata import distribution

    extras = [extra for extra in EXTRAS if extra in more_extras or find_spec(EXTRAS[extra])]
    name = f"textmcp[{','.join(extras)}]" if extras else "textmcp"
    origin = json.loads(distribution("textmcp").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision", vcs["commit_id"])
        return f"{name} @ {vcs['vcs']}+{origin['url']}@{revision}"
    return f"{name} @ {origin['url']}" if origin else name


def install_command(package: str) -> str:
    """For the running Python. An environment that uv made has no pip."""
    python, package = shlex.quote(sys.executable), shlex.quote(package)
    if find_spec("pip"):
        return f"{python} -m pip install {package}"
    return f"uv pip install {package} --python {python}"


def needs_extra(extra: str) -> str:
    """The end of a sentence that says how to get it."""
    if installer := tool_installer():
        command = REINSTALL[installer].format(shlex.quote(requirement(extra)))
    else:
        command = install_command(f"textmcp[{extra}]")
    return f"needs the {extra} extra: {command}"
