from textual.containers import Vertical
from textual.widgets import Static


def layout(child, params):
    return Vertical(Static(f"shelf of {params['kind']}", markup=False), child)
