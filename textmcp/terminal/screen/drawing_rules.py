"""Names the choices by which the same output can be drawn as different frames.

A journal stores the name of its rules as `widths`, and verifies only if it is drawn by them again.
"""

from dataclasses import dataclass

from textmcp.core.widths import Widths


@dataclass(frozen=True, slots=True)
class DrawingRules:
    """Holds the rules that a screen follows for all its life."""

    # Text is measured by this rule after each reset.
    widths: Widths
    # An app can choose between graphemes and code points with mode 2027.
    has_grapheme_mode: bool = True
    # `ESC k` sets the title, as in screen and tmux. Otherwise its text is drawn.
    reads_tmux_titles: bool = True
    # A row that a line editor fills with autowrap off counts as wrapped.
    notices_wraps_by_app: bool = True
    # A row stays wrapped when the next is erased from its start, as zsh and Node do to go on in it.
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
