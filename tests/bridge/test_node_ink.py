"""Tests what the bridge sees inside Ink and Text.js apps."""

import json
import re
import shutil
import subprocess

import pytest

from tests.node.support import installed, runtime
from tests.support import REPOSITORY, eventually, textmcp
from textmcp import Journal
from textmcp.analysis.journal_crashes import crashes_in

PATIENT = 20_000
PAGE = """
import { Box, Input, Text } from "@textjs/app";

function Greeting({ name }) {
  console.log("greeting", name);
  return <Text>Hello, {name}</Text>;
}

export default function Tree({ params }) {
  return (
    <Box flexDirection="column" padding={1}>
      <Greeting name={params.tree} />
      <Input id="note" autoFocus />
      <Input id="word" mask="#" />
    </Box>
  );
}
"""


def nodes(session, component):
    return json.loads(session.inspect_tree(component=component, format="json").text)["matches"]


def warnings(session):
    return re.findall(r"warning \[bridge\]: (.*)", session.logs().text)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "node_modules").symlink_to(installed("node_modules"))
    return tmp_path


@pytest.mark.parametrize("name", ["node", "bun"])
def test_an_ink_app_below_other_output(launch, tmp_path, name):
    command = ["sh", "-c", 'echo one; echo two; "$@"', "-", runtime(name), installed("shop.js")]
    session = launch(command, rows=12, journal=tmp_path / "shop.db")
    assert "focus: user Field [0,2 30×1]" in session.wait_for("answer 0").text
    assert "Row" in session.find("Damson").text
    apple, damson, medlar = nodes(session, "Row")
    assert (apple["bounds"], apple["children"][0]["state"]) == ([0, 5, 30, 2], {"text": "Apple"})
    assert "extent" not in apple
    assert (damson["bounds"], damson["extent"]) == ([0, 7, 30, 1], [0, 7, 30, 2])
    assert (medlar["bounds"], medlar["extent"]) == ([0, 0, 0, 0], [0, 9, 30, 2])

    # What is static pushes the app down, and then the screen up.
    assert "focus: user Field [0,3 30×1]" in session.press("up").text
    reply = session.press("up up tab")
    assert "focus: word Field [0,4 30×1]" in reply.text
    assert reply.frame.lines[4] == "word ="
    session.type("quince-jelly")
    assert "focus: Button [0,5 30×1]" in session.press("tab").text
    tree = session.inspect_tree(format="json").text
    assert '"password": true' in tree and "quince" not in tree and "covered" not in tree

    session.press("pageup")
    session.press("pagedown")
    eventually(lambda: session.read_frame().status == "exited 0 (crashed)")
    logs = session.logs().text
    assert logs.count("warning [console]: low on figs") == 1
    assert re.search(r"error \[uncaught\]: .*RangeError: no pears today\n +at Broken", logs, re.S)
    with Journal(session.journal) as journal:
        ((crash, *_),) = crashes_in(journal)
    assert (crash.cause, crash.has_stack) == ("RangeError: no pears today", True)
    assert not warnings(session)
    session.close()
    assert b"quince" not in (tmp_path / "shop.db").read_bytes()


def test_effects_behind_a_spinner_and_an_editor_without_proc(launch, monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    session = launch([runtime("node"), installed("shop.js"), "--spin"])
    session.wait_for("answer 0")
    reply = session.press("down", settle_ms=PATIENT)
    assert (reply.frame.lines[7], reply.status) == ("answer 1", "idle")
    session.press("home", settle_ms=0)
    assert session.wait_for("editing").status == "idle"
    session.press("x", settle_ms=0)
    session.wait_for("answer 1")


def test_a_bundled_app_says_so_once(launch, project):
    shutil.copy(installed("shop.js"), project)
    stub = "export default {};"  # It replaces a package that Ink imports only to debug.
    (project / "tools.js").write_text(stub)
    require = "import {createRequire as r} from 'module'; const require = r(import.meta.url);"
    options = ["--bundle", "--minify", "--platform=node", "--format=esm", f"--banner:js={require}"]
    options += ["--alias:react-devtools-core=./tools.js", "--outfile=bundle.mjs"]
    esbuild = installed("node_modules/@esbuild/*/bin/esbuild")
    subprocess.run([esbuild, "shop.js", *options], cwd=project, check=True)
    session = launch([runtime("node"), "bundle.mjs"])
    assert re.search(r"focus: user \S+ \[0,0 30×1\]", session.wait_for("answer 0").text)
    assert 'text="Damson"' in session.inspect_tree().text
    assert len(warnings(session)) == 1 and "bundled" in warnings(session)[0]


def test_an_ink_that_is_not_as_we_know_it(launch):
    source = """
    process.stdout.on("resize", () => {});
    new WeakMap().set(process.stdout, { rootNode: {}, unmount() {} });
    process.stdin.setRawMode(true).on("data", () => console.log("pressed"));
    console.log("ready");
    """
    session = launch([runtime("node"), "-e", source])
    session.wait_for("ready")
    assert session.press("x").frame.lines[1] == "pressed"
    assert "inferred from the screen" in session.inspect_tree().text
    assert len(warnings(session)) == 1


def test_the_recipe_for_textjs(launch, project, monkeypatch):
    page = (REPOSITORY / "docs/node.md").read_text()
    recipe = re.search(r"## Text.js.*?```toml\n(.*?)```", page, re.S)[1]
    (project / "textmcp.toml").write_text(recipe)
    (project / "bin").mkdir()
    (project / "bin/bun").symlink_to(runtime("bun"))
    monkeypatch.setenv("PATH", str(project / "bin"), prepend=":")
    (project / "app/[tree]").mkdir(parents=True)
    (project / "app/[tree]/page.tsx").write_text(PAGE)
    session = launch(path="/medlar")
    assert "focus: note Input [1,2 98×1]" in session.wait_for("Hello, medlar").text
    assert "Greeting" in session.find("medlar").text
    assert "info [console]: greeting medlar" in session.logs().text
    session.press("tab")
    session.type("quince-jelly")
    assert nodes(session, "word")[0]["state"] == {"password": True}
    assert "Hello, damson" in session.navigate("/damson").text


def test_the_example(project):
    ignored = shutil.ignore_patterns("node_modules")
    shutil.copytree(REPOSITORY / "examples/ink", project, ignore=ignored, dirs_exist_ok=True)
    runtime("node")
    result = textmcp("test", cwd=project)
    assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout


def test_an_empty_field_without_the_focus_is_not_out_of_reach(launch, project):
    shutil.copy(REPOSITORY / "examples/ink/orchard.js", project / "orchard.mjs")
    session = launch([runtime("node"), "orchard.mjs"])
    assert "focus: apple Fruit" in session.press("tab").text
    assert "unreachable" not in session.check_layout().text
