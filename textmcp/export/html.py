"""The HTML viewer: one file, which holds its data, its styles and its script.

A journal's text reaches the page only as JSON, which the script puts into text nodes. The content
security policy admits that one script and style sheet, by their hashes, and no request at all.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

from textmcp.export.facts import theme_of, title_of
from textmcp.export.viewer_data import Gallery, comparison_run, journal_run
from textmcp.files import writing
from textmcp.journal.model import Json
from textmcp.journal.reader import Journal
from textmcp.replay.outcome import Outcome

SCRIPTS = ("dom.js", "gallery.js", "screen.js", "list.js", "details.js", "main.js")


def write_viewer(
    journal: Journal,
    target: Path,
    advance: Callable[[], None] = lambda: None,
    *,
    opening: int | None = None,
) -> None:
    """The viewer of one journal. It opens at step `opening`, or else at the first error."""
    gallery = Gallery(theme_of(journal))
    run = journal_run(journal, gallery, opening, advance)
    _write(target, title_of(journal), {"comparison": False, "runs": [run], **gallery.to_dict()})


def write_comparison(outcomes: Sequence[Outcome], target: Path, theme: str = "dark") -> None:
    """The viewer with expected beside actual. It opens at the first difference."""
    gallery = Gallery(theme)
    runs = [comparison_run(outcome, gallery) for outcome in outcomes]
    failed = sum(not outcome.same for outcome in outcomes)
    title = f"{failed} of {len(outcomes)} failed" if failed else "No differences"
    _write(target, title, {"comparison": True, "runs": runs, **gallery.to_dict()})


def _write(target: Path, title: str, data: Json) -> None:
    style, script = _asset("style.css"), "\n".join(map(_asset, SCRIPTS))
    page = (
        Environment(autoescape=True)
        .from_string(_asset("page.html"))
        .generate(
            title=title,
            style=style,
            style_hash=_hash(style),
            script=script,
            script_hash=_hash(script),
            # Without "<", nothing in the data can end its element or open a comment.
            data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace(
                "<", "\\u003c"
            ),
        )
    )
    with writing(target) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _asset(name: str) -> str:
    return files("textmcp.export").joinpath("viewer", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
