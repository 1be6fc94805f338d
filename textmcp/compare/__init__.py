"""This package compares what two runs of an app showed, and learns what may differ between them.

It does no I/O. A mask is a regex or a region for something that may differ, such as a clock.

`masks` finds the values in a text that may differ. With those left out, `cells` compares two
frames, `off_screen_text` compares titles, results and scrollback, and `logged_errors` compares log
entries. `scrolled_lines` drops rows that only look new as they scroll off, and `style_changes` puts
differences of style into words.

Masks are learned in two ways. `varying_values` makes them from the versions of a line in several
runs. `moving_cells` watches one run for what changes without input, and keeps a row that never
stops as an `animation`. Both ask `value_shapes` what kind of value they saw, and for a pattern that
fits it.
"""
