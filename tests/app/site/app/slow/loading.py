from textual.widgets import Static


def page():
    return Static("one moment")
