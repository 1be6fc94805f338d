"""This module finds an app's command in pyproject.toml, package.json, Cargo.toml or go.mod."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.installation import tool_installer
from textmcp.core.odd_characters import with_odd_character
from textmcp.project.portable_settings import OWN_BIN

PYTHON_LOCKS = {"uv.lock": "uv sync", "poetry.lock": "poetry install", "pdm.lock": "pdm install"}
NODE_LOCKS = {"bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
# In a fresh home, npm would ask its registry for a newer npm at every run.
NPM_RUN = ["npm", "run", "--silent", "--no-update-notifier"]


class FoundApp(NamedTuple):
    """A `FoundApp` holds the commands that install, build and start a project's app, as
    `textmcp init` has worked them out from a file such as package.json.
    """

    command: list[str]
    env: dict[str, str] | None = None
    install: str = ""  # This shell command gets it ready in a new checkout.
    source: str = ""  # This is the file that names it.
    build: list[str] | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Return the `build`, `command` and `env` settings to write to textmcp.toml for
        this app.
        """
        settings = {"build": self.build, "command": self.command, "env": self.env}
        return {name: value for name, value in settings.items() if value}


def find_app(root: Path) -> FoundApp | None:
    for name, read in READERS.items():
        if (root / name).is_file():
            text = ""
            try:
                text = (root / name).read_text(encoding="utf-8-sig")
                program = read(root, text)
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                cause = with_odd_character(str(error), text)
                message = f"Cannot read {root / name}: {cause}. Give the command after --."
                raise TextmcpError(Code.BAD_CONFIG, message) from None
            if program:
                return program._replace(source=name)
    return None


def apps_below(root: Path) -> Iterator[Path]:
    """Yield the folders up to two levels below `root` that have an app, as in a monorepo."""
    files = (file for name in READERS for up in ("*", "*/*") for file in root.glob(f"{up}/{name}"))
    for folder in sorted({file.parent for file in files}):
        if not re.search(r"(^|/)(\.|node_modules/)", folder.relative_to(root).as_posix()):
            with suppress(TextmcpError, OSError):
                if find_app(folder):
                    yield folder


def in_virtualenv(root: Path, name: str) -> str | None:
    """Return the path of the program `name` in the project's virtual environment, in a form such as
    `{root}/.venv/bin/name`, or None if it is not there.
    """
    own = [root / ".venv", *(file.parent for file in sorted(root.glob("*/pyvenv.cfg")))]
    shared = [folder / ".venv" for folder in _workspace(root) if (folder / "uv.lock").exists()]
    programs = (folder / "bin" / name for folder in own + shared if "/" not in name)
    program = next(filter(Path.is_file, programs), None)
    return f"{{root}}/{os.path.relpath(program, root)}" if program else None


def _python(root: Path, text: str) -> FoundApp | None:
    values = tomllib.loads(text)
    tables = (values.get("project", {}), values.get("tool", {}).get("poetry", {}))
    scripts = {name: entry for table in tables for name, entry in table.get("scripts", {}).items()}
    project = next((table["name"] for table in tables if "name" in table), root.name)
    install = _by_lock_file(root, PYTHON_LOCKS) or "pip install -e ."
    python = in_virtualenv(root, "python")
    # Poetry keeps its environment outside the project, where only Poetry can find it.
    needs_poetry = install == "poetry install" and not python and shutil.which("poetry")
    runner = ["poetry", "run"] if needs_poetry else []
    python = python or ("python3" if runner or tool_installer() else "{bin}/python")
    sources = root / "src" if (root / "src").is_dir() else root
    env = {"PYTHONPATH": "{root}" if sources == root else "{root}/src"}
    if name := _likeliest(scripts, project):
        entry = str(scripts[name]).partition("[")[0].replace(" ", "")
        module, _, function = entry.partition(":")
        script = name if runner else in_virtualenv(root, name) or _installed_script(name, module)
        top = sources / module.partition(".")[0]
        if script or not (top.is_dir() or top.with_suffix(".py").is_file()):
            return FoundApp([*runner, script or name], install=install)
        source = f"import sys, {module}; sys.exit({module}.{function}())"
        return FoundApp([python, "-c", source], env, install)
    packages = sorted(main.parent.name for main in sources.glob("*/__main__.py"))
    if package := _likeliest(packages, project):
        return FoundApp([*runner, python, "-m", package], env, install)
    for file in ("main.py", "app.py", f"{project.replace('-', '_')}.py"):
        if (root / file).is_file():
            return FoundApp([*runner, python, f"{{root}}/{file}"], install=install)
    return None


def _installed_script(name: str, module: str) -> str | None:
    """Return the command for the project's Python script `name`, or None if it is not installed.

    The command is `{bin}/name` for a script beside textmcp's Python, or `name` for one on PATH.

    An unrelated program may have the same name, so the script must import the project's module.
    """
    for word, path in ((f"{{bin}}/{name}", OWN_BIN / name), (name, shutil.which(name))):
        if path and Path(path).is_file() and f"from {module} ".encode() in Path(path).read_bytes():
            return word
    return None


