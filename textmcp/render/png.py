"""This module draws a frame as a PNG.

It can be imported without Pillow, which drawing needs.
"""

import io
from importlib.util import find_spec
from typing import TYPE_CHECKING

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.installation import needs_extra
from textmcp.core.output_signatures import PICTURE_COMMENT
from textmcp.terminal.palette import Palette

if TYPE_CHECKING:
    from textmcp.render.canvas import Canvas

MAX_SIDE = 4096  # This is in pixels. A large grid gets smaller cells.


def frame_to_png(frame: Frame, theme: str | Palette = "dark", max_side: int = MAX_SIDE) -> bytes:
    canvas = new_canvas(frame.cols, frame.rows, theme, max_side)
    canvas.draw(frame)
    from PIL.PngImagePlugin import PngInfo

    file, info = io.BytesIO(), PngInfo()
    info.add_text("Software", PICTURE_COMMENT)
    canvas.image.save(file, "PNG", pnginfo=info)
    return file.getvalue()


def new_canvas(cols: int, rows: int, theme: str | Palette, max_side: int = MAX_SIDE) -> "Canvas":
    """Return an empty canvas, or raise an error that says how to install Pillow."""
    if find_spec("PIL") is None:
        raise TextmcpError(Code.MISSING_EXTRA, f"Drawing a PNG or GIF {needs_extra('images')}")
    from textmcp.render.canvas import Canvas

    return Canvas(cols, rows, theme, max_side)
