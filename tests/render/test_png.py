import io
import os
import subprocess
import sys

import pytest
from PIL import Image, ImageFont

from tests.export.journals import frame_of
from textmcp.core.errors import TextmcpError
from textmcp.core.frame import MAX_COLS, MAX_ROWS, Frame, Row
from textmcp.render.canvas import CELL_WIDTH
from textmcp.render.glyphs import glyph_mask
from textmcp.render.png import MAX_SIDE, frame_to_png
from textmcp.render.shapes import shape_of
from textmcp.terminal.palette import default_colours

WIDTH, HEIGHT = CELL_WIDTH, 2 * CELL_WIDTH
FG, BG = default_colours("dark")


def picture(output, theme="dark"):
    return Image.open(io.BytesIO(frame_to_png(frame_of(f"\x1b[?25l{output}"), theme)))


def cells(image, x, y=0, width=1, height=1):
    return image.crop((x * WIDTH, y * HEIGHT, (x + width) * WIDTH, (y + height) * HEIGHT))


def colours(image):
    return {colour for _, colour in image.getcolors()}


def require_font(file, size):
    try:
        ImageFont.truetype(file, size)
    except OSError:
        pytest.skip(f"{file} is not installed")


def test_backgrounds_fill_exactly_their_cells():
    image = picture("\r\n日\x1b[48;2;1;2;3m  ", theme="light")
    assert image.size == (20 * WIDTH, 3 * HEIGHT)
    assert colours(cells(image, 2, 1, width=2)) == {(1, 2, 3)}
    assert colours(cells(image, 4, 1)) == colours(cells(image, 2, 0)) == {(255, 255, 255)}


def test_blocks_leave_no_seam():
    assert colours(cells(picture("▄▄\r\n██\r\n▀▀"), 0, 0.5, width=2, height=2)) == {FG}


@pytest.mark.parametrize("box", ["┌─┐│└┘", "╭─╮│╰╯", "┏━┓┃┗┛", "╔═╗║╚╝"])
def test_a_box_is_one_unbroken_line(box):
    top_left, across, top_right, down, bottom_left, bottom_right = box
    rows = (top_left + across + top_right, f"{down} {down}", bottom_left + across + bottom_right)
    image = picture("\r\n".join(rows))
    inside = [(int(1.5 * WIDTH), int(1.5 * HEIGHT))]
    reached = set(inside)
    while inside:
        x, y = inside.pop()
        assert x > 0 and y > 0, "the inside leaks out"
        for pixel in {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} - reached:
            if image.getpixel(pixel) == BG:
                reached.add(pixel)
                inside.append(pixel)


def test_each_box_and_block_character_has_a_shape_of_its_own():
    characters = [chr(code) for code in range(0x2500, 0x25A0)]
    assert all(map(shape_of, characters))
    masks = {glyph_mask(char, 1, 18, False, False).tobytes() for char in characters}
    assert len(masks) == len(characters)


def test_each_style_shows():
    styles = ("0", "1", "2", "3", "4", "7", "9", "31")
    assert len({picture(f"\x1b[{sgr}mWord").tobytes() for sgr in styles}) == len(styles)


def test_hidden_text_is_not_drawn():
    assert colours(picture("\x1b[8;4mswordfish")) == {BG}


def test_cjk_is_drawn_from_a_font_that_has_it():
    require_font("NotoSansCJK-Regular.ttc", 15)
    image = picture("日本한")
    assert len({cells(image, x, width=2).tobytes() for x in (0, 2, 4)}) == 3
    assert colours(cells(image, 6)) == {BG}


def test_emoji_are_drawn_whole_and_in_colour():
    require_font("NotoColorEmoji.ttf", 109)
    image = picture("❤️👍🏽")
    red, green, _ = image.getpixel((WIDTH, HEIGHT // 2))
    assert red > 2 * green
    assert image.getpixel((3 * WIDTH, HEIGHT // 2)) != BG
    assert colours(cells(image, 4, width=2)) == {BG}


def test_the_cursor_covers_a_wide_character():
    image = picture("\u3000\r\x1b[?25h")
    assert BG not in colours(cells(image, 0, width=2))
    assert colours(cells(image, 2)) == {BG}


BOLD_LETTER_AS_PNG = """
import sys
from textmcp import Terminal
from textmcp.render.png import frame_to_png
terminal = Terminal(20, 3)
terminal.feed(b"\\x1b[?25l\\x1b[1ma")
sys.stdout.buffer.write(frame_to_png(terminal.frame()))
"""


def test_a_system_without_fonts_still_gets_text(tmp_path):
    # On Linux, Pillow looks for fonts only under these folders.
    env = os.environ | {"XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    png = subprocess.check_output([sys.executable, "-c", BOLD_LETTER_AS_PNG], env=env)
    assert colours(cells(Image.open(io.BytesIO(png)), 0)) > {BG}


def test_the_largest_grid_has_a_bounded_size():
    frame = Frame(MAX_COLS, (Row("x"),) * MAX_ROWS)
    assert max(Image.open(io.BytesIO(frame_to_png(frame))).size) <= MAX_SIDE


def test_without_pillow_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(TextmcpError, match=r"textmcp\[images\]"):
        frame_to_png(frame_of("x"))
