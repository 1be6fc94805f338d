"""How far a run is kept from the user's own files, and the folders that it has in their place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from textmcp.project.build import Program
from textmcp.project.project_copy import Move


@dataclass(frozen=True)
class Isolation:
    """What the kind of run calls for. A live session calls for none of it."""

    # It has a throw-away home and a copy of the project, unless the settings say otherwise.
    is_unattended: bool = False
    # Nobody here chose its keys, so it has both whatever the settings say.
    is_strict: bool = False
    may_confine: bool = True  # The user has not said --unconfined.
    is_from_outside: bool = False  # It inherits no variable that might be a token.
    has_foreign_config: bool = False  # Even its project is not the user's, so nothing is built.
    # The user typed the command in this folder, so Python imports from here and not the fixture.
    code_folder: Path | None = None

    @property
    def is_confined(self) -> bool:
        """Whether the system must let it write only to its own folders."""
        return self.is_strict and self.may_confine


class WriteLimits(TypedDict, total=False):
    """Where the system lets a run's processes write, as `Process` takes it."""

    writable: list[Path]
    protected: list[Path]


@dataclass(frozen=True)
class Places:
    """What a workspace has provided for a run."""

    project: Move | None = None
    fixture: Path | None = None
    home: Path | None = None
    named_in_home: Sequence[Move] = ()  # the copies of what the settings name in the real home
    caches: Path | None = None
    temporary: Path | None = None
    build: Path | None = None  # what {build} names
    limits: WriteLimits = field(default_factory=WriteLimits)
    programs: Mapping[tuple[str, ...], Program] = field(default_factory=dict)  # by their commands
    ports: Mapping[str, int] = field(default_factory=dict)
