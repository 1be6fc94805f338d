"""A throw-away home, in which an app finds no history and leaves none."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_RUNTIME_DIR": ".run",
}
LEADS_BACK = re.compile(r".*HISTFILE|(PYTHON|NODE_REPL|PSQL|SQLITE)_HISTORY|ZDOTDIR")
# Where some tools put the same on macOS.
MACOS_FOLDERS = {
    "XDG_CONFIG_HOME": "Library/Application Support",
    "XDG_CACHE_HOME": "Library/Caches",
    "XDG_DATA_HOME": "Library/Application Support",
}
# What is installed in the real home, without which the app might not build or start.
TOOLCHAINS = {
    "PYTHONUSERBASE": "HOME/.local",
    "PYENV_ROOT": "HOME/.pyenv",
    "UV_CACHE_DIR": "XDG_CACHE_HOME/uv",
    "UV_PYTHON_INSTALL_DIR": "XDG_DATA_HOME/uv/python",
    "POETRY_CACHE_DIR": "XDG_CACHE_HOME/pypoetry",
    "POETRY_CONFIG_DIR": "XDG_CONFIG_HOME/pypoetry",
    "HATCH_DATA_DIR": "XDG_DATA_HOME/hatch",
    "CARGO_HOME": "HOME/.cargo",
    "RUSTUP_HOME": "HOME/.rustup",
    "GOPATH": "HOME/go",
    "GOCACHE": "XDG_CACHE_HOME/go-build",
    "GOENV": "XDG_CONFIG_HOME/go/env",
    "VOLTA_HOME": "HOME/.volta",
    "COREPACK_HOME": "XDG_CACHE_HOME/node/corepack",
    "ASDF_DATA_DIR": "HOME/.asdf",
    "MISE_DATA_DIR": "XDG_DATA_HOME/mise",
}


def furnish(home: Path) -> None:
    for folder in XDG_FOLDERS.values():
        (home / folder).mkdir(mode=0o700, parents=True)


def moved_home(env: Mapping[str, str], home: Path) -> dict[str, str]:
    """`env`, for a program that lives in `home`."""
    return {
        **dict(_toolchains(env, Path(env.get("HOME") or home))),
        **{name: value for name, value in env.items() if not LEADS_BACK.fullmatch(name)},
        **{name: str(home / folder) for name, folder in XDG_FOLDERS.items()},
        "HOME": str(home),
    }


def _toolchains(env: Mapping[str, str], real_home: Path) -> Iterator[tuple[str, str]]:
    for name, place in TOOLCHAINS.items():
        base, rest = place.split("/", 1)
        folders = (env.get(base) or XDG_FOLDERS.get(base, ""), MACOS_FOLDERS.get(base, ""))
        if found := next(filter(os.path.exists, (real_home / at / rest for at in folders)), None):
            yield name, str(found)
