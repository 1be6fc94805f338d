from rich.text import Text
from textual.containers import Vertical
from textual.widgets import Input, Static

from ..data import REQUESTS
from ..widgets import Panel

title = "Logs"

COLOURS = {2: "#4ebf71", 4: "#d99a2b", 5: "#e5566d"}


class Logs(Vertical):
    def on_input_changed(self, event: Input.Changed) -> None:
        self.query_one("#requests", Static).update(matching(event.value))


def page(params, query):
    wanted = query.get("q", "")
    search = Input(wanted, placeholder="A path, a method or a status", id="filter", compact=True)
    search.cursor_blink = False
    requests = Static(matching(wanted), id="requests")
    return Logs(Panel("Filter", search), Panel("Requests", requests, classes="tall"))


def matching(wanted: str) -> Text:
    lines = [
        Text.assemble(
            (f"{time}  ", "dim"),
            (str(status), COLOURS[status // 100]),
            f"  {method:5} {path:24}",
            (f"{milliseconds:5} ms", "dim"),
        )
        for time, method, path, status, milliseconds in REQUESTS
    ]
    found = [line for line in lines if wanted.lower() in line.plain.lower()]
    return Text("\n").join(found) or Text("No request matches.", "dim")
