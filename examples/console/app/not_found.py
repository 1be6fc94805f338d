from textual.widgets import Static

from textmcp.app import Link

from .widgets import Panel

title = "Not found"


def page(path):
    explanation = Static(f"There is nothing at {path}.\n", markup=False)
    return Panel(title, explanation, Link("See all deployments", "/deployments"))
