"""A frame as text, ANSI, SVG or PNG."""
