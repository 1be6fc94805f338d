from textual.widgets import Static


def page(path):
    return Static(f"nothing at {path}", markup=False)
