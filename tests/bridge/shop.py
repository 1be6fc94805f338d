"""Runs an ordinary Textual app, which knows nothing of textmcp. Each key works in another way."""

import asyncio
import logging
import threading
import time
import warnings

from textual import work
from textual.app import App
from textual.containers import Center, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Button, Input, Label, Static

DELAY = 0.15


class About(Screen):
    TITLE = "About [us]"
    BINDINGS = (("escape", "app.pop_screen", "Close"),)

    def compose(self):
        yield Label("All about the shop")


class Order(Screen):
    def __init__(self, number):
        super().__init__()


class Confirm(ModalScreen):
    BINDINGS = (("y", "dismiss(True)", "Yes"),)

    def compose(self):
        yield Center(Label("Are you sure?"))


class Till(Screen):
    AUTO_FOCUS = "#buy"

    def compose(self):
        yield Static("waiting", id="answer")
        yield Button("Buy", id="buy")
        yield Button("Refund", id="refund", disabled=True)
        yield Input("lamp", id="item")
        yield Input("hunter2", password=True, id="pin")
        yield Static("never shown", id="hidden")
        yield VerticalScroll(Static("tall\n" * 200, id="tall"))


class Stock(Screen):
    def compose(self):
        yield Label("Three lamps left")


class Shop(App):
    TITLE = "Shop"
    CSS = "#hidden { display: none; }"
    SCREENS = {"about": About, "order": Order}  # noqa: RUF012
    MODES = {"till": Till, "stock": Stock}  # noqa: RUF012
    BINDINGS = (("a", "push_screen('about')", "About"), ("p", "focus('pin')", "PIN"))

    def on_mount(self):
        self.switch_mode("till")

    def answer(self, how):
        self.screen.query_one("#answer").update(f"answer by {how}")

    async def answer_later(self, how):
        await asyncio.sleep(DELAY)
        self.answer(how)

    async def key_h(self):
        await self.answer_later("handler")

    def key_w(self):
        self.run_worker(self.answer_later("worker"))

    @work(thread=True)
    def key_r(self):
        time.sleep(DELAY)
        self.call_from_thread(self.answer, "thread")

    def key_k(self):
        self.running_task = asyncio.create_task(self.answer_later("task"))

    def key_t(self):
        self.set_timer(DELAY, lambda: self.answer("timer"))

    def key_c(self):
        asyncio.get_running_loop().call_later(DELAY, self.answer, "call_later")

    def key_n(self):
        answer = self.screen.query_one("#answer")
        answer.styles.animate("opacity", 0.9, duration=DELAY, on_complete=self.animated)

    def animated(self):
        self.answer("animation")

    def key_d(self):
        self.count_down(3)

    def count_down(self, left):
        if left:
            self.set_timer(DELAY / 2, lambda: self.count_down(left - 1))
        else:
            self.answer("chain")

    @work
    async def key_m(self):
        await self.push_screen_wait(Confirm())
        await self.answer_later("dialog")

    def key_f(self):
        self.run_worker(asyncio.sleep(3600), name="forever")

    def key_i(self):
        self.set_timer(60, self.exit)
        self.run_worker(asyncio.Queue().get())
        self.set_interval(0.1, lambda: self.run_worker(asyncio.sleep(0.3)))

    def key_s(self):
        self.set_timer(0.1, self.key_s)

    def key_l(self):
        print("printed", "[b]plainly[/b]")
        logging.getLogger("shop").warning("only %d left", 3)
        warnings.warn("old till", stacklevel=1)
        self.log.info("noted", till=1)
        thread = threading.Thread(target=lambda: {}["in a thread"])
        thread.start()
        thread.join()
        self.run_worker(self.fail(), name="restock", exit_on_error=False)

    async def fail(self):
        raise OSError("no van")

    def key_z(self):
        with self.suspend():
            input("Suspended until Enter")
        self.answer("resuming")

    def key_x(self):
        raise ValueError("the till is jammed")


if __name__ == "__main__":
    Shop().run()
