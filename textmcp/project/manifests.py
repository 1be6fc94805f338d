"""Finding the command of a project's app in the files that its language keeps."""

import json
import re
import shutil
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from textmcp.errors import Code, TextmcpError
from textmcp.project.launch import OWN_BIN

NODE_LOCKS = {"bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm"}
# uv and pipx leave these in an environment that they made for one tool.
TOOL_RECEIPTS = ("uv-receipt.toml", "pipx_metadata.json")


class Program(NamedTuple):
    command: list[str]
    source: str = ""  # the file that says so
    env: dict[str, str] | None = None


def find_app(root: Path) -> Program | None:
    readers: dict[str, Callable[[Path, str], Program | None]] = {
        "pyproject.toml": _python,
        "package.json": _node,
        "Cargo.toml": _rust,
        "go.mod": _go,
    }
    for name, read in readers.items():
        if (root / name).is_file():
            try:
                program = read(root, (root / name).read_text(encoding="utf-8-sig"))
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                message = f"Cannot read {root / name}: {error}. Give the command after --."
                raise TextmcpError(Code.BAD_CONFIG, message) from None
            if program:
                return program._replace(source=name)
    return None


def is_built(command: list[str]) -> bool:
    """Whether it compiles the app first, which may take minutes."""
    return command[:2] in (["cargo", "run"], ["go", "run"])


def _python(root: Path, text: str) -> Program | None:
    values = tomllib.loads(text)
    tables = (values.get("project", {}), values.get("tool", {}).get("poetry", {}))
    scripts = {name: entry for table in tables for name, entry in table.get("scripts", {}).items()}
    project = next((table["name"] for table in tables if "name" in table), root.name)
    python = _interpreter(root)
    folder = "src" if (root / "src").is_dir() else "."
    env = {"PYTHONPATH": "{root}/src" if folder == "src" else "{root}"}
    if not (name := _likeliest(scripts, project)):
        packages = (main.parent.name for main in (root / folder).glob("*/__main__.py"))
        package = _likeliest(sorted(packages), project)
        return Program([python, "-m", package], env=env) if package else None
    if (root / ".venv/bin" / name).exists():
        return Program([f"{{root}}/.venv/bin/{name}"])
    module, _, function = str(scripts[name]).partition("[")[0].replace(" ", "").partition(":")
    # A program of that name may be a stranger, but an installed script imports its module.
    for word, path in ((f"{{bin}}/{name}", OWN_BIN / name), (name, shutil.which(name))):
        if path and Path(path).is_file() and f"from {module} ".encode() in Path(path).read_bytes():
            return Program([word])
    source = f"import sys, {module}; sys.exit({module}.{function}())"
    top = root / folder / module.partition(".")[0]
    is_here = top.is_dir() or top.with_suffix(".py").is_file()
    return Program([python, "-c", source], env=env) if is_here else Program([name])


def _interpreter(root: Path) -> str:
    """The one that is likeliest to have the app's packages."""
    if (root / ".venv/bin/python").exists():
        return "{root}/.venv/bin/python"
    is_alone = any((OWN_BIN.parent / name).exists() for name in TOOL_RECEIPTS)
    return "python3" if is_alone else "{bin}/python"


def _node(root: Path, text: str) -> Program | None:
    package = json.loads(text)
    project = package.get("name", root.name).rpartition("/")[2]
    bins = package.get("bin") or {}
    bins = {project: bins} if isinstance(bins, str) else bins
    manager = next((name for lock, name in NODE_LOCKS.items() if (root / lock).exists()), "npm")
    script = next((name for name in ("start", "dev") if name in package.get("scripts", {})), None)
    files = [bins.get(_likeliest(bins, project)), None if script else package.get("main")]
    for file in (Path(name) for name in files if name and (root / name).is_file()):
        with (root / file).open(errors="replace") as source:
            named = re.match(r"#!\S+/(?:env +(?:-S +)?)?(\w+)", source.readline())
        return Program([named[1] if named else "node", f"{{root}}/{file.as_posix()}"])
    return Program([manager, "run", "--silent", script]) if script else None


def _rust(root: Path, text: str) -> Program | None:
    manifest = tomllib.loads(text)
    members = manifest.get("workspace", {}).get("members", [])
    files = (file for member in members for file in sorted(root.glob(f"{member}/Cargo.toml")))
    crates = {root: manifest} | {f.parent: tomllib.loads(f.read_text("utf-8-sig")) for f in files}
    for folder, crate in crates.items():
        if binaries := _binaries(folder, crate):
            package = crate["package"]
            name = package.get("default-run") or _likeliest(binaries, package["name"])
            which = ["--package", package["name"]] * (folder != root)
            which += ["--bin", name] * (len(binaries) > 1)
            return Program(["cargo", "run", "--quiet", *which])
    return None


def _binaries(folder: Path, crate: dict[str, Any]) -> list[str]:
    if "package" not in crate:
        return []
    named = [target["name"] for target in crate.get("bin", [])]
    main = [crate["package"]["name"]] * (not named and (folder / "src/main.rs").exists())
    return list(dict.fromkeys(main + named + sorted(p.stem for p in folder.glob("src/bin/*"))))


def _go(root: Path, text: str) -> Program | None:
    def is_main(folder: Path) -> bool:
        sources = (file.read_bytes() for file in folder.glob("*.go"))
        return any(re.search(rb"(?m)^package main\b", source) for source in sources)

    module = re.search(r"(?m)^module\s+\S*?([^/\s]+)(?:/v\d+)?\s*$", text)
    commands = [folder.name for folder in sorted(root.glob("cmd/*")) if is_main(folder)]
    name = _likeliest(commands, module[1] if module else root.name)
    package = "." if is_main(root) else name and f"./cmd/{name}"
    return Program(["go", "run", package]) if package else None


def _likeliest(names: Iterable[str], project: str) -> str | None:
    """The one that is named as the project is, or else the first."""
    wanted = project.lower().replace("_", "-")
    return min(names, key=lambda name: name.lower().replace("_", "-") != wanted, default=None)
