"""This module draws one character as a mask or a colour picture, from the system's fonts or
from `shapes`.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from textmcp.render.shapes import Shape, shape_of

Font = ImageFont.FreeTypeFont

# Each family has a regular and a bold file, and the best is first. Pillow finds their folders.
FAMILIES = (
    ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"),
    ("Menlo.ttc", None),
    ("consola.ttf", "consolab.ttf"),
    ("LiberationMono-Regular.ttf", "LiberationMono-Bold.ttf"),
    ("NotoSansMono-Regular.ttf", "NotoSansMono-Bold.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc"),
    ("wqy-zenhei.ttc", None),
    ("Hiragino Sans GB.ttc", None),
    ("AppleSDGothicNeo.ttc", None),
    ("msyh.ttc", "msyhbd.ttc"),
    ("malgun.ttf", "malgunbd.ttf"),
    ("NotoSansSymbols2-Regular.ttf", None),
    ("Symbola_hint.ttf", None),
    ("Apple Symbols.ttf", None),
    ("seguisym.ttf", None),
    ("SymbolsNerdFontMono-Regular.ttf", None),
    ("unifont.otf", None),
)
# Fonts of colour bitmaps load only at a size that they hold.
EMOJI_FONTS = (("NotoColorEmoji.ttf", 109), ("Apple Color Emoji.ttc", 160), ("seguiemj.ttf", 109))
IN_NO_FONT = "\U0010ffff"
ADVANCE = 0.6  # A monospaced letter is this wide, as a share of the font's size.
BASELINE = 0.78  # This is a share of the cell's height.
SLANT = 0.2
OVERSAMPLING = 8


@lru_cache(maxsize=8192)
def glyph_mask(
    glyph: str, cells_per_glyph: int, width: int, bold: bool, italic: bool
) -> Image.Image:
    """Return a glyph as a greyscale mask, for cells `width` pixels wide and twice as high."""
    if shape := shape_of(glyph):
        return _shape_mask(shape, width)
    font, is_bold = _font_for(glyph[0], round(width / ADVANCE), bold)
    # A joiner or variation selector that the font lacks must not become an empty box.
    text = glyph[0] + "".join(mark for mark in glyph[1:] if _has(font, mark))
    box = (cells_per_glyph * width, 2 * width)
    baseline = round(2 * width * BASELINE)
    # A glyph from a proportional font may be wider than its cells, and is squeezed into them.
    advance = round(font.getlength(text if cells_per_glyph == 2 else glyph[0]))
    image = Image.new("L", (max(box[0], advance), box[1]))
    # Without a bold face, the glyph is drawn twice, one pixel apart.
    for offset in range(2 if bold and not is_bold else 1):
        origin = ((image.width - advance) // 2 + offset, baseline)
        ImageDraw.Draw(image).text(origin, text, 255, font, anchor="ls")
    if italic:
        shear = (1, SLANT, -SLANT * width, 0, 1, 0)
        image = image.transform(image.size, Image.Transform.AFFINE, shear, Image.Resampling.BICUBIC)
    return image.resize(box)


@lru_cache(maxsize=1024)
def emoji_picture(glyph: str, width: int) -> Image.Image | None:
    """Return a glyph as a colour picture that fills two cells, if an emoji font has it."""
    fonts = (_load(file, size) for file, size in EMOJI_FONTS)
    if not (font := next((font for font in fonts if font and _has(font, glyph[0])), None)):
        return None
    side = round(font.getlength(glyph[0]))
    # A sequence that the font or Pillow cannot join is drawn as its first part.
    text = glyph if round(font.getlength(glyph)) <= side else glyph[0]
    image = Image.new("RGBA", (side, side))
    ImageDraw.Draw(image).text(
        (side / 2, side / 2), text, font=font, anchor="mm", embedded_color=True
    )
    return image.resize((2 * width, 2 * width))


def _shape_mask(shape: Shape, width: int) -> Image.Image:
    image = Image.new("L", (width * OVERSAMPLING, 2 * width * OVERSAMPLING))
    draw = ImageDraw.Draw(image)
    coverage = round(255 * shape.opacity)
    for outline in shape.outlines(width, 2 * width):
        points = [(x * OVERSAMPLING, y * OVERSAMPLING) for x, y in outline]
        # Pillow fills the far edges too, which would blur the lines by a sample.
        right, bottom = max(x for x, _ in points) - 1, max(y for _, y in points) - 1
        draw.polygon([(min(x, right), min(y, bottom)) for x, y in points], coverage)
    return image.reduce(OVERSAMPLING)


def _font_for(char: str, size: int, bold: bool) -> tuple[Font, bool]:
    """Return the first font that has `char`, and whether that font is bold.

    If no font has the character, return the most preferred font.
    """
    for font, is_bold in _fonts(size, bold):
        if _has(font, char):
            return font, is_bold
    return next(_fonts(size, bold))


def _fonts(size: int, bold: bool) -> Iterator[tuple[Font, bool]]:
    """Yield each installed font, and whether it is bold. Pillow's own font comes last."""
    for regular_file, bold_file in FAMILIES:
        if bold and bold_file and (font := _load(bold_file, size)):
            yield font, True
        if font := _load(regular_file, size):
            yield font, False
    fallback = ImageFont.load_default(size)
    assert isinstance(fallback, Font)
    yield fallback, False


@cache
def _load(file: str, size: int) -> Font | None:
    try:
        return ImageFont.truetype(file, size)
    except OSError:
        return None


def _has(font: Font, char: str) -> bool:
    """Tell whether a font has a glyph for `char`, and does not draw its "missing character" box."""
    return _rendering(font, char) != _rendering(font, IN_NO_FONT)


def _rendering(font: Font, char: str) -> tuple[float, bytes]:
    return font.getlength(char), bytes(font.getmask(char))
