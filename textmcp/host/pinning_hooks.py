"""This module fixes an app's clock and random seed where the app can't be traced.

It sets environment variables that load a hook into Python, Node or Bun, or that preload
libfaketime.
"""

import os
import re
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from decimal import Decimal
from pathlib import Path
from stat import S_ISGID, S_ISUID

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.scratch_folders import scratch_folder
from textmcp.host.elf import Elf
from textmcp.host.javascript_preload import with_javascript_preload
from textmcp.host.pins import Clock, Pins

BRIDGE = Path(__file__).resolve().parents[1] / "bridge"
JAVASCRIPT_HOOK = BRIDGE / "pins/hook.cjs"
HOOKED = re.compile(r"(python|pypy)[\d.]*|node(js)?|bun")
IGNORES_HOOK = re.compile(r"-[a-zA-Z]*[IES]")  # With these options, Python does not load our hook.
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
    return with_javascript_preload(env, JAVASCRIPT_HOOK) | bash


class PinningHooks:
    """`PinningHooks` prepares an environment that fixes the clock and random seed of a program that
    can't be traced, by loading a hook into Python, Node or Bun, or libfaketime.

    The constructor raises error TX121 if neither way works for the program. Its argument `cause`
    says why tracing failed.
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
        self._scratch = ExitStack()
        # The hooks read the pins from this folder, and write in it to count the processes.
        folder = self.folder = self._scratch.enter_context(scratch_folder())
        self._clock_file = folder / ("faketime" if library else "clock")
        self.env = with_javascript_preload(env, JAVASCRIPT_HOOK) | {"TEXTMCP_PINS": str(folder)}
        self._prepend("PYTHONPATH", str(BRIDGE / "inject"))
        if pins.clock:
            self.set_clock(pins.clock)
        if pins.seed is not None:
            (folder / "seed").write_text(str(pins.seed))
            self.env.setdefault("PYTHONHASHSEED", str(pins.seed % (2**32 - 1) + 1))
        if library:
            self._preload(library)

    def set_clock(self, clock: Clock) -> None:
        seconds = Decimal(clock.now() - clock.runs * time.time_ns()).scaleb(-9)
        draft = self._clock_file.with_suffix(".new")
        with draft.open("x") as file:  # A link that the app has put there is not followed.
            file.write(f"{seconds:+.9f}" if clock.runs else f"{seconds:.9f}")
        draft.replace(self._clock_file)

    def close(self) -> None:
        self._scratch.close()

    def _preload(self, library: Path) -> None:
        variable = "DYLD_INSERT_LIBRARIES" if sys.platform == "darwin" else "LD_PRELOAD"
        self._prepend(variable, str(library))
        self.env |= {"FAKETIME_TIMESTAMP_FILE": str(self._clock_file), "FAKETIME_FMT": "%s"}
        switches = ("FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT")
        self.env |= dict.fromkeys(switches, "1")

    def _prepend(self, variable: str, path: str) -> None:
        self.env[variable] = os.pathsep.join(filter(None, [path, self.env.get(variable)]))


def _interpreter(command: list[str], cwd: Path, env: dict[str, str]) -> tuple[Path, list[str]]:
    """Return the executable that `command` really starts, looking through `env` and `#!` lines, and
    a list with its first argument, if any.
    """
    while Path(command[0]).name == "env" and command[1:]:
        command = [word for word in command[1:] if not re.match(r"-S$|\w+=", word)] or ["env"]
    name = str(cwd / command[0]) if os.sep in command[0] else command[0]
    program = Path(shutil.which(name, path=env.get("PATH")) or name)
    with suppress(OSError), program.open("rb") as file:
        first, *options = os.fsdecode(file.readline(256)).replace("#! ", "#!").split() or [""]
        if first.startswith("#!/") and not HOOKED.fullmatch(program.name):
            with suppress(RecursionError):
                return _interpreter([first[2:], *options], cwd, env)
    return program, command[1:2]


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
