"""This module builds the HTML pages, each as one file that holds its data, styles and script.

A page's sources are in viewer/NAME/: a page.html, a NAME_page.js and style sheets. All pages share
those in viewer/common/. Text from a journal enters a page only escaped, or as JSON that the script
puts into text nodes. The content security policy allows only the page's own script and style sheet,
by their hashes, and no network requests.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from graphlib import TopologicalSorter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from textmcp.core.json_objects import Json
from textmcp.export.session_summary import title_of
from textmcp.export.viewer_data import session_data
from textmcp.journal.reader import Journal

SOURCES = Path(__file__).resolve().parent / "viewer"
IMPORT = re.compile(r'^import \{[\w\s,]*\} from "(.+)";\n', re.MULTILINE)
EXPORT = re.compile("^export ", re.MULTILINE)


def write_viewer(
    journal: Journal,
    target: Path,
    advance: Callable[[], None] = lambda: None,
    *,
    opening: int | None = None,
) -> None:
    """Write an HTML page for browsing `journal` to the file `target`.

    The page opens at step number `opening` if that is given, or else where something went wrong.
    """
    write_page("session", target, title_of(journal), session_data(journal, opening, advance))


def write_page(name: str, target: Path, title: str, data: Json) -> None:
    """Build one self-contained HTML file, `target`, from the sources in the folder viewer/`name`.

    `data` is available to the page's template as `data`, and to its script as `DATA`.
    """
    sheets = (path for part in ("common", name) for path in sorted(SOURCES.glob(f"{part}/*.css")))
    style = "\n".join(path.read_text(encoding="utf-8") for path in sheets)
    script = _bundle(SOURCES / name / f"{name}_page.js")
    encoded = json.dumps(data, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    templates = Environment(autoescape=True, loader=FileSystemLoader(SOURCES))
    page = templates.get_template(f"{name}/page.html").generate(
        title=title,
        data=data,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without "<", nothing in the data can end its element or open a comment.
        encoded=encoded.replace("<", "\\u003c"),
    )
    with target.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def _bundle(entry: Path) -> str:
    """Join a JavaScript module and all that it imports into one script, imports first.

    The modules end up in one scope, so their top-level names must all differ.
    """
    sources: dict[Path, str] = {}
    graph: TopologicalSorter[Path] = TopologicalSorter()
    pending = [entry]
    while pending:
        if (path := pending.pop()) not in sources:
            sources[path] = path.read_text(encoding="utf-8")
            imported = [(path.parent / name).resolve() for name in IMPORT.findall(sources[path])]
            graph.add(path, *imported)
            pending += imported
    return "\n".join(EXPORT.sub("", IMPORT.sub("", sources[path])) for path in graph.static_order())


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
