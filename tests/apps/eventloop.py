"""Runs asyncio programs that turn a spinner, and answer the Nth key with `answer N`."""

import asyncio
import importlib
import itertools
import os
import select
import sys
import threading
import time
import tty

from settle import answer, put


async def debounce():
    await asyncio.sleep(0.6)


async def stream():
    for number in range(16):
        put(f"\x1b[4;{1 + 3 * number}Hw{chr(97 + number)}")
        await asyncio.sleep(0.08)


async def scheduled_stream():
    for number in range(16):
        word = f"\x1b[4;{1 + 3 * number}Hw{chr(97 + number)}"
        asyncio.get_running_loop().call_later(0.08 * number, put, word)
    await asyncio.sleep(1.3)


async def child():
    await (await asyncio.create_subprocess_exec("sleep", "0.3")).wait()


async def job():
    await asyncio.to_thread(time.sleep, 0.3)


async def request():
    reader, writer = await asyncio.open_connection("127.0.0.1", sys.argv[2])
    await reader.read()
    writer.close()


async def question():
    """Start a task that waits for the user, which is no work."""
    tasks.add(asyncio.ensure_future(asyncio.Event().wait()))


async def spin():
    for mark in itertools.cycle("|/-\\"):
        put(f"\x1b[3;1H{mark}")
        await asyncio.sleep(0.1)
        if shape == "monitor":
            await asyncio.to_thread(int)
            await (await asyncio.create_subprocess_exec("true")).wait()


async def poll(keys):
    while True:
        if select.select([0], [], [], 0)[0]:
            keys.put_nowait(os.read(0, 1))
        await asyncio.sleep(0.03)


async def main(work):
    keys = asyncio.Queue()
    if shape == "polling":
        tasks.add(asyncio.create_task(poll(keys)))
    else:
        asyncio.get_running_loop().add_reader(0, lambda: keys.put_nowait(os.read(0, 1)))
    tasks.add(asyncio.create_task(spin()))
    put("\x1b[2J\x1b[Hready")
    while await keys.get():
        put("\x1b[2;1H\x1b[Kworking")
        await work()
        answer()


tasks, shape = set(), os.environ.get("SHAPE")
if shape == "forked" and os.fork():
    sys.exit(os.wait()[1])
if shape == "second loop":
    first = asyncio.new_event_loop()
    threading.Thread(target=first.run_forever, daemon=True).start()
    asyncio.run_coroutine_threadsafe(asyncio.sleep(0), first).result()
tty.setcbreak(0)
run = importlib.import_module(os.environ.get("LOOP", "asyncio")).run
run(main(globals()[sys.argv[1]]))
