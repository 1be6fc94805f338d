"""This module gives the app a UTF-8 locale that exists on this machine."""

import re
import sys

UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
CTYPE_MASK = 2 if sys.platform == "darwin" else 1


def with_utf8_locale(env: dict[str, str]) -> dict[str, str]:
    """Return `env` with a UTF-8 locale, and without the locales that are not installed.

    If even one LC_* variable names a missing locale, the app's whole `setlocale` call fails.
    """
    env = {
        name: value
        for name, value in env.items()
        if not (name == "LANG" or name.startswith("LC_")) or _is_installed(value)
    }
    characters = env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG", "")
    if not re.search(r"utf-?8", characters, re.IGNORECASE):
        env.pop("LC_ALL", None)
        env |= {"LANG": UTF8_LOCALE, "LC_CTYPE": UTF8_LOCALE}
    return {"LANG": UTF8_LOCALE} | env


def _is_installed(name: str) -> bool:
    """Ask the C library whether the locale `name` exists.

    Python offers only `setlocale`, which would change the locale of all our threads.
    """
    import ctypes

    libc = ctypes.CDLL(None)
    libc.newlocale.restype = ctypes.c_void_p
    found = name and libc.newlocale(CTYPE_MASK, name.encode(errors="replace"), None)
    if found:
        libc.freelocale(ctypes.c_void_p(found))
    return bool(found)
