"""This package finds what is selected on a screen, which a reply's header calls the highlight.

A program shows its selection by a marker: a background, a text style, or a pointer such as `>`.
`selection_tracker` is given one frame after another, and takes the best evidence that it has:

1. The region that the app reports through its bridge.
2. A marker that went from one item to another since the last frame, found by `marker_changes`.
3. On a board, the cursor of the one of its `panes` whose border stands out, found by `pane_focus`.
4. The candidate with the most points. `frame_candidates` gathers them from `background_candidates`
   and `label_candidates`, and `learned_markers` adds the items whose marker has moved before.
   What `text_classifiers` calls a title, a header or a clock loses points. What is behind one of
   the `dialogs`, or was left above one of the `prompts`, is dropped.

Those modules only detect features. Every weight and threshold is in `feature_table`, which is
frozen. `screen_text`, `markers` and `backgrounds` split a frame into words and coloured areas.
"""
