"""This module fixes an app's clock and random seed where the app can't be traced.

It sets environment variables that load a hook into Python, Node or Bun, or that preload
libfaketime.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from decimal import Decimal
from functools import cache
from itertools import dropwhile, takewhile
from pathlib import Path
from stat import S_ISGID, S_ISUID

from textmcp.bridge.pins import process_tree, shared_folder
from textmcp.bridge.pins.hash_secret import PRELOAD
from textmcp.bridge.pins.seeded_random import SeededRandom
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.scratch_folders import scratch_folder
from textmcp.host.elf import Elf
from textmcp.host.javascript_preload import with_javascript_preload
from textmcp.host.pins import Clock, Pins

BRIDGE = Path(__file__).resolve().parents[1] / "bridge"
JAVASCRIPT_HOOK = BRIDGE / "pins/hook.cjs"
HOOKED = re.compile(r"(python|pypy)[\d.]*|node(js)?|bun")
IGNORES_HOOK = re.compile(r"-[a-zA-Z]*[IES]")  # With these options, Python does not load our hook.
ENV_WORD = re.compile(r"-S$|\w+=")  # `env` takes these words before the program.
LIBRARY_FOLDERS = ("/usr/lib", "/usr/lib64", "/usr/local/lib", "/opt/homebrew/lib")
LIBRARY_NAMES = ("libfaketimeMT.so.1", "libfaketime.1.dylib")
# Programs in these folders ignore a preloaded library.
PROTECTED_ON_MACOS = re.compile(r"/(bin|sbin|System|usr/(?!local/))")


def traced_environment(env: dict[str, str], pins: Pins) -> dict[str, str]:
    """Return `env` with variables that load hooks to seed the random generators of Node, Bun and
    Bash.

    Tracing the app is not enough to make those repeatable.
    """
    if pins.seed is None:
        return env
    bash = {"BASH_ENV": str(BRIDGE / "pins/hook.bash"), "TEXTMCP_BASH_ENV": env.get("BASH_ENV", "")}
    return with_javascript_preload(env, JAVASCRIPT_HOOK) | bash | _seed_variable(pins.seed)


class PinningHooks:
    """`PinningHooks` prepares an environment that fixes the clock and random seed of a program that
    can't be traced, by loading a hook into Python, Node or Bun, or libfaketime.

    The constructor raises error TX121 if neither way works for the program. Its argument `cause`
    says why tracing failed. Otherwise the program is to be started with `command` and `env`.
    """

    def __init__(
        self, pins: Pins, cause: str, command: list[str], cwd: Path, env: dict[str, str]
    ) -> None:
        program, options = _interpreter(command, cwd, env)
        library = None
        if HOOKED.fullmatch(program.name) and not any(map(IGNORES_HOOK.match, options)):
            reach = "Python, Node and Bun"
        elif pins.seed is None and _takes_preload(program) and (library := find_libfaketime()):
            reach = "programs that libfaketime reaches, which static and Go ones are not"
        else:
            raise _refusal(pins, cause, program)
        self.warning = f"The {pins} can be fixed only in {reach}, because {cause}."
        if pins.seed is not None:
            self.warning += " What depends on an address, such as a set of objects, may vary."
        self._scratch = ExitStack()
        # The hooks read the pins from this folder, and write in it what they have to share.
        folder = self.folder = self._scratch.enter_context(scratch_folder())
        self._problems = self._scratch.enter_context((folder / shared_folder.PROBLEMS).open("x+b"))
        self._reported: set[str] = set()
        self.command = command
        self._clock_file = folder / (shared_folder.FAKETIME if library else shared_folder.CLOCK)
        self.env = with_javascript_preload(env, JAVASCRIPT_HOOK) | {"TEXTMCP_PINS": str(folder)}
        self._prepend("PYTHONPATH", str(BRIDGE / "inject"))
        if pins.clock:
            self.set_clock(pins.clock)
        if pins.clock and not library:  # Under `node --permission`, the file can't be read.
            self.env["TEXTMCP_CLOCK"] = self._clock_file.read_text()
        if not library and (compiled := _compiled_hooks()):
            (folder / shared_folder.LIBRARY).write_bytes(compiled)
        if pins.seed is not None:
            self._set_seed(pins.seed)
        if library:
            self._preload(library)
            if sys.platform == "darwin":
                self.command = _keeping(PRELOAD, command, cwd, self.env)

    def set_clock(self, clock: Clock) -> None:
        seconds = Decimal(clock.now() - clock.runs * time.time_ns()).scaleb(-9)
        draft = self._clock_file.with_suffix(".new")
        with draft.open("x") as file:  # A link that the app has put there is not followed.
            file.write(f"{seconds:+.9f}" if clock.runs else f"{seconds:.9f}")
        draft.replace(self._clock_file)

    def take_problems(self) -> list[str]:
        """Return what the hooks have failed to apply, in sentences that were not returned yet."""
        if self._problems.closed:
            return []
        lines = self._problems.read(2**16).decode(errors="replace").splitlines()
        new = [line for line in dict.fromkeys(lines) if line not in self._reported]
        self._reported.update(new)
        return new

    def close(self) -> None:
        self._scratch.close()

    def _set_seed(self, seed: int) -> None:
        hash_seed = str(2**31 + seed % 2**31)  # It must be one that no user would choose.
        self.env = {"PYTHONHASHSEED": hash_seed} | self.env | _seed_variable(seed)
        (self.folder / shared_folder.HASH_SEED).write_text(hash_seed)

    def _preload(self, library: Path) -> None:
        self._prepend(PRELOAD, str(library))
        self.env |= {"FAKETIME_TIMESTAMP_FILE": str(self._clock_file), "FAKETIME_FMT": "%s"}
        switches = ("FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT")
        self.env |= dict.fromkeys(switches, "1")

    def _prepend(self, variable: str, path: str) -> None:
        self.env[variable] = os.pathsep.join(filter(None, [path, self.env.get(variable)]))


def _seed_variable(seed: int) -> dict[str, str]:
    random = SeededRandom(str(seed).encode()).split("app")
    return {process_tree.VARIABLE: process_tree.describe(random, process_tree.WHOLE)}


@cache
def _compiled_hooks() -> bytes | None:
    """Return a library of the Python hook's parts in C, or None if it can't be compiled."""
    # Without the developer tools, a Mac's `cc` would open a dialog that offers them.
    checks = [["xcode-select", "-p"]] if sys.platform == "darwin" else []
    with suppress(OSError, subprocess.SubprocessError), scratch_folder() as folder:
        library = folder / shared_folder.LIBRARY
        build = ["cc", "-shared", "-fPIC", "-o", str(library), *map(str, BRIDGE.glob("pins/*.c"))]
        for command in (*checks, build):
            subprocess.run(command, input=b"", capture_output=True, check=True, timeout=60)
        return library.read_bytes()
    return None


def _keeping(variable: str, command: list[str], cwd: Path, env: dict[str, str]) -> list[str]:
    """Return `command`, changed so that `variable` outlives any `env` program on the way.

    macOS removes DYLD_ variables as it starts one of its own programs, but `env` can set one anew.
    """
    launcher, *arguments = command
    if Path(launcher).name == "env":
        settings = [word for word in takewhile(ENV_WORD.match, arguments) if word != "-S"]
        rest = list(dropwhile(ENV_WORD.match, arguments))
        rest = rest and _keeping(variable, rest, cwd, env)
        return [launcher, *settings, f"{variable}={env[variable]}", *rest]
    script = _find(launcher, cwd, env)
    if (line := _shebang(script)) and Path(line[0]).name == "env":
        return _keeping(variable, [*line, str(script), *arguments], cwd, env)
    return command


def _interpreter(command: list[str], cwd: Path, env: dict[str, str]) -> tuple[Path, list[str]]:
    """Return the executable that `command` really starts, looking through `env` and `#!` lines, and
    a list with its first argument, if any.
    """
    while Path(command[0]).name == "env" and command[1:]:
        command = list(dropwhile(ENV_WORD.match, command[1:])) or ["env"]
    program = _find(command[0], cwd, env)
    if (line := _shebang(program)) and not HOOKED.fullmatch(program.name):
        with suppress(RecursionError):
            return _interpreter(line, cwd, env)
    return program, command[1:2]


def _find(name: str, cwd: Path, env: dict[str, str]) -> Path:
    name = str(cwd / name) if os.sep in name else name
    return Path(shutil.which(name, path=env.get("PATH")) or name)


def _shebang(program: Path) -> list[str]:
    """Return the words of the program's `#!` line, or none if it is no script."""
    with suppress(OSError), program.open("rb") as file:
        if (line := os.fsdecode(file.readline(256))).startswith("#!"):
            return line[2:].split()
    return []


def _takes_preload(program: Path) -> bool:
    with suppress(OSError, ValueError):
        elf = Elf.of_file(str(program))
        if program.stat().st_mode & (S_ISUID | S_ISGID):
            return False
        if sys.platform == "darwin":
            is_go = elf.data.find(b"\xff Go buildinf:") >= 0
            return not (is_go or PROTECTED_ON_MACOS.match(str(program.resolve())))
        return ".interp" in elf.sections and not elf.is_go
    return False


def find_libfaketime() -> Path | None:
    patterns = [f"{under}faketime/{name}" for under in ("", "*-linux-*/") for name in LIBRARY_NAMES]
    found = (Path(folder).glob(pattern) for folder in LIBRARY_FOLDERS for pattern in patterns)
    return next((path for paths in found for path in paths), None)


def _refusal(pins: Pins, cause: str, program: Path) -> TextmcpError:
    advice = "Without tracing, only a Python, Node or Bun program can have that."
    if _takes_preload(program):
        advice += " With libfaketime installed, this one can have a clock."
    message = f"Cannot fix the {pins} of {program.name}: {cause}. {advice}"
    return TextmcpError(Code.UNSUPPORTED_SYSTEM, message)
