"""How to run each client unattended, with no account, update checks or telemetry."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.clients.model import Dialect, GenerateContent, Messages, Responses

PACKAGES = Path(__file__).parent / "node_modules"
PROMPT = "Pick a fruit."

Invocation = tuple[list[str], dict[str, str]]  # arguments, and environment


class AgentClient(NamedTuple):
    package: str
    script: str
    dialect: Dialect
    prepare: Callable[[Path, Path, str], Invocation]  # given HOME, the project, the model's URL
    starts_in: str = "src/deep"

    @property
    def version(self) -> str:
        return json.loads((PACKAGES / self.package / "package.json").read_text())["version"]


def claude(home: Path, project: Path, url: str) -> Invocation:
    return ["--print", PROMPT, "--allowedTools", "mcp__textmcp"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex(home: Path, project: Path, url: str) -> Invocation:
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""
        model = "gpt-5.5"
        model_provider = "script"
        model_providers.script = {{ name = "script", base_url = "{url}/v1" }}
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = {{ apps = false, plugins = false }}
        projects.{json.dumps(str(project))}.trust_level = "trusted"
    """)
    with (project / ".codex/config.toml").open("a") as entry:  # as `setup` advises
        entry.write('default_tools_approval_mode = "approve"\n')
    return ["exec", PROMPT], {}


def gemini(home: Path, project: Path, url: str) -> Invocation:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    return ["--prompt", PROMPT, "--model", "gemini-2.5-pro", "--approval-mode", "yolo"], {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "scripted",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


AGENTS = {
    "claude": AgentClient("@anthropic-ai/claude-code", "cli-wrapper.cjs", Messages(), claude),
    "codex": AgentClient("@openai/codex", "bin/codex.js", Responses(), codex),
    # It reads no parent folder's settings.
    "gemini": AgentClient("@google/gemini-cli", "bundle/gemini.js", GenerateContent(), gemini, "."),
}
