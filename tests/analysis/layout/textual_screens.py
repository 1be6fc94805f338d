"""Shows a Textual screen for each case in cases.py. Paste a case's name to see it."""

from textual.app import App
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Button, Footer, Input, Label, Select, Static, Tabs

SENTENCE = "Deliveries leave the orchard at dawn and reach the market before eight"


def styled(widget, css):
    widget.set_styles(css)
    return widget


def buttons(count):
    return [Button(f"Crate {number}") for number in range(count)]


CASES = {
    "narrow": lambda: [styled(Label(SENTENCE), "width: 20; height: 1;")],
    "wide": lambda: [Label(f"{SENTENCE}, rain or shine")],
    "short": lambda: [styled(Static(SENTENCE * 8), "height: 3;")],
    "below": lambda: [Vertical(styled(Static("Form"), "height: 26;"), Button("Save", id="save"))],
    "beside": lambda: [Horizontal(*buttons(6))],
    "squeezed": lambda: [
        Horizontal(styled(Static("Menu"), "width: 80;"), styled(Input(), "width: 1fr;"))
    ],
    "offset": lambda: [Label("Apples in stock"), styled(Label("Pears"), "offset: 3 -1;")],
    "stacked": lambda: [Button("Save"), styled(Button("Quit"), "offset: 6 -3;")],
    "docked": lambda: [styled(Label(text), "dock: bottom;") for text in ("Connected", "Ready")],
    "faint": lambda: [styled(Label("Total due"), "color: #444444; background: #333333;")],
    "frame": lambda: [styled(Static("Boxed"), "width: 90; border: round white;")],
    "scrolling": lambda: [
        Tabs(*(f"Orchard {number}" for number in range(12))),
        styled(VerticalScroll(*buttons(20), Label(SENTENCE)), "border: round white;"),
        Footer(),
    ],
    "disabled": lambda: [styled(Button("Refund", disabled=True), "color: #333333;")],
    "dropdown": lambda: [Select.from_values(["fig", "plum"]), Label(SENTENCE), *buttons(2)],
    "drawer": lambda: [
        styled(Container(*buttons(2)), "dock: left; width: 30; offset-x: -100%;"),
        Label("Main"),
    ],
    "modal": lambda: [Label(SENTENCE), *buttons(5)],
}


class Confirm(ModalScreen):
    DEFAULT_CSS = "Confirm { align: center middle; background: black 90%; }"

    def compose(self):
        yield Label("Are you sure?")


class Case(Screen):
    AUTO_FOCUS = ""

    def __init__(self, name):
        super().__init__(name=name)

    def compose(self):
        yield from CASES[self.name]()

    def on_mount(self):
        if self.name == "modal":
            self.app.push_screen(Confirm())
        elif self.name == "dropdown":
            self.query_one(Select).expanded = True
            self.notify("Saved", timeout=600)


class Screens(App):
    case = ""

    def on_resize(self, event):
        if self.case == "crash":
            print(100 // max(event.size.width - 80, 0))

    def on_paste(self, event):
        self.case = event.text
        if self.case in CASES:
            self.push_screen(Case(self.case))


Screens().run()
