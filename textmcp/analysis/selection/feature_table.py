"""This module holds all the weights and thresholds for guessing what is selected on a screen.

This table is frozen. Its numbers were tuned on real programs, and tuning them on more of them
overfits: a change that mends one program's highlight tends to break another's. Where the highlight
must be exact, let the app report its selection through a bridge, which outranks all of this.

The other modules of this package detect the features. The only numbers that they hold are those
of plain geometry, such as "the next row", "two or more" and "more than half".
"""

from typing import NamedTuple


class FeatureTable(NamedTuple):
    """A `FeatureTable` holds the weights and thresholds for guessing what is selected on a screen.

    A comment explains each field. There, a candidate is "named" if it is reported as selected, and
    "filled" if it has a background colour. A "marker" is the colour, style or pointer that sets it
    apart.
    """

    # -- The points that a candidate needs. The weights below are on this scale. --

    min_candidate: float = 1  # With no more than this to start from, it is not a candidate.
    weak: float = 1.5  # It may be named while nothing has moved.
    fair: float = 2.75  # It may be named after a move, in a dialog, or while a prompt waits.
    clear: float = 3  # It is named even beside a better one, and outranks its list's first row.
    strong: float = 3.4  # It may take over when it is newly drawn, or its pane gains the focus.
    list_item: float = 4  # It is as likely as a filled item of a list.
    near_best: float = 0.5  # One that is not `clear` is named if it is this close to the best.

    # -- An item with a background of its own gets the first three, and one of the others. --

    filled: float = 1  # It has a background that its surroundings lack.
    filled_contrast: float = 1  # This is multiplied by the contrast, from 0 to 1.
    filled_width: float = 0.09  # Times its share of the screen's width, this breaks ties.
    filled_in_list: float = 2  # It lines up with the row above or below.
    filled_button: float = 1.4  # It is in brackets, or in a window of another colour.
    filled_tab: float = 1  # It has words beside it, and is not faint.
    filled_in_spaced_list: float = 0.9  # It lines up with a row beyond a blank one.
    filled_repeat: float = -1  # This counts for each item like it, past `free_repeats`.

    # -- An item without a background starts from one of these. --

    arrow: float = 4.5  # It alone has an arrow, for which the other items leave room.
    styled_pointer: float = 4  # It alone has a pointer or a side bar, and a style of its own.
    plain_pointer: float = 2  # It alone has a pointer, and the cursor is hidden.
    odd_style: float = 2.5  # Its style is unlike that of the rest of its column or row.
    odd_style_in_menu: float = 3  # So is this one's, and the rest are dim or follow a question.
    inline_answer: float = 3  # It is the styled one of answers such as `no / yes`.
    control_at_cursor: float = 3.1  # It is a button or a checkbox, with the cursor on it.
    selected_text: float = 4  # It is a row of an editor's selection. Nothing else competes.
    learned_marker: float = 6  # It has a marker that has moved before, in the same column.
    learned_width: float = 0.3  # This is added to that, times its share of the last item's width.

    # -- Any candidate gains or loses these by what else is in its frame. --

    cursor_at_start: float = 0.35  # The cursor, shown or not, is on its first word.
    lit_border: float = 0.1  # This is multiplied by the emphasis of the border to its left.
    filled_with_pointer: float = 1  # It has both a background and a pointer.
    completion: float = 3  # Its first word is also what stands before the cursor.
    in_dialog: float = 1.5  # It is `fair`, and inside an open dialog.
    above_prompt: float = -1  # A prompt waits below it.
    title: float = -1  # It is set into a box's border.
    list_heading: float = -1  # It starts a list in which a later row is `clear`.
    table_header: float = -3  # It names the columns below it.
    clock: float = -3  # It is a time of day.
    text_field: float = -5  # Its arrow is a prompt, after which the app draws its own cursor.

    # -- Any candidate gains or loses these by how it compares with earlier frames. --

    pane_gained_focus: float = 5  # It is `strong`, and the border to its left has lit up.
    pane_lost_focus: float = -2  # It is `strong`, and the border to its left has faded.
    ignored_move: float = -1.2  # It had its marker when the selection last moved elsewhere.
    familiar_marker: float = 1.5  # It is at least `weak`, and its marker has moved before.
    familiar_below: float = 5  # From so many points on, `familiar_marker` is not added.
    gained_marker: float = 4.5  # It was there already, and has just gained its marker.
    swapped_marker: float = -1  # It was named and has another marker, as when a list loses focus.
    newly_drawn: float = 4  # It is `strong`, and its text is new or the cursor has just come.
    still_named: float = 1  # It was named in the last frame.

    # -- A marker that went from one item to another gets these, on a scale of their own. --
    # The selection's marker moves one way and the ordinary style the other, so rarer is better.

    moved_arrow: float = 4  # It is an arrow.
    moved_bullet: float = 1  # It is a bullet.
    moved_symbol: float = 0.1  # It is any other symbol in front of a word.
    moved_inverse: float = 2  # It is inverse video.
    moved_background: float = 1.5  # It is a background colour other than the default.
    moved_text_style: float = 0.25  # It is a text style. This is multiplied by its emphasis.
    moved_flag: float = 0.2  # It is bold or an underline, whatever the colour.
    moved_from_selection: float = 2  # It left the item that was named.
    moved_to_cursor: float = 3  # The cursor is on the item that gained it.
    moved_beside_alike: float = -1.5  # Without the cursor, this counts for each row nearby with it.
    min_move: float = -1.5  # With no more than this so far, it is not a move.
    moved_to_title: float = -9  # It is a text style, and a pane's title gained it.

    # -- A style's emphasis is 0 for default text. --

    emphasis_hue: float = 1  # The text has a colour that is not a grey.
    emphasis_bold: float = 1  # The text is bold.
    emphasis_underline: float = 1  # The text is underlined.
    emphasis_dim: float = -1  # The text is dim.
    default_brightness: int = 224  # A darker grey loses emphasis, down to -1 for black.
    grey_spread: int = 48  # A colour is a grey if its channels differ by no more than this.

    # -- The contrast of two backgrounds is from 0 to 1. --

    full_contrast_distance: int = 128  # It is 1 where a channel differs by this much.
    gutter_contrast: float = 0.5  # Below this, a filled line number is an editor's gutter.
    faint_contrast: float = 0.35  # Up to this, a filled word in a sentence is code, not a tab.

    # -- These say where things are on a screen. --

    foot_rows: int = 3  # So many rows at the bottom may hold status lines, prompts and legends.
    status_rows: int = 2  # So many of those are not the screen's body.
    title_rows: int = 2  # A lone coloured item in so many rows at the top is a title.
    inverse_title_rows: int = 1  # This is the same for a lone item in inverse video.
    neighbour_rows: int = 3  # An item is compared with so many rows above and below.
    menu_reach: int = 12  # A menu is at most so many rows from the row that is being typed on.
    tab_reach: int = 32  # A tab or a button is at most so many cells from the next one.
    pointer_reach: int = 6  # A label is at most so many cells from its pointer, past any icon.
    filled_pointer_reach: int = 2  # A filled item starts within so many cells of its pointer.
    border_reach: int = 3  # A title ends within so many cells of its border's line.
    clear_after_cursor: int = 2  # So many blank cells follow a cursor that waits for typing.

    # -- These say what counts as an item, a list, a status line or a dialog. --

    max_item_rows: int = 3  # Anything taller is a surface.
    max_item_gap: int = 2  # An item is at most so many rows from the next of its list.
    max_centre_offset: float = 0.5  # Two centred items have middles at most so many cells apart.
    max_odd_labels: int = 2  # Where more have an odd style, the colours mean something else.
    min_row_labels: int = 3  # Fewer are not tabs or columns, though two in brackets are buttons.
    min_menu_indent: int = 2  # A bold first line that is nearer the edge is a title.
    free_repeats: int = 2  # More items of one background are a pattern, such as stripes.
    max_alike_rows: int = 1  # A learned marker that more rows nearby have marks nothing.
    max_learned_items: int = 4  # The selection is remembered in so many lists.
    max_bar_pieces: int = 2  # More filled items in a top or foot row are a legend or status line.
    max_non_legend_runs: int = 3  # A status row with more backgrounds is a legend of keys.
    max_pane_ends: int = 3  # Filled rows that end in more columns are selected text, not a pane.
    status_min_width: float = 1 / 3  # A status line fills at least this share of the screen.
    status_blank_start: float = 2 / 3  # Its text is right-aligned if this share of it is blank.
    status_gap: int = 10  # Or its text has a gap of at least so many cells.
    header_rows_below: int = 3  # A table's header is compared with so many rows below it.
    min_lower_case_headers: int = 3  # A header in lower case has at least so many names.
    max_clock_fields: int = 2  # A time among more fields is a row of a table.
    min_dialog_margin: int = 2  # A box with fewer cells on either side is a pane.
    max_dialog_off_centre: int = 3  # Its margins may differ by so many cells, for a shadow.
    min_dialog_width: int = 16  # A narrower box is not a dialog.
    min_window_rows: int = 3  # A dialog without a border has its background in so many rows.
    title_bar_padding: int = 3  # A window's title bar starts with so many blanks.
    min_dimmed_words: int = 3  # At least so many words change their style as a dialog dims them.

    # -- These bound the work. A row with more than they allow is a picture, and is skipped. --

    max_row_words: int = 128  # This bounds the words of a row.
    max_row_backgrounds: int = 32  # This bounds the runs of one background in a row.
    max_row_styles: int = 24  # This bounds the runs of one style in a row that may have labels.
    max_row_labels: int = 12  # This bounds the labels of a row.
    max_filled_items: int = 64  # Only the first so many filled items of a screen are weighed.


TABLE = FeatureTable()
