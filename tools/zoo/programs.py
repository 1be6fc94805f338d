"""The programs, as programs/*.toml describes them.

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
    source: str
    selected: str  # empty if it has no label

    def send(self, app: Session) -> Reply:
        is_text = self.source.startswith('"')
        return app.type(json.loads(self.source)) if is_text else app.press(self.source)


@dataclass(frozen=True)
class ZooProgram:
    name: str
    toolkit: str
    registry: str  # conda, debian, npm or pypi
    packages: list[str]
    command: str
    ready: str  # text that it shows once it has started
    steps: str
    held_aside: bool = False  # no rule may be tuned on it
    ticks: str = "(?!)"  # a regex for the text that changes by itself
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # by their paths in its home

    @property
    def inputs(self) -> list[Input]:
        lines = (line.partition(" -> ") for line in self.steps.strip().splitlines())
        return [Input(source.strip(), selected) for source, _, selected in lines]


def load_programs() -> dict[str, ZooProgram]:
    paths = sorted(Path(__file__).with_name("programs").glob("*.toml"))
    return {path.stem: ZooProgram(path.stem, **tomllib.loads(path.read_text())) for path in paths}
