"""Turns a journal into other forms, plays it in a terminal, and imports an asciicast as one.

`formats` chooses a writer by the ending of the target, and hands it a redacted copy of the journal.
`session_summary` gives all the writers its title, theme and last screen, and `markdown` needs
little more for a bug report.

The forms that move share `timeline`, which yields a snapshot for each step and for the screens
between steps. It draws those with `lazy_playback`. `gif` and `cast_writer` write the snapshots to a
file, and `player` shows them through `player_console`.

For the HTML viewer, `viewer_data` gathers the snapshots, with each distinct frame and row once in
a `frame_table`. `html` joins that data with the templates, styles and scripts in viewer/.

In the other direction, `cast_reader` parses an asciicast, and `cast_import` writes it as a journal.
"""
