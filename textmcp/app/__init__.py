"""This package runs an app/ directory, in which each folder with a page.py is a route.

It also holds what those pages import. docs/app-directory.md is its manual.

The session starts `__main__` in the project's Python, and `run_router` sets up logs and the bridge.
`route_files` finds each page.py, layout.py and route.py, and imports it through `source_imports`.
`router` then turns each location into a page, calling the project's functions through
`flexible_calls`. `page_mounter` puts that page inside its layouts, on the one screen of `host_app`.
`route_handlers` runs route.py files for `fetch`, with no server between.

Pages reach the router through `navigation` and `link`, whose public names are exported here.
"""

from .link import Link
from .navigation import NotFound, back, fetch, forward, navigate

__all__ = ["Link", "NotFound", "back", "fetch", "forward", "navigate"]
