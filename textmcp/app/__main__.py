"""This script runs an app/ directory: `python textmcp/app/__main__.py ROOT [--path PATH]`.

The interpreter may be the project's own, which has Textual but need not have textmcp.
"""

from __future__ import annotations

import argparse
import sys
from importlib import util
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
OLDEST_TEXTUAL = 2


def main() -> int:
    parser = argparse.ArgumentParser(description="Show an app/ directory in this terminal.")
    parser.add_argument("root", type=Path, help="the folder that holds app/")
    parser.add_argument("--path", default="/", help="the route to start at")
    arguments = parser.parse_args()

    _import_our_package()
    from textmcp.bridge.channel import Channel

    channel = Channel()
    channel.connect()
    failure = _check_textual()
    if failure is None:
        from textmcp.app.route_files import LoadError
        from textmcp.app.run_router import run

        try:
            return run(arguments.root.resolve(), arguments.path, channel)
        except LoadError as error:
            failure = str(error)
    channel.send({"event": "failed", "message": failure})
    print(failure, file=sys.stderr)
    return 1


def _import_our_package() -> None:
    """Make the `textmcp` package importable, by loading it from its path.

    Its parent folder is not put on sys.path, since the other packages installed there could shadow
    those of the user's project.
    """
    # Python puts a script's folder on the path, where our modules would shadow the project's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != HERE]
    if "textmcp" not in sys.modules:
        spec: Any = util.spec_from_file_location("textmcp", HERE.parent / "__init__.py")
        sys.modules["textmcp"] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["textmcp"])


def _check_textual() -> str | None:
    """Return why this Python's Textual can't run an app/ directory, or None if it can."""
    from textmcp.core.installation import install_command

    remedy = f"Install it: {install_command('textual>=8,<9')} (or 'textmcp[app]')."
    try:
        from textual import __version__
    except ImportError:
        return f"An app/ directory needs Textual. {remedy}"
    if int(__version__.partition(".")[0]) < OLDEST_TEXTUAL:
        return f"An app/ directory needs a newer Textual than {__version__}. {remedy}"
    return None


if __name__ == "__main__":
    sys.exit(main())
