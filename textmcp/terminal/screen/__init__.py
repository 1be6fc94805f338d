"""This package holds the state of the emulated screen, and the operations that change it.

`screen.Screen` is made of parts, each of which owns its state and knows nothing of the screen:
a `cursor` with its margins, `tab_stops`, `mode_switches`, `charsets`, `titles`, a `pen`, and a main
and an alternate `buffer`. A buffer is a list of `line`s. Those that scroll off the main one go to
its `history`. `drawing_rules` says where the screen must draw as an older journal was drawn.

The screen's own methods move the cursor, scroll, switch modes and reset. `drawing` and `editing`
are functions on a screen, which write text and insert, delete or erase it. A new size goes through
`resizing`, which has `reflow` wrap the text again. `inline_view` undoes what that does to the view
of an inline app.
"""
