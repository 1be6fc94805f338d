"""Loads the zoo's programs from programs/*.toml.

A program's `steps` has an input on each line: keys to press, or a JSON string to type. After
` -> ` comes a text of the item that is then selected, or `-` if nothing is. Those labels are
model-labelled. A step has none where the answer is a matter of taste.
"""

import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from textmcp import Reply, Session

NOTHING = "-"


class Input(NamedTuple):
    """Holds one line of a program's `steps`: what to send, and what is then selected."""

    source: str
    selected: str  # It is empty if the step has no label.

    def is_named_by(self, highlight: str) -> bool:
        """Return whether a highlight holds the selected item, or is empty where there is none."""
        return not highlight if self.selected == NOTHING else self.selected in highlight

    def send(self, app: Session) -> Reply:
        is_text = self.source.startswith('"')
        return app.type(json.loads(self.source)) if is_text else app.press(self.source)


@dataclass(frozen=True)
class ZooProgram:
    """Says how to install and start one program, and which inputs it gets."""

    name: str
    toolkit: str
    registry: str  # It is conda, debian, npm or pypi.
    packages: list[str]
    command: str
    ready: str  # The program shows this text once it has started.
    steps: str
    held_aside: bool = False  # No rule may be tuned on a program that is held aside.
    ticks: str = "(?!)"  # This regex matches the text that changes by itself.
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # The keys are paths in its home.

    @property
    def title(self) -> str:
        return f"{self.name} (held aside)" if self.held_aside else self.name

    @property
    def inputs(self) -> list[Input]:
        lines = (line.partition(" -> ") for line in self.steps.strip().splitlines())
        return [Input(source.strip(), selected) for source, _, selected in lines]


def load_programs() -> dict[str, ZooProgram]:
    paths = sorted(Path(__file__).with_name("programs").glob("*.toml"))
    return {path.stem: ZooProgram(path.stem, **tomllib.loads(path.read_text())) for path in paths}
