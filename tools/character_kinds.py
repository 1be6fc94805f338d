"""Print textmcp/core/character_kinds.txt, from the Unicode tables of the installed wcwidth.

Journals are drawn by that file, so it must not change. A newer Unicode needs a new file and rule.
"""

import sys
import textwrap
from itertools import groupby

import wcwidth
from wcwidth import table_grapheme, table_mc, table_vs16


def code_points(ranges: tuple[tuple[int, int], ...]) -> set[int]:
    return {code for first, last in ranges for code in range(first, last + 1)}


def main() -> None:
    version = wcwidth.list_versions()[-1]
    kinds = ["znw"[max(wcwidth.wcwidth(chr(code)), 0)] for code in range(sys.maxunicode + 1)]
    text_emoji = code_points(table_vs16.VS16_NARROW_TO_WIDE["9.0.0"])
    pictographs = code_points(table_grapheme.EXTENDED_PICTOGRAPHIC)
    # Each row gives a special kind to those of its code points that still have the plain one.
    for plain, special, codes in (
        ("z", "j", [0x200D]),
        ("z", "v", [0xFE0F]),
        ("z", "m", code_points(table_mc.CATEGORY_MC[version])),
        ("z", "l", code_points(table_grapheme.INCB_LINKER)),
        ("n", "c", code_points(table_grapheme.INCB_CONSONANT)),
        ("n", "e", text_emoji & pictographs),
        ("n", "k", text_emoji),
        ("w", "E", pictographs),
        ("w", "r", range(0x1F1E6, 0x1F200)),
        ("w", "t", range(0x1F3FB, 0x1F400)),
    ):
        for code in codes:
            if kinds[code] == plain:
                kinds[code] = special
    runs = (f"{next(run)[0]:X}:{kind}" for kind, run in groupby(enumerate(kinds), lambda k: k[1]))
    print(f"# Unicode {version}, © Unicode, Inc., by way of wcwidth {wcwidth.__version__}.")
    print("# The first code point of each run, and its kind as widths.py names it.")
    print(textwrap.fill(" ".join(runs), 100))


if __name__ == "__main__":
    main()
