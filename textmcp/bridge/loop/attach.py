"""Answer `state` for one event loop at a time, for as long as it runs."""

from __future__ import annotations

import os
import sys
import threading
from asyncio import events, selector_events
from typing import Any

from ..channel import Channel, Message
from ..patches import Patches
from .causes import Causes


class LoopService:
    def __init__(self) -> None:
        self._patches = Patches()
        self._channel = Channel()
        self._causes = Causes()
        self._causes.watch(self._patches)
        self._patches.after(events, "_set_running_loop", self._on_running_loop)
        os.register_at_fork(after_in_child=self._start_over)

    def _start_over(self) -> None:
        self._channel.greet_for_loop("asyncio", [])
        self._channel = Channel()
        self._causes.loop = self._causes.thread = None

    def _on_running_loop(self, _: None, loop: Any) -> None:
        causes = self._causes
        # The interface is more likely to be in the main thread than in one that ran a loop first.
        is_main = threading.current_thread() is threading.main_thread()
        if loop is not None and is_main and causes.loop is not None:
            self._start_over()
        if "textual.app" in sys.modules and causes.loop is None:
            self._patches.close()  # Textual has a bridge of its own.
        elif causes.loop is None and isinstance(loop, selector_events.BaseSelectorEventLoop):
            if not self._channel.connected:
                self._channel.connect()
            self._channel.listen(self._on_request)
            causes.loop, causes.thread = loop, threading.get_ident()
            self._channel.greet_for_loop("asyncio", ["state"])
        elif loop is None and causes.thread == threading.get_ident():
            self._channel.stop_listening()
            causes.loop = causes.thread = None
            self._channel.greet_for_loop("asyncio", [])

    def _on_request(self, request: Message) -> None:
        try:
            state = self._causes.state(request["since"])
        except Exception:  # On an asyncio that we do not know, the session does without us.
            self._channel.close()
        else:
            self._channel.send({"id": request["id"], "result": state})


def attach(_: object) -> None:
    if any(map(os.isatty, range(3))):  # Otherwise it is a helper of the app's.
        LoopService()
