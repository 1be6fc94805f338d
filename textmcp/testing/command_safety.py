"""These functions keep the user's command from running code that came with someone else's test.

A test may bring a fixture: a folder of files, in a copy of which the app starts. There, a command
such as `./shop` would run the test's file. So paths to code are made absolute, from the folder in
which the user typed them. `Isolation.code_folder` does the same for Python's imports.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.output_files import is_executable
from textmcp.core.stored_file import StoredFile
from textmcp.project.home_files import SCRIPT
from textmcp.project.launch_warnings import INTERPRETER

INLINE_CODE = ("-m", "-c", "-e", "--eval")  # The word after these names no file.
# These take their instructions from files in the folder where they start.
RUNNERS = re.compile(r"npm|npx|pnpm|yarn|bunx?|deno|g?make|just|task|uvx?|poetry|pipenv|hatch|pdm")
INSTRUCTIONS = re.compile(
    r"(?i)(package|deno)\.jsonc?|(bunfig|pyproject|uv|poetry)\.toml|pipfile|taskfile\.ya?ml"
    r"|(gnu)?makefile|\.?justfile|\.(npm|yarn)rc(\.yml)?"
)
# With these variables, an interpreter, the loader or a library runs code of their choosing.
LOADS_CODE = re.compile(
    r"(?i).*PATH|(LD|DYLD|NODE|BUN|DENO|NPM|PNPM|YARN|BASH|GEM|BUNDLE|LUA|GIT|UV|JAVA|JDK)_.*"
    r"|(PYTHON|PERL|RUBY|PHP|CARGO|RUSTC|MAKE|DOTNET|OPENSSL|TEXTMCP|XDG).*|_JAVA_OPTIONS|GOFLAGS"
    r"|HOME|ENV|ZDOTDIR|SHELL(OPTS)?|PROMPT_COMMAND|PS[04]|VIMINIT|EXINIT|LESS(OPEN|CLOSE)"
    r"|EDITOR|VISUAL|PAGER|BROWSER"
)
# An app may well keep the place of its data in a variable whose name ends in PATH.
DATA_PATH = re.compile(r"(?!LD_|DYLD_|NODE_|GEM_|LUA_|GIT_|GCONV_|JAVA_|BUNDLE_|PKG_)\w+_PATH")


def with_absolute_code_paths(
    command: Sequence[str], files: Sequence[StoredFile], *, is_own: bool
) -> list[str]:
    """Return `command` with its program and script paths made absolute, from the current folder.

    That keeps them from naming one of `files`, the test's fixture, in which the app starts. But a
    test from the user's project (`is_own`) may keep its program there on purpose, so for such a
    test only paths that exist in the current folder are changed.
    """
    stored = {PurePosixPath(file.path).parts[0].partition(".")[0] for file in files if file.path}
    words = list(command)
    is_interpreted = False  # An interpreter has been named.
    awaits_script = False  # The code that it is to run has not been named yet.
    for index, word in enumerate(command):
        if index and (word.startswith("-") or command[index - 1] in INLINE_CODE):
            if word in INLINE_CODE:
                awaits_script = False
            continue
        is_here = os.path.lexists(word)
        is_program = os.sep in word and (not index or is_executable(word))
        is_script = index and SCRIPT.fullmatch(word) and (is_here or is_interpreted)
        is_module = awaits_script and (is_here or os.path.normpath(word).split("/")[0] in stored)
        names_code = is_program or is_script or is_module
        if names_code and "{" not in word and (is_here or not is_own):
            words[index] = os.path.abspath(word)  # noqa: PTH100 (A link must stay a link.)
        if INTERPRETER.fullmatch(Path(word).name):
            awaits_script = is_interpreted = True
        elif names_code:
            break  # What follows is the app's own arguments, which name the fixture's files.
    return words


def refuse_if_fixture_would_run(command: Sequence[str], files: Sequence[StoredFile]) -> None:
    """Raise an error if `command` could run code from `files`, the folder that a test starts in.

    That is so if it uses npm, make, `sh -c` or the like, and `files` has a script or a build file.
    """
    names = [Path(word).name for word in command]
    shells = (name for name in names if name.endswith("sh") and "-c" in command)
    runner = next(filter(RUNNERS.fullmatch, names[:3]), None) or next(shells, None)
    if runner and (code := next(filter(_is_code, files), None)):
        raise TextmcpError(
            Code.BAD_ARGUMENT,
            f"{runner} looks for code in the folder where it starts. That is this test's fixture,"
            f" which holds {code.path!r}. Give the program itself, as in -- node cli.js.",
        )


def without_code(settings: Json) -> Json:
    """Return a test's settings without those that could make the user's command run other code.

    Variables such as PYTHONPATH are dropped, and so is a `cwd` that leads out of the app's folder.
    """
    kept = dict(settings)
    if isinstance(env := settings.get("env"), dict):
        kept["env"] = {name: value for name, value in env.items() if not loads_code(name)}
    cwd = PurePosixPath(str(settings.get("cwd") or ".").removeprefix("{root}/"))
    if cwd.is_absolute() or ".." in cwd.parts or "{bin}" in str(cwd):
        del kept["cwd"]
    return kept


def loads_code(variable: str) -> bool:
    """Tell whether an environment variable of this name can make a program run other code."""
    return bool(LOADS_CODE.fullmatch(variable)) and not DATA_PATH.fullmatch(variable)


def _is_code(file: StoredFile) -> bool:
    name = PurePosixPath(file.path).name
    is_program = bool(file.data and file.mode & 0o111)
    return is_program or bool(SCRIPT.fullmatch(name) or INSTRUCTIONS.fullmatch(name))