def _node(root: Path, text: str) -> FoundApp | None:
    package = json.loads(text)
    project = package.get("name", root.name).rpartition("/")[2]
    bins, scripts = package.get("bin") or {}, package.get("scripts", {})
    bins = {project: bins} if isinstance(bins, str) else bins
    manager = _by_lock_file(root, NODE_LOCKS) or "npm"
    install = f"{manager} install" + (f" && {manager} run build" if "build" in scripts else "")
    run = [manager, "run", "--silent"] if manager in ("bun", "pnpm") else NPM_RUN
    file, main = bins.get(_likeliest(bins, project)), package.get("main")
    # A `dev` script beside a `bin` that is not built yet is usually the compiler's watch mode.
    if file and ((root / file).is_file() or "start" not in scripts):
        return FoundApp(_node_file(root, file), install=install)
    is_monorepo = "workspaces" in package or (root / "pnpm-workspace.yaml").exists()
    wanted = ["start"] if is_monorepo else ["start", "dev"]  # There, `dev` runs every package.
    if script := next((name for name in wanted if name in scripts), None):
        return FoundApp([*run, script], install=install)
    if main and (root / main).is_file():
        return FoundApp(_node_file(root, main), install=install)
    return None


def _node_file(root: Path, name: str) -> list[str]:
    """Return the command that runs a script as its #! line says, even if it is not executable."""
    first_line = ""
    with suppress(OSError), (root / name).open(encoding="utf-8-sig", errors="replace") as source:
        first_line = source.readline()
    named = re.match(r"#! *\S*/(?:env +(?:-S +)?)?(.+)", first_line)
    return [*(named[1].split() if named else ["node"]), f"{{root}}/{Path(name).as_posix()}"]


def _rust(root: Path, text: str) -> FoundApp | None:
    manifest = tomllib.loads(text)
    members = manifest.get("workspace", {}).get("members", [])
    files = (file for member in members for file in sorted(root.glob(f"{member}/Cargo.toml")))
    crates = {root: manifest} | {f.parent: tomllib.loads(f.read_text("utf-8-sig")) for f in files}
    apps = {crate["package"]["name"]: at for at, crate in crates.items() if _binaries(at, crate)}
    if not (package := _likeliest(apps, manifest.get("package", {}).get("name", root.name))):
        return None
    folder = apps[package]
    binaries = _binaries(folder, crates[folder])
    binary = crates[folder]["package"].get("default-run") or _likeliest(binaries, package) or ""
    # The members of a workspace share one target folder. Naming it keeps it the same everywhere.
    top = next((at for at in _workspace(root) if (at / "Cargo.lock").exists()), root)
    target = os.path.relpath(top / "target", root)
    build = ["cargo", "build", "--quiet", "--package", package, "--bin", binary]
    return FoundApp([f"{{root}}/{target}/debug/{binary}"], build=[*build, "--target-dir", target])


def _binaries(folder: Path, crate: dict[str, Any]) -> list[str]:
    if "package" not in crate:
        return []
    named = [target["name"] for target in crate.get("bin", [])]
    if not named and (folder / "src/main.rs").exists():
        named = [crate["package"]["name"]]
    return list(dict.fromkeys(named + sorted(path.stem for path in folder.glob("src/bin/*"))))


def _go(root: Path, text: str) -> FoundApp | None:
    module = re.search(r'(?m)^module\s+\S*?([^/\s"]+)(?:/v\d+)?"?\s*(?://.*)?$', text)
    commands = [folder.name for folder in sorted(root.glob("cmd/*")) if _is_go_main(folder)]
    project = module[1] if module else root.name
    name = project if _is_go_main(root) else _likeliest(commands, project)
    if not name:
        return None
    package = "." if _is_go_main(root) else f"./cmd/{name}"
    return FoundApp(
        [f"{{build}}/{name}"], build=["go", "build", "-o", f"{{build}}/{name}", package]
    )


def _is_go_main(folder: Path) -> bool:
    """Tell whether a folder holds a Go program. Files that the build ignores do not count."""
    sources = [file.read_text("utf-8-sig", "replace") for file in folder.glob("*.go")]
    built = (source for source in sources if "//go:build ignore" not in source)
    return any(re.search(r"(?m)^package main\b", source) for source in built)


def _workspace(root: Path) -> Iterator[Path]:
    """Yield the project's folder `root`, and then each parent up to the top of its git
    repository.
    """
    for folder in (root, *root.parents):
        yield folder
        if (folder / ".git").exists():
            return


def _by_lock_file(root: Path, locks: dict[str, str]) -> str | None:
    found = (locks[name] for at in _workspace(root) for name in locks if (at / name).exists())
    return next(found, None)


def _likeliest(names: Iterable[str], project: str) -> str | None:
    """Return the one of `names` that matches the name `project`, or else the first, or
    else None.
    """
    wanted = project.lower().replace("_", "-")
    return min(names, key=lambda name: name.lower().replace("_", "-") != wanted, default=None)


READERS: dict[str, Callable[[Path, str], FoundApp | None]] = {
    "pyproject.toml": _python,
    "package.json": _node,
    "Cargo.toml": _rust,
    "go.mod": _go,
}
