"""A throw-away home, in which an app finds no history and leaves none."""

import re
from collections.abc import Mapping
from pathlib import Path

XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_RUNTIME_DIR": ".run",
}
LEADS_BACK = re.compile(r".*HISTFILE|(PYTHON|NODE_REPL|PSQL|SQLITE)_HISTORY|ZDOTDIR")
# What is installed in the real home, without which the app might not build or start.
TOOLCHAINS = {
    "PYTHONUSERBASE": ".local",
    "PYENV_ROOT": ".pyenv",
    "UV_CACHE_DIR": ".cache/uv",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "GOPATH": "go",
    "GOCACHE": ".cache/go-build",
    "VOLTA_HOME": ".volta",
    "COREPACK_HOME": ".cache/node/corepack",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}


def furnish(home: Path) -> None:
    for folder in XDG_FOLDERS.values():
        (home / folder).mkdir(mode=0o700, parents=True)


def moved_home(env: Mapping[str, str], home: Path) -> dict[str, str]:
    """`env`, for a program that lives in `home`."""
    real = Path(env.get("HOME") or home)
    installed = {name: real / folder for name, folder in TOOLCHAINS.items()}
    return {
        **{name: str(folder) for name, folder in installed.items() if folder.is_dir()},
        **{name: value for name, value in env.items() if not LEADS_BACK.fullmatch(name)},
        **{name: str(home / folder) for name, folder in XDG_FOLDERS.items()},
        "HOME": str(home),
    }
