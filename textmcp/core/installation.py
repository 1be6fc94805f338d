"""This module works out how textmcp was installed, to advise on installing it or an extra."""

from __future__ import annotations

import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

EXTRAS = {"app": "textual", "images": "PIL"}  # Each extra is known by a module that it brings.
RECEIPTS = {"uv-receipt.toml": "uv tool", "pipx_metadata.json": "pipx"}
REINSTALL = {
    "uv tool": "uv tool install {}",
    "pipx": "pipx install --force {}",
    "uvx": "uvx --from {} textmcp",
}


def tool_installer() -> str | None:
    """Return "uv tool", "pipx" or "uvx" if one of them made this environment for textmcp alone."""
    prefix = Path(sys.prefix)
    for receipt, installer in RECEIPTS.items():
        if (prefix / receipt).exists():
            return installer
    is_in_cache = any((folder / "CACHEDIR.TAG").exists() for folder in prefix.parents)
    return "uvx" if is_in_cache and "UV" in os.environ else None


def requirement(*more_extras: str) -> str:
    """Return the pip requirement that this copy was installed from, with its extras."""
    from importlib.metadata import distribution

    extras = [extra for extra in EXTRAS if extra in more_extras or find_spec(EXTRAS[extra])]
    name = f"textmcp[{','.join(extras)}]" if extras else "textmcp"
    origin = json.loads(distribution("textmcp").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision", vcs["commit_id"])
        return f"{name} @ {vcs['vcs']}+{origin['url']}@{revision}"
    return f"{name} @ {origin['url']}" if origin else name


def install_command(package: str) -> str:
    """Return the shell command that installs a package into the running Python, by pip or uv."""
    python, package = shlex.quote(sys.executable), shlex.quote(package)
    if find_spec("pip"):
        return f"{python} -m pip install {package}"
    return f"uv pip install {package} --python {python}"


def needs_extra(extra: str) -> str:
    """Return the words "needs the NAME extra", with the command that installs it."""
    if installer := tool_installer():
        command = REINSTALL[installer].format(shlex.quote(requirement(extra)))
    else:
        command = install_command(f"textmcp[{extra}]")
    return f"needs the {extra} extra: {command}"
