import os
import py_compile
import subprocess
import sys
from pathlib import Path

import pytest

import textmcp
from textmcp import Session
from textmcp.core.errors import TextmcpError

MAIN = Path(textmcp.__file__).parent / "app" / "__main__.py"
PATIENCE = 20_000
PAGE = """
from textual.widgets import Static
from words import WORD

def page(params, query):
    return Static(WORD)
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_reload_recovers_from_a_broken_file_and_sees_every_edit(tmp_path):
    words = tmp_path / "words.py"
    write(tmp_path, {"app/page.py": PAGE, "words.py": "WORD = 'first'"})
    with Session.launch(root=tmp_path) as app:
        write(tmp_path, {"app/new/page.py": "\ndef page(:\n"})
        for tool in (app.reload, app.read_frame, app.list_routes):
            with pytest.raises(TextmcpError, match=r"app/new/page\.py:2: SyntaxError"):
                tool()

        write(tmp_path, {"app/new/page.py": PAGE})
        app.reload()
        assert "first" in app.navigate("/new", settle_ms=PATIENCE).text

        # Python's own check of a .pyc file would miss this edit.
        py_compile.compile(words)
        before = words.stat()
        words.write_text("WORD = 'again'")
        os.utime(words, ns=(before.st_atime_ns, before.st_mtime_ns))
        reloaded = app.reload(settle_ms=PATIENCE).text
        assert "again" in reloaded
        assert "route: /new" in reloaded


def test_without_error_pages_a_notice_names_the_line(tmp_path):
    write(tmp_path, {"app/page.py": "def page():\n    raise KeyError('[/x]')"})
    with Session.launch(root=tmp_path) as app:
        assert "app/page.py:2: KeyError: '[/x]'" in app.read_frame(settle_ms=PATIENCE).text


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"app/notes.py": ""}, "app/ has no page.py"),
        ({"app/page.py": ""}, "app/page.py:1: it must define a function page"),
        (
            {"app/page.py": "import lib", "lib.py": "\n1 / 0"},
            "lib.py:2: ZeroDivisionError: division by zero (while loading app/page.py)",
        ),
        (
            {"app/[a]/page.py": "page = print", "app/(x)/[b]/page.py": "page = print"},
            "app/[a]/page.py: app/(x)/[b]/page.py already serves /[b]",
        ),
    ],
)
def test_a_person_is_told_why_it_cannot_start(tmp_path, files, complaint):
    write(tmp_path, files)
    done = subprocess.run([sys.executable, MAIN, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stderr


def test_a_python_without_textual_is_told_how_to_get_it(tmp_path):
    done = subprocess.run([sys.executable, "-S", MAIN, tmp_path], capture_output=True, text=True)
    assert "needs Textual. Install it" in done.stderr
