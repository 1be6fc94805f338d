from textual.widgets import Static

from ...state import DOCS


def page(params, query):
    return Static(f"{DOCS} {params['slug']}", markup=False)
