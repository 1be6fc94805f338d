"""An app can't tell that it runs in CI, by the rules of the libraries that apps ask."""

import json

from tests.node.support import NODE, installed, runtime

ASK = """
import { isCI } from "ci-info";
import { consola } from "consola";
consola.success(isCI, process.env.GITHUB_TOKEN, process.env.RUN_ID);
"""


def test_no_service_shows(launch, monkeypatch):
    vendors = json.loads(installed("node_modules/ci-info/vendors.json").read_text())
    names = [vendor["env"] for vendor in vendors if isinstance(vendor["env"], str)]
    names += ["JENKINS_URL", "BUILD_ID", "BUILD_NUMBER", "SYSTEM_TEAMFOUNDATIONCOLLECTIONURI"]
    for name in [*names, "NOW_BUILDER", "VERCEL", "RUN_ID"]:
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("GITHUB_TOKEN", "kept")
    session = launch([runtime("node"), "--input-type=module", "-e", ASK], cwd=str(NODE))
    assert session.wait_for(exit=True).frame.text.startswith("✔ false kept undefined")


def test_no_agent_shows(launch, monkeypatch):
    for name in ("AI_AGENT", "CLAUDECODE", "GEMINI_CLI"):
        monkeypatch.setenv(name, "1")
    session = launch(["sh", "-c", "echo [$AI_AGENT$CLAUDECODE$GEMINI_CLI]"])
    assert session.wait_for(exit=True).frame.text == "[]"


def test_the_config_can_set_one(launch):
    session = launch(["sh", "-c", "echo $JENKINS_URL"], env={"JENKINS_URL": "ours"})
    assert session.wait_for(exit=True).frame.text == "ours"
