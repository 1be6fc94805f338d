"""Applies the session's choice of a dark or a light theme to a Textual app."""

from __future__ import annotations

import os
from typing import Any


def apply_theme(app: Any) -> None:
    """Start an app in the chosen theme, unless it has picked one of its own."""
    choice = os.environ.get("TEXTMCP_THEME")
    if choice not in ("dark", "light"):
        return
    if not hasattr(app, "available_themes"):  # Before 0.86 there was only a switch.
        app.dark = choice == "dark"
    elif app.theme in ("textual-dark", "textual-light"):
        app.theme = f"textual-{choice}"
