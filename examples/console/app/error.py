from textual.widgets import Static

from textmcp.app import Link

from .widgets import Panel

title = "Something went wrong"


def page(error):
    return Panel(title, Static(f"{error}\n", markup=False), Link("Go to the overview", "/"))
