"""`python -m tools.figures`: put the Markdown on stdin into docs/performance.md.

Each section takes the place of the one with its heading, or else goes at the end.
"""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/performance.md"


def sections(markdown: str) -> dict[str, str]:
    """Each one's text, by its first line."""
    parts = filter(None, map(str.strip, re.split(r"^(?=## )", markdown, flags=re.MULTILINE)))
    return {part.partition("\n")[0]: part for part in parts}


if __name__ == "__main__":
    measured = sections(sys.stdin.read())
    if not measured or not all(heading.startswith("## ") for heading in measured):
        sys.exit("Expected the output of `tools.bench --method` or `tools.zoo --method`.")
    page = sections(PAGE.read_text("utf-8")) | measured
    PAGE.write_text("\n\n".join(page.values()) + "\n", "utf-8")
