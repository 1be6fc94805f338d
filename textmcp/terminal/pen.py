"""A cell's attributes, packed in one integer.

From the lowest bit: the flags, the foreground, the background, two private bits, and the epoch in
which the cell was drawn. Every SGR sequence then comes down to `pen & keep | add`, a pair that can
be cached, and telling fresh text from old is one comparison.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice

from textmcp.terminal.frame import FLAGS, Colour, Style

Pen = int

BOLD, DIM, ITALIC, UNDERLINE, BLINK, INVERSE, HIDDEN, STRIKE = (1 << bit for bit in range(8))

# A colour is 0 for the default, or one of these tags on an index or on 24 bits of RGB.
_INDEXED, _DIRECT = 1 << 24, 1 << 25
_COLOUR = (1 << 26) - 1
_FG_SHIFT, _BG_SHIFT = 8, 34

FOREGROUND, BACKGROUND = _COLOUR << _FG_SHIFT, _COLOUR << _BG_SHIFT
STYLE = (1 << 60) - 1
PROTECTED = 1 << 60  # survives a selective erase
FILLER = 1 << 61  # the blank left at the right edge by a wide character that did not fit
EPOCH = 1 << 62

_FLAG_CODES = {BOLD: 1, DIM: 2, ITALIC: 3, UNDERLINE: 4, BLINK: 5, INVERSE: 7, HIDDEN: 8, STRIKE: 9}
_EXTENDED_COLOURS = {38: _FG_SHIFT, 48: _BG_SHIFT, 58: None}  # the underline's colour is not kept
_COLOUR_LENGTHS = {5: 1, 2: 3}

# SGR code: (bits to clear, bits to set)
_CHANGES = {
    0: (STYLE, 0),
    **{code: (0, flag) for flag, code in _FLAG_CODES.items()},
    **{20 + code: (flag, 0) for flag, code in _FLAG_CODES.items()},
    6: (0, BLINK),
    21: (0, UNDERLINE),
    22: (BOLD | DIM, 0),
    39: (FOREGROUND, 0),
    49: (BACKGROUND, 0),
    **{
        first + offset: (_COLOUR << shift, (_INDEXED | bright + offset) << shift)
        for normal, shift in ((30, _FG_SHIFT), (40, _BG_SHIFT))
        for first, bright in ((normal, 0), (normal + 60, 8))
        for offset in range(8)
    },
}
_NO_CHANGE = (0, 0)


_BYTES = {str(value): value for value in range(256)}  # quicker than int(), and checks the range


def parse_direct_colours(sequence: str) -> tuple[int, int] | None:
    """As `parse_sgr`, but quickly, if a sequence only sets 24-bit colours. It has no ESC or `m`.

    Pictures and gradients send new ones for every cell, so no cache can help them.
    """
    try:
        match sequence.split(";"):
            case ["[38", "2", r, g, b]:
                return ~FOREGROUND, _direct(r, g, b) << _FG_SHIFT
            case ["[48", "2", r, g, b]:
                return ~BACKGROUND, _direct(r, g, b) << _BG_SHIFT
            case ["[38", "2", r, g, b, "48", "2", *rest] if len(rest) == 3:
                both = _direct(r, g, b) << _FG_SHIFT | _direct(*rest) << _BG_SHIFT
                return ~(FOREGROUND | BACKGROUND), both
    except KeyError:
        pass
    return None


def _direct(red: str, green: str, blue: str) -> int:
    return _DIRECT | _BYTES[red] << 16 | _BYTES[green] << 8 | _BYTES[blue]


def parse_sgr(parameters: str) -> tuple[int, int]:
    """What `CSI parameters m` does to a pen, as the `keep` and `add` of `pen & keep | add`."""
    keep, add = -1, 0
    fields = iter(parameters.split(";"))
    for field in fields:
        if ":" in field:
            cleared, added = _change_with_colons(*(int(part or 0) for part in field.split(":")))
        elif (code := int(field or 0)) in _EXTENDED_COLOURS:
            cleared, added = _change_with_semicolons(code, fields)
        else:
            cleared, added = _CHANGES.get(code, _NO_CHANGE)
        keep &= ~cleared
        add = add & ~cleared | added
    return keep, add


def _change_with_semicolons(code: int, fields: Iterator[str]) -> tuple[int, int]:
    kind = int(next(fields, 0) or 0)
    values = [int(field or 0) for field in islice(fields, _COLOUR_LENGTHS.get(kind, 0))]
    return _colour_change(code, kind, values)


def _change_with_colons(code: int, kind: int, *values: int) -> tuple[int, int]:
    if code in _EXTENDED_COLOURS:
        has_colour_space = kind == 2 and len(values) > 3
        wanted = values[has_colour_space:][: _COLOUR_LENGTHS.get(kind, 0)]
        return _colour_change(code, kind, list(wanted))
    if code == 4:
        return (0, UNDERLINE) if kind else (UNDERLINE, 0)
    return _NO_CHANGE


def _colour_change(code: int, kind: int, values: list[int]) -> tuple[int, int]:
    shift = _EXTENDED_COLOURS[code]
    if shift is None or len(values) != _COLOUR_LENGTHS.get(kind) or max(values) > 255:
        return _NO_CHANGE
    tag = _INDEXED if kind == 5 else _DIRECT
    return _COLOUR << shift, (tag | int.from_bytes(values)) << shift


@lru_cache(maxsize=4096)
def style_of(pen: Pen) -> Style:
    return Style(_colour(pen >> _FG_SHIFT), _colour(pen >> _BG_SHIFT), *_flags(pen & 0xFF))


@cache
def _flags(bits: int) -> tuple[bool, ...]:
    return tuple(bool(bits >> bit & 1) for bit in range(len(FLAGS)))


def _colour(bits: int) -> Colour:
    if bits & _DIRECT:
        return f"#{bits & 0xFFFFFF:06x}"
    return bits & 0xFF if bits & _INDEXED else None


def to_sgr(pen: Pen) -> str:
    """The SGR parameters that select this pen."""
    fields = ["0", *(str(code) for flag, code in _FLAG_CODES.items() if pen & flag)]
    for first, bits in ((30, pen >> _FG_SHIFT), (40, pen >> _BG_SHIFT)):
        index = bits & 0xFF
        if bits & _DIRECT:
            fields.append(f"{first + 8}:2::{bits >> 16 & 0xFF}:{bits >> 8 & 0xFF}:{index}")
        elif bits & _INDEXED and index < 16:
            fields.append(str(first + index if index < 8 else first + 52 + index))
        elif bits & _INDEXED:
            fields.append(f"{first + 8}:5:{index}")
    return ";".join(fields)
