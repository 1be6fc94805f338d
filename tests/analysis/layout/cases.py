"""Lists the screens with a fault planted in each, and sound ones that look as if they had one."""

import sys
from pathlib import Path

HERE = Path(__file__).parent
SIZE = "80x24"

COMMANDS = {
    "Textual": [sys.executable, str(HERE / "textual_screens.py")],
    "Ink": ["node", str(HERE.parents[1] / "node/screens.js")],
    "curses": [sys.executable, str(HERE / "curses_screens.py")],
}
# These are the cases of each kind of finding. None stands for the sound screens.
KINDS = {
    "Textual": {
        "clipped": "narrow wide short",
        "unreachable": "below beside squeezed",
        "overlap": "offset stacked docked",
        "contrast": "faint",
        "border": "frame",
        "crash": "crash",
        None: "scrolling disabled dropdown drawer modal",
    },
    "Ink": {
        "clipped": "narrow short",
        "unreachable": "above beside",
        "overlap": "offset",
        "contrast": "faint",
        "border": "frame spill",
        "crash": "crash",
        None: "wrapped disabled modal",
    },
    "curses": {
        "clipped": "wide keys below",
        "overlap": "collide",
        "contrast": "faint",
        "border": "frame tall spill ragged",
        "crash": "crash",
        None: "full scrolling disabled modal",
    },
}


def cases_of(toolkit):
    return {name: kind for kind, names in KINDS[toolkit].items() for name in names.split()}


def kinds_found(app, case):
    app.paste(case, settle_ms=20_000)
    lines = app.check_layout([SIZE]).text.splitlines()
    return {line.split()[1] for line in lines if line.startswith(SIZE)}
