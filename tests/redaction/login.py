"""Shows a login form, which hangs for the given seconds as the name field loses the focus."""

import sys
import time

from textual.app import App
from textual.widgets import Input, Static


class Login(App):
    def compose(self):
        yield Input(id="name")
        yield Input(password=True, id="word")
        yield Static()

    def on_descendant_blur(self, event):
        if event.widget.id == "name" and sys.argv[1:]:
            time.sleep(float(sys.argv[1]))

    def on_input_submitted(self):
        self.query_one("#name").focus()
        self.query_one(Static).update(f"Welcome, {self.query_one('#name').value}")


Login().run()
