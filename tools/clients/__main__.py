"""Checks what each client hands its model from textmcp: `python -m tools.clients [NAME...]`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from textmcp.server.protocol import INSTRUCTIONS
from tools.clients.agent_clients import AGENTS, PACKAGES
from tools.clients.scripted_model import ScriptedModel, ToolCall

APP = """
for number in range(2000):
    print(f"crate {number}: " + "plums " * 12)
while True:
    print("picked", input("fruit? "))
"""
# Each call comes with the texts that must reach the model in its result.
SCRIPT = [
    (ToolCall("type", {"text": "damson"}), ["fruit? damson"]),
    (ToolCall("press", {"keys": "enter"}), ["picked damson"]),
    (ToolCall("screenshot", {}), ["image/png", "iVBORw0KGgo"]),
    (ToolCall("read_frame", {"scrollback": 10_000}), ["crate 0:", "text://cut/1", "picked damson"]),
    (ToolCall("wait_for", {"text": "picked damson", "quietMs": 1500}), ["picked damson"]),
    (ToolCall("save", {"name": "damson", "format": "steps", "verify": True}), ["Saved", "passes"]),
]


def problems_with(name: str, folder: Path) -> Iterator[str]:
    """Run the script through the client called `name`, and yield each thing that went wrong."""
    agent = AGENTS[name]
    home, project = folder / "home", folder / "shop"
    for made in (home, project / agent.starts_in):
        made.mkdir(parents=True)
    (project / "shop.py").write_text(APP)
    node = shutil.which("node") or sys.exit("The clients need Node.js.")
    search_path = [str(Path(sys.executable).parent), str(Path(node).parent), os.defpath]
    env = {"HOME": str(home), "TMPDIR": str(folder), "PATH": os.pathsep.join(search_path)}
    for command in (["git", "init"], ["textmcp", "setup", name, "--", "python", "shop.py"]):
        subprocess.run(command, cwd=project, env=env, check=True, capture_output=True)

    with ScriptedModel(agent.dialect, [call for call, _ in SCRIPT]) as model:
        arguments, own_env = agent.prepare(home, project, model.url)
        proxies = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        run = subprocess.run(
            [node, PACKAGES / agent.package / agent.script, *arguments],
            cwd=project / agent.starts_in,
            env=env | proxies | own_env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
    if model.refused_hosts:
        yield f"it tried to reach {', '.join(sorted(model.refused_hosts))}"
    if run.returncode or not model.requests:
        yield f"it exited with {run.returncode}: {(run.stdout + run.stderr)[-2000:]}"
        return
    if INSTRUCTIONS.splitlines()[0] not in json.dumps(model.requests[-1]):
        yield "the server's instructions did not reach the model"
    results = map(json.dumps, agent.dialect.results(model.requests[-1]))
    for call, expected in SCRIPT:
        result = next(results, "")
        if missing := [text for text in expected if text not in result]:
            yield f"the result of {call.tool} lacks {missing}: {result[:500]}"
    replay = subprocess.run(["textmcp", "test"], cwd=project, env=env, capture_output=True)
    if replay.returncode or not (project / "recordings/damson.steps").exists():
        yield f"the saved test does not pass: {(replay.stdout + replay.stderr).decode()}"


def main() -> None:
    failed = False
    for name in sys.argv[1:] or AGENTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            found = list(problems_with(name, Path(folder).resolve()))
        print(f"{name} {AGENTS[name].version}: {'FAILED' if found else 'passed'}", flush=True)
        for problem in found:
            print(f"  {problem}")
        failed |= bool(found)
    sys.exit(failed)


main()
