import logging
import warnings

from textual.widget import Widget


class Fragile(Widget, can_focus=True):
    BINDINGS = (("a", "snap", "Snap"),)

    def __init__(self, how):
        super().__init__()
        self.how = how

    def compose(self):
        self.fail_in("compose")
        return []

    def render(self):
        self.fail_in("render")
        return "still whole"

    def action_snap(self):
        self.fail_in("action")

    def key_h(self):
        self.fail_in("handler")

    def key_w(self):
        self.run_worker(lambda: self.fail_in("worker"), thread=True)

    def key_l(self):
        print("a print")
        logging.info("a record")
        warnings.warn("a warning", stacklevel=1)

    def fail_in(self, how):
        if how == self.how:
            raise ValueError(f"[/snapped] in {how}")


class Misspelt(Widget):
    DEFAULT_CSS = "Misspelt { colr: red; }"


def page(params, query):
    if params["how"] == "css":
        return Misspelt()
    widget = Fragile(params["how"])
    widget.fail_in("page")
    return None if params["how"] == "result" else widget
