"""Describes how far a run is kept from the user's files, and the folders that it has instead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from textmcp.project.build import Program
from textmcp.project.project_copy import CopiedFolder


@dataclass(frozen=True)
class Isolation:
    """Says how far a run must be kept from the user's files. The defaults suit a live session."""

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
        """Tell whether the system must keep the run from writing outside its own folders."""
        return self.is_strict and self.may_confine


class WriteLimits(TypedDict, total=False):
    """Says where a run's processes may write, as keyword arguments of `Process`."""

    writable: list[Path]
    protected: list[Path]


@dataclass(frozen=True)
class RunResources:
    """Holds the folders, built programs and ports that a workspace has provided for a run."""

    project: CopiedFolder | None = None
    fixture: Path | None = None
    home: Path | None = None
    home_files: Sequence[CopiedFolder] = ()  # The settings name these in the real home.
    caches: Path | None = None
    temporary: Path | None = None
    build: Path | None = None  # {build} names this folder.
    limits: WriteLimits = field(default_factory=WriteLimits)
    programs: Mapping[tuple[str, ...], Program] = field(default_factory=dict)
    ports: Mapping[str, int] = field(default_factory=dict)
