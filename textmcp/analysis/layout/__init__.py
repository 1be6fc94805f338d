"""This package finds faults in a screen's layout, from only its frames and the app's widget tree.

`check` is the way in, and returns the `Fault` values that `faults` defines.

- For an app with a tree of components, `components` compares what each component asked for with
  what shows. That finds the unreachable, the clipped and the overlapping.
- For any other app, `lost_text` compares the screen with the same screen on a larger terminal, and
  `borders` looks for boxes that are broken or run off the screen. `view` tells an inline app's
  rows from the output above them, and `top_rows` finds those that lie above the screen.
- For both, `contrast` finds text that can hardly be told from its background.
"""
