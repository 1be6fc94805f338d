"""This module has Node and Bun load scripts of textmcp's before the app's own code.

Every process that the app starts inherits the variables, so each has the form that the fewest
programs mind. Deno obeys `--require PATH`, and ignores `--require=PATH`. A program compiled with
Bun may take BUN_OPTIONS for its arguments, and ignores BUN_INSPECT_PRELOAD.
"""

import re
from pathlib import Path

from textmcp.host.command_survey import CommandSurvey
from textmcp.host.javascript_runtimes import needs_bun_options, refuses_node_options

BRIDGE = Path(__file__).resolve().parents[1] / "bridge"
# Bun's variable takes one path, so that script loads all those that TEXTMCP_PRELOADS lists.
BUN_LOADER = BRIDGE / "node/bun-loader.cjs"
# This names the variables that carry a preload, for a command that needs others than the usual.
ROUTE = "TEXTMCP_PRELOAD_ROUTE"
USUAL_ROUTE = "NODE_OPTIONS"


def with_preload_route(env: dict[str, str], command: list[str], cwd: Path) -> dict[str, str]:
    """Return `env` with a note for `with_javascript_preload`, if `command` needs special care."""
    survey = CommandSurvey(command, cwd, env.get("PATH"))
    survey.texts.append(f"NODE_OPTIONS={env.get('NODE_OPTIONS', '')} {' '.join(command)}")
    is_used = {
        "NODE_OPTIONS": not refuses_node_options(survey, cwd, BRIDGE),
        "BUN_OPTIONS": needs_bun_options(survey),
    }
    route = " ".join(filter(is_used.get, is_used))
    return env if route == USUAL_ROUTE else env | {ROUTE: route}


def is_kept_from_node(env: dict[str, str]) -> bool:
    return "NODE_OPTIONS" not in env.get(ROUTE, USUAL_ROUTE)


def with_javascript_preload(env: dict[str, str], script: Path) -> dict[str, str]:
    """Return `env` with the variables that preload `script`, before any that it preloads now."""
    quoted = re.sub(r'["\\]', r"\\\g<0>", str(script))
    flags = {"NODE_OPTIONS": f'--require="{quoted}"', "BUN_OPTIONS": f'"--preload={BUN_LOADER}"'}
    earlier = [env.get(name, "") for name in ("TEXTMCP_PRELOADS", "BUN_INSPECT_PRELOAD")]
    scripts = [str(script), *(each for each in earlier if each not in ("", str(BUN_LOADER)))]
    env = env | {"BUN_INSPECT_PRELOAD": str(BUN_LOADER), "TEXTMCP_PRELOADS": "\n".join(scripts)}
    for name in env.get(ROUTE, USUAL_ROUTE).split():
        if name in flags and flags[name] not in env.get(name, ""):
            env[name] = f"{flags[name]} {env.get(name, '')}".strip()
    return env
