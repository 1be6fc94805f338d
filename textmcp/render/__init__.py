"""This package turns a frame into text for an agent, escape sequences for a terminal, or a picture.

For an agent, `changed_rows` says how a frame differs from the last, `compact` gives only its words,
and `style_runs` lists its styles. For a terminal, `ansi` prints a frame or repaints what changed.

Every picture starts from `glyph_runs`, which resolves a row's colours and groups its glyphs into
runs. `shapes` gives box-drawing, block and braille characters as polygons, so that they meet
without gaps. `svg` writes the runs as elements. `png` draws them on a `canvas`, with the bitmaps
that `glyphs` makes from the system's fonts. Only `canvas` and `glyphs` need Pillow to be imported.
"""
