"""What the pages of an app/ directory import. See docs/app-directory.md."""

from .link import Link
from .navigation import NotFound, back, fetch, forward, navigate

__all__ = ["Link", "NotFound", "back", "fetch", "forward", "navigate"]
