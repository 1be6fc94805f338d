"""Stores a session as one SQLite file, a journal, and reads it back. Only this package has SQL.

A journal holds the session's ordered stream of events (`events`), and a step for each call with the
frame that followed it. `schema` defines the tables.

To write, `store` puts events and steps into a new file, and `scratch_store` into a temporary
database. `provenance` says when and by what, and `excerpt` copies the part since the last start.

To read, `reader` opens a file that anyone may have made. `archive` first takes it out of a .zip or
.gz, and `upgrade` makes a current copy of one from an earlier release. `tables` then turns records
into steps and events, checking each value with `value_checks`. A store reads through it too.

`playback` draws the events on a terminal again, within a limit of time, and `scrollback` uses that
to recover the lines that left the screen between two frames.
"""
