"""This module answers the session's `state` request, "what work is pending?", in an asyncio app.

It follows one event loop at a time, for as long as that loop runs.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from functools import cache
from typing import Any

from ..channel import Channel, Message
from ..patches import Patches
from .tracker import Tracker


class LoopService:
    """A `LoopService` tells the session what work is pending in the running asyncio loop.

    When a loop starts, the service points its `Tracker` at that loop and listens for requests.
    """

    def __init__(self) -> None:
        self._patches = Patches()
        self._channel = Channel()
        self._tracker = Tracker()
        self._loop_classes: tuple[type, ...] = ()
        self._tracker.watch_transports(self._patches)
        for module in (asyncio, asyncio.events):  # uvloop takes it from the first.
            self._patches.after(module, "_set_running_loop", self._on_running_loop)
        os.register_at_fork(after_in_child=self._start_over)

    def watch_loops(self, kind: type) -> None:
        self._tracker.watch_loops(self._patches, kind)
        self._loop_classes += (kind,)

    def _start_over(self) -> None:
        self._channel.greet_for_loop("asyncio", [])
        self._channel = Channel()
        self._tracker.follow(None)

    def _on_running_loop(self, _: None, loop: Any) -> None:
        tracker = self._tracker
        # The interface is more likely to be in the main thread than in one that ran a loop first.
        is_main = threading.current_thread() is threading.main_thread()
        if loop is not None and is_main and tracker.loop is not None:
            self._start_over()
        if "textual.app" in sys.modules and tracker.loop is None:
            self._patches.close()  # Textual's adapter tracks the loop.
        elif tracker.loop is None and isinstance(loop, self._loop_classes):
            if not self._channel.connected:
                self._channel.connect()
            self._channel.listen(self._on_request)
            tracker.follow(loop)
            self._channel.greet_for_loop("asyncio", ["state"])
        elif loop is None and tracker.thread == threading.get_ident():
            self._channel.stop_listening()
            tracker.follow(None)
            self._channel.greet_for_loop("asyncio", [])

    def _on_request(self, request: Message) -> None:
        try:
            state = self._tracker.state(request["since"])
        except Exception:  # On an asyncio that we do not know, the session does without us.
            self._channel.close()
        else:
            self._channel.send({"id": request["id"], "result": state})


_service = cache(LoopService)


def attach(module: Any) -> None:
    """Hook the event loop class of `module`, asyncio or uvloop, to report pending work.

    A process with no terminal on stdin, stdout or stderr is left alone.
    """
    if any(map(os.isatty, range(3))):  # Otherwise it is a helper of the app's.
        _service().watch_loops(module.SelectorEventLoop if module is asyncio else module.Loop)
