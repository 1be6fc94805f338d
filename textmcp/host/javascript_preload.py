"""This module has Node and Bun load a script of textmcp's before the app's own code."""

from pathlib import Path


def with_javascript_preload(env: dict[str, str], script: Path) -> dict[str, str]:
    """Return `env` with the variables that preload `script`, before any that it preloads now."""
    options = {"NODE_OPTIONS": f'--require "{script}"', "BUN_OPTIONS": f'"--preload={script}"'}
    return env | {name: f"{ours} {env.get(name, '')}".strip() for name, ours in options.items()}
