from textual.containers import Vertical
from textual.widgets import Input, Static

title = "The site"


def layout(child):
    return Vertical(Static("top of the site"), child, Input(id="note", compact=True))
