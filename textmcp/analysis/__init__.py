"""This package works out what a screen, or an app's last output, means.

Nothing here talks to the app.

- `selection/` follows what is selected from frame to frame. `highlights` gives the spans that it
  found for a step, with their text, and `reply_header` writes those and the step's state above a
  frame.
- `box_drawing` finds the boxes that a screen's lines make. `inferred_tree` nests them into a tree,
  for an app that has no tree of its own.
- `layout/` finds text that is clipped, overlapped or too faint, and broken borders.
- `error_patterns` recognises the stack traces and error messages of many runtimes. `crash` uses it
  to say why an app failed, and `journal_crashes` finds the step that each stored crash belongs to.
- `step_search` searches a session's steps for a text.
"""
