"""This module builds a project's programs, in the real project and with the real clock and home.

It runs the config's `build` command. It also handles commands that build before they start the app,
such as `cargo run`. In a test's copy of the project those would compile everything again, and with
a fixed clock they would delete files that look years old from the user's caches. So their building
is done here, and the test starts the built program directly.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tomllib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from textmcp.core.errors import Code, TextmcpError

CANCEL_CHECK = 0.05  # seconds
LAST_LINES = 30

# These options of `cargo run` and `go run` take the next word as their value.
CARGO_VALUES = re.compile(
    r"-[pFjZ]|--(package|bin|example|features|profile|target|target-dir|jobs|manifest-path"
    r"|lockfile-path|color|config|message-format)"
)
GO_VALUES = re.compile(
    r"--?(C|p|(asm|gc|gccgo|ld)flags|buildmode|compiler|covermode|coverpkg|exec|installsuffix|mod"
    r"|modfile|overlay|pgo|pkgdir|tags|toolexec)"
)
# These find the project's virtual environment by its folder's path, which a copy does not have.
ENVIRONMENT_MANAGERS = ("poetry", "pipenv", "hatch", "pdm", "uv")


class Program(NamedTuple):
    """A `Program` holds the command line and environment variables of an already built program.

    textmcp starts it in place of a command such as `cargo run`, which would build again.
    """

    words: Sequence[str]
    env: dict[str, str]
    separator: str | None = None  # The original command took this before the app's arguments.

    def followed_by(self, arguments: Sequence[str]) -> list[str]:
        """Return the program's command line with `arguments` appended.

        A leading separator that only the build tool needed, such as the `--` of `cargo run`, is
        dropped.
        """
        if arguments and arguments[0] == self.separator:
            arguments = arguments[1:]
        return [*self.words, *arguments]


def may_build(words: Sequence[str], folder: Path) -> bool:
    """Tell whether the command `words`, run in `folder`, may compile or install something before it
    starts the app, as `cargo run` and `uv run` do.
    """
    is_tool = Path(words[0]).name in ("cargo", "go", *ENVIRONMENT_MANAGERS) and "run" in words[1:3]
    may_call_poetry = not Path(words[0]).is_absolute() and "{" not in words[0]
    return is_tool or (may_call_poetry and _uses_poetry(folder))


def _uses_poetry(folder: Path) -> bool:
    """Tell whether `folder` is a Poetry project whose virtual environment is outside the folder.

    Poetry finds such an environment by the project's path, so a copy of the project would lack it.
    """
    has_own = (folder / ".venv").exists()
    return (folder / "poetry.lock").exists() and not has_own and bool(shutil.which("poetry"))


@dataclass(frozen=True)
class Builder:
    """A `Builder` runs build commands in a folder of the user's project, never in a
    temporary copy.
    """

    cwd: Path
    env: dict[str, str]
    output: Path  # {build} names this folder.
    expand: Callable[[str], str]
    check: Callable[[], None]  # It raises if the wait is cancelled.

    def run(self, words: Sequence[str]) -> str:
        """Run the build command `words`, wait for it, and return its standard output.

        If it fails, raise error TX103 with the last lines that it printed.
        """
        command = list(map(self.expand, words))
        try:
            process = subprocess.Popen(
                command,
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise _failure(words, f"did not start: {reason}.") from None
        with process:
            output, errors = self._await(process)
        if process.returncode:
            said = [line for line in output.splitlines() if not line.startswith('{"reason"')]
            lines = [*said[-LAST_LINES:], *errors.splitlines()[-LAST_LINES:]]
            raise _failure(words, "\n".join([f"exited {process.returncode}.", *lines]))
        return output

    def program_of(self, words: Sequence[str], *, in_copy: bool) -> Program:
        """Do only the building part of a command such as `cargo run`, and return the built
        `Program`.

        If the command can't be split so, the returned `Program` runs it unchanged.
        """
        tool, *rest = words
        toolchain = [rest.pop(0)] if rest and rest[0].startswith("+") else []
        program = None
        if rest[:1] == ["run"]:
            if Path(tool).name == "cargo":
                program = self._cargo([tool, *toolchain], rest[1:])
            elif Path(tool).name == "go":
                program = self._go(tool, rest[1:])
            elif Path(tool).name in ENVIRONMENT_MANAGERS and in_copy:
                program = self._in_environment(tool, rest[1:])
        return program or Program(words, self._poetry_environment() if in_copy else {})

    def _poetry_environment(self) -> dict[str, str]:
        """Return the variables that let `poetry run` find the project's virtual environment from a
        copy of the project, as when a Makefile calls it.

        They are empty without Poetry.
        """
        if _uses_poetry(self.cwd):
            with suppress(TextmcpError):  # Poetry has made no environment yet.
                return {"VIRTUAL_ENV": self.run(["poetry", "env", "info", "--path"]).strip()}
        return {}

    def _cargo(self, cargo: list[str], words: list[str]) -> Program | None:
        options, arguments = _split_options(words, CARGO_VALUES)
        output = self.run([*cargo, "build", "--message-format=json-render-diagnostics", *options])
        messages = [
            json.loads(line) for line in output.splitlines() if line.startswith('{"reason"')
        ]
        programs = [message for message in messages if message.get("executable")]
        if len(programs) > 1:
            programs = list(filter(_is_default_run, programs))
        if len(programs) != 1:
            return None  # Cargo will ask which one to run.
        package = {"CARGO_MANIFEST_DIR": str(Path(programs[0]["manifest_path"]).parent)}
        program = Program([programs[0]["executable"]], package, "--")
        return Program(program.followed_by(arguments), package) if arguments else program

    def _go(self, go: str, words: list[str]) -> Program | None:
        options, rest = _split_options(words, GO_VALUES)
        files = next((n for n, word in enumerate(rest) if not word.endswith(".go")), len(rest))
        end = files or 1  # The package is a list of files, or else one word.
        package, arguments = rest[:end], rest[end:]
        if not package or "@" in package[0] or any("-exec" in option for option in options):
            return None  # `go build` takes neither a version nor a program to run it with.
        folder = self.output / f"go-{zlib.crc32(repr([self.cwd, options, package]).encode()):x}"
        self.run([go, "build", *options, "-o", f"{folder}/", *package])
        built = [f"{{build}}/{path.relative_to(self.output)}" for path in folder.glob("*")]
        return Program([*built, *arguments], {}) if len(built) == 1 else None

    def _in_environment(self, manager: str, words: list[str]) -> Program | None:
        """Have a tool such as uv prepare its virtual environment, and return a `Program` that runs
        the command `words` there.

        Return None if that can't be arranged.
        """
        if not words or words[0].startswith("-"):
            return None
        listed = self.run([manager, "run", "env", "-0"]).split("\0")
        env = dict(line.split("=", 1) for line in listed if "=" in line)
        added = {name: value for name, value in env.items() if self.env.get(name) != value}
        if not (folder := env.get("VIRTUAL_ENV")):
            return None
        if not (program := Path(folder, "bin", words[0])).is_file() or "/" in words[0]:
            return Program([manager, "run", *words], {"VIRTUAL_ENV": folder})
        return Program([str(program), *words[1:]], added)

    def _await(self, process: "subprocess.Popen[str]") -> tuple[str, str]:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return process.communicate(timeout=CANCEL_CHECK)
                self.check()
        except BaseException:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def _split_options(words: list[str], with_value: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """Split `words` into the leading options and the words after them."""
    end = 0
    while end < len(words) and words[end].startswith("-") and words[end] != "--":
        end += 2 if with_value.fullmatch(words[end]) else 1
    return words[:end], words[end:]


def _is_default_run(artifact: dict[str, object]) -> bool:
    manifest = tomllib.loads(Path(str(artifact["manifest_path"])).read_text("utf-8-sig"))
    return bool(manifest["package"].get("default-run") == Path(str(artifact["executable"])).name)


def _failure(words: Sequence[str], what: str) -> TextmcpError:
    return TextmcpError(Code.START_FAILED, f"The build `{shlex.join(words)}` {what}")
