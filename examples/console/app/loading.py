from .widgets import Spinner


def page():
    return Spinner("Loading")
