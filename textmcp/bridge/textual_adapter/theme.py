"""This module applies the session's choice of a dark or a light theme to a Textual app."""

from __future__ import annotations

import os
from typing import Any


def apply_theme(app: Any) -> None:
    """Give a Textual app the dark or light theme that TEXTMCP_THEME names.

    An app that has picked a theme other than Textual's two defaults keeps that theme.
    """
    choice = os.environ.get("TEXTMCP_THEME")
    if choice not in ("dark", "light"):
        return
    if not hasattr(app, "available_themes"):  # Before 0.86 there was only a switch.
        app.dark = choice == "dark"
    elif app.theme in ("textual-dark", "textual-light"):
        app.theme = f"textual-{choice}"
