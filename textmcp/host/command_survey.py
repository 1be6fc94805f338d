"""This module finds out what a command is likely to start, by reading it and its scripts.

It runs nothing, since the command may come from a test that is not trusted.
"""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

DEEPEST = 4  # So many scripts may lead from the command to a program.
LONGEST_SCRIPT = 2**16
WORD = re.compile(r"""[^\s"'`,;&|()\[\]{}]+""")
# A shell runs the first word of each statement, after any variables and `exec` or `env`.
PROGRAM_NAME = re.compile(r"(?:^|[;&|(])[ \t]*(?:(?:exec|env|\w+=\S*) +)*([\w.-]+)(?=\s|$)", re.M)
SHELL_LINE = re.compile(r"#!.*\b(ba|da|k|z)?sh\b")
SOURCE_SUFFIX = re.compile(r"\.([cm]?[jt]sx?|py|rb|pl)")
SOURCE_COMMENT = re.compile(r"(?:^|(?<=\s))(?:// .*|# .*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?)", re.M)
MAKE_RULE = re.compile(r"^([^\s:=#.][^\n:=]*):(?!=)(.*(?:\n\t.*)*)", re.M)
PACKAGE_RUNNERS = {"npm", "pnpm", "yarn", "bun", "node"}


class CommandSurvey:
    """A `CommandSurvey` holds the texts and executables that a command leads to.

    It follows shell scripts, Makefiles and the scripts of package.json. Of a script in any other
    language it takes the text, and the executables that its npm package ships.
    """

    def __init__(self, command: list[str], cwd: Path, path: str | None) -> None:
        self.texts: list[str] = []  # Each has its words separated by single spaces.
        self.executables: list[Path] = []
        self._cwd = cwd
        self._path = path
        self._seen: set[Path] = set()
        self._scripts = _manifest_table(cwd, "scripts")
        self._visit(cwd / command[0], DEEPEST)  # Its path may hold spaces.
        self._read_commands(" ".join(command), cwd, DEEPEST)

    def _read_commands(self, text: str, folder: Path, depth: int) -> None:
        """Follow what the shell commands in `text` name. They come from a file in `folder`."""
        text = re.sub(r"(?m)^\s*#.*", "", text)
        words = self._keep(text)
        if depth <= 0:
            return
        names = {Path(word).name for word in words}
        for name in dict.fromkeys(PROGRAM_NAME.findall(text)):
            self._visit_program(name, depth)
        for word in dict.fromkeys(words):
            self._visit(self._cwd / word, depth)
            if "/" in word:  # A script names its neighbours as in "$here/app".
                self._visit(folder / word.partition("/")[2], depth)
            if names & PACKAGE_RUNNERS and word in self._scripts:
                self._read_commands(str(self._scripts.pop(word)), self._cwd, depth - 1)
        if "make" in names:
            self._read_commands(_recipes(self._cwd / "Makefile", words), self._cwd, depth - 1)

    def _visit_program(self, name: str, depth: int) -> None:
        if found := shutil.which(name, path=self._path):
            self._visit(Path(found), depth)
        self._visit(self._cwd / "node_modules/.bin" / name, depth)

    def _visit(self, file: Path, depth: int) -> None:
        with suppress(OSError, ValueError):
            # A file in /proc has no size, and reading it may block.
            is_readable = file.is_file() and file.stat().st_size > 0
            if not is_readable or (file := file.resolve()) in self._seen:
                return
            self._seen.add(file)
            with file.open("rb") as stream:
                start = stream.read(LONGEST_SCRIPT)
            if b"\0" not in start:
                self._read_script(file, os.fsdecode(start), depth - 1)
            elif os.access(file, os.X_OK):
                self.executables.append(file)

    def _read_script(self, file: Path, text: str, depth: int) -> None:
        if SHELL_LINE.match(text) or file.suffix == ".sh":
            self._read_commands(text, file.parent, depth)
        elif text.startswith("#!"):
            self._keep(SOURCE_COMMENT.sub("", text))
            interpreter = re.sub(r"^\S*/env( -S)? ", "", text[2:].partition("\n")[0].strip())
            self._read_commands(f"{interpreter} {file}", file.parent, depth)
            for executable in _shipped_with(file):
                self._visit(executable, depth)
        elif SOURCE_SUFFIX.fullmatch(file.suffix):
            self._keep(SOURCE_COMMENT.sub("", text))

    def _keep(self, text: str) -> list[str]:
        if words := WORD.findall(text):
            self.texts.append(" ".join(words))
        return words


def _recipes(makefile: Path, arguments: list[str]) -> str:
    """Return a Makefile's variables, and the rules that `make` with these arguments leads to."""
    if not os.path.isfile(makefile) or not os.access(makefile, os.R_OK):  # noqa: PTH113
        return ""
    text = makefile.read_text(errors="replace")
    rules = {name: rule[2] for rule in MAKE_RULE.finditer(text) for name in rule[1].split()}
    wanted = [word for word in arguments if word in rules] or list(rules)[:1]
    parts = [MAKE_RULE.sub("", text)]
    while wanted:
        parts.append(rules.pop(wanted.pop(), ""))
        wanted += [word for word in WORD.findall(parts[-1]) if word in rules]
    return "\n".join(parts)


def _shipped_with(launcher: Path) -> list[Path]:
    """Return the executables that an npm package's launcher may start.

    Such a package has an optional dependency for each platform, of which npm installs one.
    """
    homes = launcher.parents[:3]
    names = [name for home in homes for name in _manifest_table(home, "optionalDependencies")]
    packages = [home / "node_modules" / name for name in names for home in launcher.parents]
    files = [file for at in packages for pattern in ("*", "bin/*") for file in at.glob(pattern)]
    return [file for file in files if os.access(file, os.X_OK)]


def _manifest_table(folder: Path, key: str) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        if (file := folder / "package.json").is_file():
            return {**json.loads(file.read_bytes())[key]}
    return {}
