"""A worker that has run since the start is at work again once a key hands it something."""

import pytest

from tests.support import python
from textmcp import TextmcpError

SOURCE = """
import asyncio
from textual.app import App
from textual.widgets import Label

class Shop(App):
    def compose(self):
        yield Label("ready")

    def on_mount(self):
        self.orders, self.bell, self.count = asyncio.Queue(), asyncio.Event(), 0
        self.run_worker(self.serve(self.orders.get))
        self.run_worker(self.serve(self.bell.wait))

    async def serve(self, wait):
        while True:
            await wait()
            self.bell.clear()
            await asyncio.sleep(0.3)
            self.count += 1
            self.query_one(Label).update(f"served {self.count}")

    def key_a(self): self.orders.put_nowait(1)
    def key_b(self): self.bell.set()
    def key_q(self): self.exit()

Shop().run()
"""


def test_a_worker_woken_by_a_key(launch):
    session = launch(python(SOURCE))
    for count, key in enumerate("abab", 1):
        reply = session.press(key, settle_ms=20_000)
        assert (reply.frame.text, reply.status) == (f"served {count}", "idle")
    session.press("q")
    session.wait_for(exit=True)
    for call in (session.list_routes, lambda: session.navigate("/x"), lambda: session.scroll(1)):
        with pytest.raises(TextmcpError, match="TX104"):
            call()
