"""This package exports a journal (a recorded session), plays one, and imports asciinema recordings.

`formats` chooses a writer by the target's file extension, and hands it a redacted copy of the
journal. `session_summary` gives the writers the session's title, theme and last screen. `markdown`
writes a bug report.

The animated formats share `timeline`, which yields a snapshot of the screen for each step and for
moments between steps. It draws the latter with `lazy_playback`. `gif` and `cast_writer` write the
snapshots to a file, and `player` shows them through `player_console`.

For the HTML viewer, `viewer_data` gathers the snapshots, and stores each distinct frame and row
once in a `frame_table`. `html` joins that data with the templates, styles and scripts in viewer/.

In the other direction, `cast_reader` parses an asciicast, and `cast_import` writes it as a journal.
"""
