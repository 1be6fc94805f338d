"""This module knows the JavaScript programs that a preload harms before any code of ours runs.

No script can guard against those, so they are recognised from outside.
"""

import mmap
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from textmcp.host.command_survey import CommandSurvey

Version = tuple[int, ...]

# A packager appends the app to a runtime. Only a signature and some tables follow it.
TAIL = 2**22
COMPILED_BUN = b"\n---- Bun! ----\n"
PKG = b"PKG_EXECPATH"
READS_NODE_OPTIONS = b'"node_without_node_options": false'
ELECTRON_FILES = ("resources/app", "resources/app.asar", "../Resources/app.asar")
# An earlier compiled program takes BUN_OPTIONS for its own arguments.
BUN_WITH_OPTIONS = (1, 3, 7)
# This matches a flag that limits what Node reads.
RESTRICTION = re.compile(
    r"""
    (?: --experimental-permission | --experimental-policy | --allow-fs-read
        # An app may have a --permission of its own. So that counts only among Node's flags, as
        # in `node --no-warnings --permission`.
      | (?: \bnode(?:js)? | execPath | NODE_OPTIONS= ) (?:[ ]?-\S++)*? [ ]?--permission(?!\S)
    ) \S*
    # The next words, up to any code to evaluate, show whether Node runs a file.
    (?= (?P<rest> (?: [ ] (?! -[ep]+\b | --eval | --print ) \S+ ){0,12} ) )
    """,
    re.VERBOSE,
)
READABLE = re.compile(r"--allow-fs-read[= ]+(?=\S)([^\s*]*)(\*?)")


def refuses_node_options(survey: CommandSurvey, cwd: Path, scripts: Path) -> bool:
    """Return whether a preload in NODE_OPTIONS, from the folder `scripts`, would harm a program."""
    return any(map(_is_packaged_against_preloads, survey.executables)) or any(
        not _may_read(text, cwd, scripts) and not _reads_preloads_anyway(found, survey)
        for text in survey.texts
        for found in RESTRICTION.finditer(text)
    )


def needs_bun_options(survey: CommandSurvey) -> bool:
    """Return whether the command starts programs compiled with Bun, and all obey BUN_OPTIONS."""
    compiled = [file for file in survey.executables if _find(file, COMPILED_BUN, in_tail=True)]
    return bool(compiled) and all(_version(file, b"Bun/") >= BUN_WITH_OPTIONS for file in compiled)


def _is_packaged_against_preloads(file: Path) -> bool:
    """Return whether `file` is an Electron app, which prints an error for each option, or was made
    by a pkg that still reads the options, and crashes on a preload.
    """
    is_electron = any((file.parent / name).exists() for name in ELECTRON_FILES)
    return is_electron or bool(_find(file, PKG, in_tail=True) and _find(file, READS_NODE_OPTIONS))


def _may_read(text: str, cwd: Path, folder: Path) -> bool:
    return any(
        folder.is_relative_to(cwd / path) or (wildcard and str(folder).startswith(path))
        for path, wildcard in READABLE.findall(text)
    )


def _reads_preloads_anyway(restriction: re.Match[str], survey: CommandSurvey) -> bool:
    """Return whether Node exempts preloads. A recent one does, but only if it runs a file."""
    runs_file = re.search(r" [^-\s]\S*\.[cm]?[jt]s(?!\S)", restriction["rest"])
    nodes = [file for file in survey.executables if file.name in ("node", "nodejs")]
    versions = [_version(file, b"/release/v") for file in nodes] or [()]
    are_recent = all((22, 17) <= each < (23,) or each >= (24, 3) for each in versions)
    return bool(runs_file) and are_recent and "--experimental-policy" not in restriction[0]


def _version(file: Path, prefix: bytes) -> Version:
    """Return the version that follows `prefix` in an executable, or () if there is none."""
    found = _find(file, prefix + rb"\d+\.\d+\.\d+")
    return tuple(map(int, found.removeprefix(prefix).split(b"."))) if found else ()


def _find(file: Path, pattern: bytes, *, in_tail: bool = False) -> bytes | None:
    with suppress(OSError, ValueError):
        status = file.stat()
        if status.st_size > TAIL:  # No runtime is smaller.
            start = status.st_size - TAIL if in_tail else 0
            return _search(file, pattern, start, status.st_ctime_ns)
    return None


@cache
def _search(file: Path, pattern: bytes, start: int, _changed_at: int) -> bytes | None:
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = re.compile(pattern).search(data, start)
        return found[0] if found else None
