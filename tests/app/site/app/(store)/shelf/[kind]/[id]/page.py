from textual.widgets import Static

from textmcp.app import NotFound


def title(params):
    return f"Item {params['id']}"


def page(params, query):
    if params["id"] == "0":
        raise NotFound
    return Static(f"item {params} {query}", markup=False)
