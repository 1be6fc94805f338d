"""This module gives a Python program the random bytes that the tracer would have given it.

The tracer answers each `getrandom` from the calling thread's generator, with a separate sequence
for each size and flags. So this draws in the same way wherever CPython on Linux makes that call,
and splits a generator off wherever it starts a thread or a process.
"""

from __future__ import annotations

import _thread
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from .patching import replace_functions, replace_methods
from .process_tree import VARIABLE, WHOLE, claim, describe
from .seeded_random import SeededRandom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NONBLOCK = 1  # CPython passes this flag when it seeds itself.
TWISTER_SIZE = 624 * 4


class ThreadState(_thread._local):
    random: SeededRandom | None = None
    is_spawning = False  # With a `preexec_fn`, a spawn runs the handlers of a fork too.


class Generators:
    """`Generators` holds the generator of each thread, and hands new ones to its offspring."""

    def __init__(self, main: SeededRandom, folder: str) -> None:
        self._folder = folder
        self._local = ThreadState()
        self._begin_process(main)

    @property
    def current(self) -> SeededRandom:
        if not self._local.random:  # Native code has started this thread.
            self._local.random = self._main.split("native thread")
        return self._local.random

    def getrandom(self, size: int, flags: int = 0) -> bytes:
        return self.current.draw(f"getrandom {size} {flags}", size)

    def start_thread(self, start: Any, function: Any, *rest: Any, **options: Any) -> Any:
        random = self.current.split("thread")

        def run(*given: Any, **named: Any) -> Any:
            self._local.random = random
            return function(*given, **named)

        return start(run, *rest, **options)

    def count_fork(self) -> None:
        if not self._local.is_spawning:
            self.current.split("process")

    def enter_fork(self) -> None:
        if self._local.is_spawning:
            return
        random = self.current.split("process")
        claim(random, self._folder)
        self._begin_process(random)

    def spawning(self, environment_at: int) -> Callable[..., Any]:
        """Return a handler for a function that starts a program, whose environment is the argument
        at `environment_at`.
        """

        def spawn(original: Any, *given: Any, **named: Any) -> Any:
            self._local.is_spawning = True
            try:
                with self._environment_lock:
                    return original(*self._hand_on(os.getpid(), given, environment_at), **named)
            finally:
                self._local.is_spawning = False
                self.count_fork()

        return spawn

    def system(self, original: Any, *given: Any, **named: Any) -> Any:
        self._publish(os.getpid())
        self.count_fork()
        return original(*given, **named)

    def exec(self, original: Any, *given: Any, **named: Any) -> Any:
        try:
            return original(*self._hand_on(WHOLE, given, 2), **named)
        finally:
            self._publish(os.getpid())

    def _begin_process(self, random: SeededRandom) -> None:
        self._main = self._local.random = random
        self._environment_lock = _thread.RLock()
        self._publish(os.getpid())

    def _publish(self, pid: int) -> str:
        description = describe(self.current, pid)
        if VARIABLE in os.environ:
            os.environ[VARIABLE] = description
        return description

    def _hand_on(self, pid: int, arguments: tuple[Any, ...], environment_at: int) -> list[Any]:
        """Put the thread's generator into our environment, and into any among `arguments`."""
        description, given = self._publish(pid), list(arguments)
        environment = given[environment_at] if len(given) > environment_at else None
        if isinstance(environment, list):
            name = f"{VARIABLE}=".encode()
            entry = name + description.encode()
            given[environment_at] = [entry if e.startswith(name) else e for e in environment]
        elif isinstance(environment, dict) and VARIABLE in environment:
            given[environment_at] = {**environment, VARIABLE: description}
        return given


def pin_seed(random: SeededRandom, folder: str) -> None:
    """Make this process draw from `random`, and its threads and children from parts of that."""
    import _posixsubprocess

    generators = Generators(random, folder)

    def getrandom(original: Any, size: int, flags: int = 0) -> bytes:
        return generators.getrandom(len(original(size, flags)), flags)

    # The original checks the argument.
    replace_functions(
        os,
        urandom=lambda original, size: generators.getrandom(len(original(size))),
        getrandom=getrandom,
        posix_spawn=generators.spawning(2),
        posix_spawnp=generators.spawning(2),
        system=generators.system,
        execv=generators.exec,
        execve=generators.exec,
    )
    replace_functions(_posixsubprocess, fork_exec=generators.spawning(5))
    starters = ("start_new", "start_new_thread", "start_joinable_thread")
    replace_functions(_thread, **dict.fromkeys(starters, generators.start_thread))
    os.register_at_fork(after_in_parent=generators.count_fork, after_in_child=generators.enter_fork)
    _pin_twister(generators)
    with suppress(KeyError):  # A .pth file may have imported it before us.
        _seed_again(sys.modules["random"])


def _pin_twister(generators: Generators) -> None:
    import _random

    real_seed = _random.Random.seed

    def seed(self: Any, number: Any = None) -> None:
        if number is None:
            number = int.from_bytes(generators.getrandom(TWISTER_SIZE, NONBLOCK), "little")
        real_seed(self, number)

    def new(cls: Any, *given: Any, **_: Any) -> Any:
        seed(self := object.__new__(cls), *given[:1])
        return self

    replace_methods(_random.Random, seed=seed)
    if sys.version_info[:2] == (3, 10):  # This one version seeds a new generator twice.
        _random.Random.__new__ = staticmethod(new)  # type: ignore[method-assign]


def _seed_again(module: Any) -> None:
    """Seed the `random` module as its import does, now and after each fork."""
    module.Random.__new__(module.Random)
    module.seed()
    # Its own handler runs before ours, and so draws from the parent's generator.
    os.register_at_fork(after_in_child=module.seed)
