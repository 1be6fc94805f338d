"""Says how to run each client unattended, with no account, update checks or telemetry."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.clients.scripted_model import Dialect, GenerateContent, Messages, Responses

PACKAGES = Path(__file__).parent / "node_modules"
PROMPT = "Pick a fruit."


class Invocation(NamedTuple):
    arguments: list[str]
    env: dict[str, str]


class AgentClient(NamedTuple):
    """Describes one client: its npm package, its model's protocol, and how to start it."""

    package: str
    script: str
    dialect: Dialect
    prepare: Callable[[Path, Path, str], Invocation]  # It takes HOME, the project and a model URL.
    starts_in: str = "src/deep"

    @property
    def version(self) -> str:
        return json.loads((PACKAGES / self.package / "package.json").read_text())["version"]


def claude(home: Path, project: Path, url: str) -> Invocation:
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    return Invocation(["--print", PROMPT, "--allowedTools", "mcp__textmcp"], env)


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
    with (project / ".codex/config.toml").open("a") as entry:  # `setup` advises this line.
        entry.write('default_tools_approval_mode = "approve"\n')
    return Invocation(["exec", PROMPT], {})


def gemini(home: Path, project: Path, url: str) -> Invocation:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    env = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "scripted",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    arguments = ["--prompt", PROMPT, "--model", "gemini-2.5-pro", "--approval-mode", "yolo"]
    return Invocation(arguments, env)


AGENTS = {
    "claude": AgentClient("@anthropic-ai/claude-code", "cli-wrapper.cjs", Messages(), claude),
    "codex": AgentClient("@openai/codex", "bin/codex.js", Responses(), codex),
    # Gemini CLI reads no parent folder's settings, so it starts at the project's root.
    "gemini": AgentClient("@google/gemini-cli", "bundle/gemini.js", GenerateContent(), gemini, "."),
}
