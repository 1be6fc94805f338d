import logging

from textual import on
from textual.containers import Vertical
from textual.widgets import Button, Checkbox, Input, Static

from ..data import SETTINGS
from ..widgets import Panel

title = "Settings"

log = logging.getLogger("console")


class Settings(Vertical):
    DEFAULT_CSS = """
    Settings {
        max-width: 60;
        Button { margin: 1 1; }
        #outcome { margin: 0 1; color: $text-success; }
        #outcome.failed { color: $text-error; }
    }
    """

    def compose(self):
        yield Panel("Project name", field("name"))
        yield Panel("Production branch", field("branch"))
        yield Panel("Deploy token", field("token", password=True, placeholder="Not set"))
        previews = Checkbox(
            "Deploy every branch", SETTINGS["previews"], id="previews", compact=True
        )
        yield Panel("Previews", previews)
        yield Button("Save", variant="primary", id="save")
        yield Static(id="outcome", markup=False)

    @on(Button.Pressed)
    @on(Input.Submitted)
    def save(self) -> None:
        values = {name: self.query_one(f"#{name}").value for name in SETTINGS}
        outcome = self.query_one("#outcome", Static)
        outcome.set_class(not values["name"].strip(), "failed")
        if outcome.has_class("failed"):
            outcome.update("The project needs a name.")
            return
        SETTINGS.update(values)
        log.info("Saved the settings of %s", values["name"])
        outcome.update(f"Saved {values['name']}.")


def field(name: str, **options) -> Input:
    widget = Input(SETTINGS[name], id=name, compact=True, **options)
    widget.cursor_blink = False
    return widget


def page(params, query):
    return Settings()
