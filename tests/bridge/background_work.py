"""Runs a Textual app that is never still. Each key but `q` answers in another way."""

import asyncio
import itertools
import threading
import time

from textual import work
from textual.app import App
from textual.widgets import Label

DELAY = 0.2


class Noisy(App):
    def compose(self):
        yield Label("ready")

    def on_mount(self):
        self.numbers = itertools.count(1)
        self.orders, self.feed = asyncio.Queue(), asyncio.Queue()
        self.bell, self.pulse = asyncio.Event(), asyncio.Event()
        self.debounce = self.set_timer(DELAY, self.answer, pause=True)
        self.run_worker(self.serve(self.orders.get))
        self.run_worker(self.serve(self.bell.wait))

        self.set_interval(0.1, self.tick)
        self.run_worker(self.drain_feed())
        self.poll_in_thread()
        self.set_timer_again()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self.fill_feed, args=[loop], daemon=True).start()

    def answer(self):
        self.query_one(Label).update(f"answer {next(self.numbers)}")

    async def serve(self, wait):
        while True:
            await wait()
            self.bell.clear()
            await asyncio.sleep(DELAY)
            self.answer()

    # None of this is any key's work.

    def tick(self):
        self.pulse.set()
        self.pulse.clear()
        self.run_worker(asyncio.sleep(0.3))

    def fill_feed(self, loop):
        while not loop.is_closed():
            loop.call_soon_threadsafe(self.feed.put_nowait, 1)
            time.sleep(0.2)

    async def drain_feed(self):
        while await self.feed.get():
            await asyncio.sleep(0.15)

    @work(thread=True)
    def poll_in_thread(self):
        while self.is_running:
            self.call_from_thread(self.set_timer, 0.5)
            time.sleep(0.2)

    def set_timer_again(self):
        self.set_timer(0.2, self.set_timer_again)

    # The keys begin these.

    def key_a(self):
        self.orders.put_nowait(1)

    def key_b(self):
        self.bell.set()

    def key_c(self):
        self.debounce.reset()

    async def key_d(self):
        await self.pulse.wait()
        self.set_timer(DELAY, self.answer)

    def key_e(self):
        self.set_interval(60, self.exit)
        self.set_timer(DELAY, self.answer)

    @work(thread=True)
    def key_f(self):
        self.call_from_thread(self.set_timer, DELAY, self.answer)

    def key_g(self):
        async def hand_over():
            self.set_timer(DELAY, self.answer)

        self.handing_over = asyncio.create_task(hand_over())

    def key_h(self):
        job = asyncio.get_running_loop().run_in_executor(None, time.sleep, 0.02)
        job.add_done_callback(self.orders.put_nowait)

    def key_i(self):
        hand_back = asyncio.get_running_loop().call_soon_threadsafe
        self.job = asyncio.create_task(asyncio.to_thread(hand_back, self.orders.put_nowait, 1))

    def key_j(self):
        asyncio.get_running_loop().call_later(2 * DELAY, self.orders.put_nowait, 1)

    def key_q(self):
        self.exit()


if __name__ == "__main__":
    Noisy().run()
