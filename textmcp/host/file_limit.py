"""This module lets textmcp open more files than a shell allows by default, which is 256 on macOS.

A session keeps about a dozen open, and each of its services some more. Apps get the user's own
limit, since some show it, and some close every descriptor up to it.
"""

from contextlib import suppress

ENOUGH = 8192  # Older versions of macOS refuse more than 10,240, whatever the hard limit is.

_raised_from: dict[int, int] = {}  # This maps a soft limit that we set to the one that it replaced.


def raise_file_limit() -> int:
    """Raise this process's soft limit on open files if it is low, and return the user's own."""
    import resource  # Windows has none, and imports this module to read a journal.

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = ENOUGH if hard == resource.RLIM_INFINITY else min(ENOUGH, hard)
    if 0 <= soft < wanted:
        _raised_from[wanted] = soft
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return _raised_from.get(soft, soft)
