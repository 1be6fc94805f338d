"""Drives Chromium and Firefox as a person uses them, over WebDriver BiDi.

Both speak this one protocol, so one test runs in both, with real keys, clicks and touches.
Playwright can start a stock Firefox, but cannot touch it.
"""

import base64
import io
import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from PIL import Image
from websockets.sync.client import connect

from tests.support import eventually, require

DESKTOP, UPRIGHT, SIDEWAYS = (1200, 700), (390, 740), (740, 360)
PATIENCE = 20  # seconds
KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Escape": "\ue00c",
    "PageDown": "\ue00f",
    "End": "\ue010",
    "Home": "\ue011",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,  # It must call on no service.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "layout.frame_rate": 20,  # Each frame is drawn in software.
    "media.rdd-process.enabled": False,
    "network.process.enabled": False,
    "extensions.webextensions.remote": False,
    "general.smoothScroll": False,
    "ui.systemUsesDarkTheme": 0,
}


@contextmanager
def launched(name, folder):
    """Start a browser and yield a tab of "chromium" or "firefox", with its profile in `folder`."""
    if name == "firefox":
        settings = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_SETTINGS.items())
        (folder / "user.js").write_text("".join(settings))
        command = [require("firefox-esr"), "--headless", "--profile", folder]
        command += ["--remote-debugging-port", "0"]
        wanted = {}
    else:
        command = [require("chromedriver"), "--port=0"]
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-component-update"]
        flags += ["--disable-software-rasterizer", "--renderer-process-limit=1", "--no-zygote"]
        flags += ["--disable-smooth-scrolling", f"--user-data-dir={folder / 'profile'}"]
        wanted = {"goog:chromeOptions": {"binary": require("chromium"), "args": flags}}
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        listening = r"(?:listening on ws://127.0.0.1:|successfully on port )(\d+)\D"
        port = eventually(lambda: re.search(listening, log.read_text()), timeout=90)[1]
        with connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None) as socket:
            tab = Tab(socket, wanted | {"webSocketUrl": True})
            try:
                yield tab
            finally:
                tab.send("browser.close")
    finally:
        process.terminate()
        process.wait()


class Tab:
    """Drives one tab, naming elements by CSS selectors. `faults` gathers errors and requests."""

    def __init__(self, socket, capabilities):
        self.faults = []
        self._socket, self._ids, self._size = socket, count(), None
        self.send("session.new", capabilities={"alwaysMatch": capabilities})
        self._context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])

    def send(self, method, /, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            event = message["params"]
            # Firefox reports the built-in font of a <summary>'s arrow.
            is_inline = event.get("request", {}).get("url", "").startswith("data:")
            if not (event.get("navigation") or is_inline):
                self.faults.append(event)
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, size=DESKTOP):
        self.resize(size)
        # Firefox takes a late change of the old page's address for the end of this navigation.
        self.run("history.replaceState = () => {}, null")
        self._do("browsingContext.navigate", url=url, wait="complete")

    def resize(self, size):
        if size != self._size:
            self._do("browsingContext.setViewport", viewport={"width": size[0], "height": size[1]})
            self._size = size

    def run(self, expression):
        """Return the value of some JavaScript, in which `$` finds an element and `$$` several."""
        source = f"""(async () => {{
            const $$ = (selector) => [...document.querySelectorAll(selector)];
            const $ = (selector) => $$(selector)[0];
            return JSON.stringify((await ({expression})) ?? null);
        }})()"""
        target = {"context": self._context}
        reply = self.send("script.evaluate", expression=source, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def expect(self, expression, expected=True):
        deadline = time.monotonic() + PATIENCE
        while (found := self.run(expression)) != expected and time.monotonic() < deadline:
            self.run("new Promise(requestAnimationFrame)")
        assert found == expected, f"{expression} is {found!r}, not {expected!r}. {self.faults}"

    def expect_texts(self, selector, *texts):
        self.expect(f"$$({selector!r}).map(node => node.textContent.trim())", list(texts))

    def expect_in_sight(self, selector):
        """Wait until an element's middle is in the window, and scrolled away by no panel."""
        self.expect(f"""(node => {{
            if (!node?.checkVisibility()) return false;
            const {{x, y, width, height}} = node.getBoundingClientRect();
            const there = document.elementFromPoint(x + width / 2, y + height / 2);
            return (node.closest(".pane, [role=tabpanel], .list") ?? node).contains(there);
        }})($({selector!r}))""")

    def text(self, selector):
        return " ".join(self.run(f"$({selector!r}).textContent").split())

    def box(self, selector):
        return self.run(f"$({selector!r}).getBoundingClientRect()")

    def picture(self):
        data = self._do("browsingContext.captureScreenshot")["data"]
        return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")

    def press(self, *chords):
        """Press keys. Each is a character or a name in KEYS, or several joined by "+"."""
        actions = []
        for chord in chords:
            keys = [KEYS.get(key, key) for key in re.split(r"\b\+", chord)]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._type(actions)

    def insert(self, text):
        """Enter text as a paste does, which costs one redraw and not one for each character."""
        self.run(f"document.execCommand('insertText', false, {json.dumps(text)})")

    def point(self, selector, across=0.5, down=0.5):
        """Return the pixel at these fractions of an element's width and height."""
        box = self.box(selector)
        return round(box["x"] + box["width"] * across), round(box["y"] + box["height"] * down)

    def click(self, selector, across=0.5, by="mouse"):
        self.expect_in_sight(selector)
        self.drag(self.point(selector, across), by=by)

    def tap(self, selector, across=0.5):
        self.click(selector, across, by="touch")

    def drag(self, *points, by="mouse", holding=None):
        if holding:
            self._type([{"type": "keyDown", "value": KEYS[holding]}])
        first, *rest = ({"type": "pointerMove", "x": x, "y": y} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        source = {"type": "pointer", "id": by, "parameters": {"pointerType": by}}
        self._do("input.performActions", actions=[source | {"actions": [first, down, *rest, up]}])
        if holding:
            self._type([{"type": "keyUp", "value": KEYS[holding]}])

    def pasted(self):
        """Return what the clipboard holds, as a text field receives it."""
        self.run("document.body.appendChild(document.createElement('textarea')).focus()")
        self.press("Control+v")
        return self.run("(field => (field.remove(), field.value))($('textarea'))")

    def _type(self, actions):
        self._do(
            "input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}]
        )

    def _do(self, method, **params):
        return self.send(method, context=self._context, **params)
