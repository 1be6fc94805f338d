import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import textmcp
from textmcp import Session

PACKAGE = Path(textmcp.__file__).parent
INJECT = PACKAGE / "bridge" / "inject"
PATIENCE = 20_000

APP = """
import asyncio, textual
from textual.app import App
from textual.widgets import Label

class Hello(App):
    def compose(self):
        yield Label(f"hello in {{self.theme}}", id="greeting")

{twist}
Hello().run()
"""


def python(code, *search_path, **environment):
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(str, search_path)),
        **environment,
    }
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert not done.stderr
    return done.stdout


def launch(twist="", **options):
    return Session.launch([sys.executable, "-c", APP.format(twist=twist)], **options)


def test_another_program_keeps_its_sitecustomize_path_and_modules(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("OWNER = 'the user'")
    code = "import sys, sitecustomize; print(sitecustomize.OWNER, sys.path, sorted(sys.modules))"
    injected = python(code, INJECT, tmp_path, TEXTMCP_BRIDGE=str(tmp_path / "socket"))
    assert injected == python(code, tmp_path)


def test_the_injected_folder_can_shadow_nothing_else():
    assert [file.name for file in INJECT.glob("*.py")] == ["sitecustomize.py"]


@pytest.mark.parametrize("folder", ["bridge", "app"])
def test_code_in_the_apps_process_is_python_3_9(folder):
    for file in (PACKAGE / folder).rglob("*.py"):
        ast.parse(file.read_text(), feature_version=(3, 9))


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_BRIDGE", "1")
    with launch() as app:
        app.wait_for(text="hello in", timeout_ms=PATIENCE)
        assert "greeting" not in app.inspect_tree().text


def test_a_worker_that_never_ends_does_not_hold_up_the_start():
    twist = "Hello.on_ready = lambda app: app.run_worker(asyncio.sleep(3600))"
    with launch(twist, theme="light") as app:
        text = app.read_frame(settle_ms=PATIENCE).text
    assert "  idle" in text
    assert "hello in textual-light" in text


@pytest.mark.parametrize(
    ("twist", "has_widgets"),
    [
        ("textual.__version__ = '99.0.0'", True),
        ("from textual.timer import Timer; del Timer.reset", False),
    ],
)
def test_an_unknown_textual_costs_one_log_line(twist, has_widgets):
    with launch(twist) as app:
        app.wait_for(text="hello in", timeout_ms=PATIENCE)
        assert app.logs().text.count("[bridge]") == 1
        assert ("greeting" in app.inspect_tree().text) == has_widgets
