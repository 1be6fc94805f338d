"""This module changes an app's environment so that it uses a throw-away home folder and caches,
while tools installed in the real home, such as pyenv and rustup, keep working.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from textmcp.core.output_files import is_executable

XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_RUNTIME_DIR": ".run",
}
# On macOS some tools use these in place of the XDG folders.
MACOS_FOLDERS = {
    "XDG_CONFIG_HOME": "Library/Application Support",
    "XDG_CACHE_HOME": "Library/Caches",
    "XDG_DATA_HOME": "Library/Application Support",
}
# These are installed in the real home, and the app might not start without them.
TOOLCHAINS = {
    "PYTHONUSERBASE": "HOME/.local",
    "PYENV_ROOT": "HOME/.pyenv",
    "UV_PYTHON_INSTALL_DIR": "XDG_DATA_HOME/uv/python",
    "POETRY_CONFIG_DIR": "XDG_CONFIG_HOME/pypoetry",
    "RUSTUP_HOME": "HOME/.rustup",
    "GOENV": "XDG_CONFIG_HOME/go/env",
    "VOLTA_HOME": "HOME/.volta",
    "COREPACK_HOME": "XDG_CACHE_HOME/node/corepack",
    "ASDF_DATA_DIR": "HOME/.asdf",
    "MISE_DATA_DIR": "XDG_DATA_HOME/mise",
}
# Tools write to these, and some delete from them what the clock says is old.
CACHES = {
    "UV_CACHE_DIR": "XDG_CACHE_HOME/uv",
    "POETRY_CACHE_DIR": "XDG_CACHE_HOME/pypoetry",
    "HATCH_DATA_DIR": "XDG_DATA_HOME/hatch",
    "CARGO_HOME": "HOME/.cargo",
    "GOPATH": "HOME/go",
    "GOCACHE": "XDG_CACHE_HOME/go-build",
}
# These follow the home, unless they are set.
OTHER_CACHES = ("XDG_CACHE_HOME", "GOMODCACHE", "GRADLE_USER_HOME", "npm_config_cache")
# These folders hold the user's own files too.
SHARED_FOLDERS = {"PYTHONUSERBASE", "XDG_CACHE_HOME"}

HISTORY = re.compile(r".*HISTFILE|(PYTHON|NODE_REPL|PSQL|SQLITE)_HISTORY|ZDOTDIR")
# These name programs, libraries and certificates, which are only read.
INSTALLED = re.compile(
    r"(|LD_LIBRARY_|DYLD_\w+_|PYTHON|NODE_|CLASS|GEM_|MAN|LUA_C?|PKG_CONFIG_)PATH|PERL5LIB|SHELL"
    r"|(JAVA|GEM|PYTHON|DOTNET)_?(HOME|ROOT)|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|TERMINFO(_DIRS)?"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)"
)


def make_xdg_folders(home: Path) -> None:
    for folder in XDG_FOLDERS.values():
        (home / folder).mkdir(mode=0o700, parents=True, exist_ok=True)


def with_home(env: Mapping[str, str], home: Path) -> dict[str, str]:
    """Return `env` changed so that `home` is the program's home folder.

    A variable whose value is a path in the real home gets the same path in `home`, unless it
    locates installed tools, as RUSTUP_HOME does.
    """
    real = Path(env.get("HOME") or home)
    programs = [Path(folder) for folder in env.get("PATH", "").split(os.pathsep)]

    def moved(name: str, value: str) -> str:
        if not f"{value}/".startswith(f"{real}/") or is_toolchain(name) or name == "TMPDIR":
            return value
        path = Path(value)
        holds_programs = path != real and any(each.is_relative_to(path) for each in programs)
        stays = holds_programs or is_executable(path)
        return value if stays else str(home / path.relative_to(real))

    return {
        **dict(_toolchains_in(real, env)),
        **{name: moved(name, value) for name, value in env.items() if not HISTORY.fullmatch(name)},
        **{name: str(home / folder) for name, folder in XDG_FOLDERS.items()},
        "HOME": str(home),
    }


def with_caches(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Return `env` with every tool's cache moved into `folder`, away from the user's caches."""
    own = {name: str(folder / name.lower()) for name in (*CACHES, *OTHER_CACHES)}
    return {**env, **own, "XDG_CACHE_HOME": str(folder)}


def toolchain_folders(env: Mapping[str, str]) -> list[Path]:
    """Return the folders that hold only installed tools or their caches, such as ~/.cargo.

    Folders that also hold the user's files, such as ~/.local, are left out.
    """
    found = dict(_toolchains_in(Path(env.get("HOME", "/")), env)) | dict(env)
    names = {*TOOLCHAINS, *CACHES, *OTHER_CACHES, "VIRTUAL_ENV", "CONDA_PREFIX"} - SHARED_FOLDERS
    return [Path(found[name]) for name in names if found.get(name)]


def is_toolchain(name: str) -> bool:
    """Tell whether the environment variable `name` locates installed tools or their caches, as PATH
    and CARGO_HOME do.
    """
    return name in TOOLCHAINS or name in CACHES or bool(INSTALLED.fullmatch(name))


def _toolchains_in(real_home: Path, env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield a variable's name and a folder, such as CARGO_HOME and ~/.cargo, for each known tool or
    cache that exists in the real home.
    """
    for name, place in (TOOLCHAINS | CACHES).items():
        base, rest = place.split("/", 1)
        folders = (env.get(base) or XDG_FOLDERS.get(base, ""), MACOS_FOLDERS.get(base, ""))
        places = (real_home / folder / rest for folder in folders)
        if found := next(filter(os.path.exists, places), None):
            yield name, str(found)
