"""This module defines the sets of emulator rules that decide how output is drawn.

They say, for example, how wide an emoji is. A journal (a recorded session) stores the name of its
set as `widths`. Its output gives the recorded screens again only if drawn by the same set.
"""

from dataclasses import dataclass

from textmcp.core.widths import Widths


@dataclass(frozen=True, slots=True)
class DrawingRules:
    """`DrawingRules` say how a screen measures text and treats a few ambiguous kinds of output.

    They are chosen when the screen is made, and never change.
    """

    # Text is measured by this rule after each reset.
    widths: Widths
    # An app can choose between graphemes and code points with mode 2027.
    has_grapheme_mode: bool = True
    # `ESC k` sets the title, as in screen and tmux. Otherwise its text is drawn.
    reads_tmux_titles: bool = True
    # A row that a line editor fills with autowrap off counts as wrapped.
    notices_wraps_by_app: bool = True
    # A row stays wrapped when the next row is erased from its start. zsh and Node erase that row
    # before they continue a long line on it.
    keeps_wraps_on_erase: bool = True


DRAWING_RULES: dict[Widths, DrawingRules] = {
    "graphemes": DrawingRules("graphemes"),
    "codepoints": DrawingRules("codepoints"),
    # Journals of format 1 are drawn by these.
    "legacy": DrawingRules(
        "legacy",
        has_grapheme_mode=False,
        reads_tmux_titles=False,
        notices_wraps_by_app=False,
        keeps_wraps_on_erase=False,
    ),
}
