"""This package emulates a terminal, without doing any I/O.

It turns an app's output into frames (pictures of the screen), and key presses into input bytes.

`emulator.Terminal` is the entry. It gives output to `output_parser`, which cuts it into text and
tokens. `sequences` says what each token means: a change to the pen, a command to the `screen`, or
one of the `queries`, whose replies go back to the app. Two kinds of bulk output take a shorter way.
`flood` skips lines that scroll off unseen, and `dense_colours` reads cells that differ only in
colour.

`input` goes the other way, and encodes keys and the mouse by the modes that the app has set.
The other modules serve those who use a terminal: `search` finds text in a frame, `palette` has the
colours behind indexes and themes, and `resets` puts a person's real terminal back in order.
"""
