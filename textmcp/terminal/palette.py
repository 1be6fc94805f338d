"""This module gives the RGB values of the 256 indexed colours and of the dark and light themes.

Renderers use them, and so do the replies to an app's colour queries.
"""

from typing import NamedTuple

RGB = tuple[int, int, int]

_ANSI = (
    *("#000000", "#cd3131", "#0dbc79", "#e5e510", "#2472c8", "#bc3fbc", "#11a8cd", "#e5e5e5"),
    *("#666666", "#f14c4c", "#23d18b", "#f5f543", "#3b8eea", "#d670d6", "#29b8db", "#ffffff"),
)
_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
_CUBE_START, _GREYS_START = 16, 232

THEMES = {"dark": ("#e5e5e5", "#121212"), "light": ("#1a1a1a", "#ffffff")}


class Palette(NamedTuple):
    """A `Palette` holds a terminal's default foreground, background and ANSI colours,
    as `#rrggbb`.
    """

    fg: str
    bg: str
    ansi: tuple[str, ...] = _ANSI  # There are 16, or 8 that serve as the bright ones too.

    def resolve(self, colour: int | str) -> RGB:
        """Return the red, green and blue that this palette shows for an index or `#rrggbb`."""
        is_ansi = isinstance(colour, int) and colour < _CUBE_START
        return rgb(self.ansi[int(colour) % len(self.ansi)] if is_ansi else colour)


def palette_of(theme: str | Palette) -> Palette:
    return Palette(*THEMES[theme]) if isinstance(theme, str) else theme


def rgb(colour: int | str) -> RGB:
    """Return the red, green and blue of `#rrggbb`, or of an index in the default palette."""
    if isinstance(colour, str):
        red, green, blue = bytes.fromhex(colour.removeprefix("#"))
        return red, green, blue
    if colour < _CUBE_START:
        return rgb(_ANSI[colour])
    if colour < _GREYS_START:
        cube = colour - _CUBE_START
        return _CUBE_LEVELS[cube // 36], _CUBE_LEVELS[cube // 6 % 6], _CUBE_LEVELS[cube % 6]
    grey = 8 + 10 * (colour - _GREYS_START)
    return grey, grey, grey


def default_colours(theme: str) -> tuple[RGB, RGB]:
    """Return a theme's foreground and background, for text that sets neither."""
    foreground, background = THEMES[theme]
    return rgb(foreground), rgb(background)
