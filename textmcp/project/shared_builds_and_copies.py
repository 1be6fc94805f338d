"""This module lets the tests of one textmcp command share slow preparation: the app is built only
once, and throw-away copies of the project are reused.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from textmcp.core.errors import TextmcpError
from textmcp.core.scratch_folders import scratch_folder
from textmcp.project.build import Builder, Program, may_build
from textmcp.project.copy_contents import Contents, contents_of
from textmcp.project.environment import USER_FOLDER_VARIABLES
from textmcp.project.launch import Launch
from textmcp.project.project_copy import ProjectCopy
from textmcp.project.project_root import workspace_top

Programs = dict[tuple[str, ...], Program]  # Each key is the command that the program replaces.


class CopySource(NamedTuple):
    """A `CopySource` holds the folder from which throw-away copies of a project are made, and the
    list of files to copy.
    """

    top: Path
    contents: Contents


class Preparation:
    """A `Preparation` is shared by the tests of one textmcp command.

    It builds the app only once for all of them, and lends each a reusable throw-away copy of the
    project.
    """

    def __init__(self) -> None:
        self.output: Path | None = None  # {build} names this, once something has been built.
        self._built: dict[tuple[object, ...], Program | TextmcpError] = {}
        self._sources: dict[Path, CopySource] = {}
        self._spares: dict[tuple[Path, bool], list[ProjectCopy]] = defaultdict(list)
        self._cleanup = ExitStack()

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle for a worker process.

        It leaves out the project's copies and the cleanup of temporary folders, which remain this
        process's job.
        """
        return vars(self) | {"_spares": defaultdict(list), "_cleanup": ExitStack()}

    def prepare(self, launch: Launch) -> None:
        """Build the app and list the project's files now, so that each worker process need not.

        Errors are ignored here. They are raised again when the test runs.
        """
        with suppress(TextmcpError, OSError):
            self.build(launch, lambda: None)
            if launch.copies_project:
                self.source_of(launch.root)

    def build(self, launch: Launch, check: Callable[[], None]) -> Programs:
        """Run the builds that the app and its services need, skipping any that have already run.

        Return a dict from each command that builds, such as `cargo run`, to the built program.

        `check` is called while a build runs, and may raise to cancel.
        """
        if launch.isolation.has_foreign_config:
            return {}
        if launch.config.build:
            self._build_once(launch, launch.config.build, None, check)
        # A fixture, or a folder chosen by a test from outside, has nothing of the user's to build.
        is_elsewhere = launch.files is not None or launch.isolation.is_from_outside
        folder = launch.isolation.code_folder or (launch.root if is_elsewhere else launch.cwd())
        commands = [(launch.buildable_words, folder)]
        commands += [(s.command, launch.root / launch.fill_in(s.cwd)) for s in launch.services]
        return {
            tuple(words): self._build_once(launch, words, folder, check)
            for words, folder in commands
            if words and may_build(words, folder)
        }

    def source_of(self, root: Path) -> CopySource:
        """Return the folder to copy for the project at `root`, and the list of its files.

        That folder is the project's whole repository, or just `root` if the repository is too big.
        """
        if root not in self._sources:
            top = workspace_top(root)
            try:
                self._sources[root] = CopySource(top, contents_of(top))
            except TextmcpError:  # The repository is too large, but the project alone may not be.
                if top == root:
                    raise
                self._sources[root] = CopySource(root, contents_of(root))
        return self._sources[root]

    @contextmanager
    def copy(self, launch: Launch) -> Iterator[ProjectCopy]:
        """Yield a throw-away copy of the project, free of any earlier test's changes.

        After the `with` block, the copy is kept for reuse.
        """
        top, contents = self.source_of(launch.root)
        # Bytecode outlasts a run, so a stranger's run shares no copy with the user's own.
        spares = self._spares[top, launch.isolation.is_from_outside]
        copy = _restored(spares.pop(), contents) if spares else None
        if copy is None:
            copy = ProjectCopy(top.name or "root")
            spares.append(copy)  # If filling it fails, it is removed with the spares.
            copy.restore(contents)
            spares.pop()
        try:
            if launch.root_length:
                copy.move_to_length(launch.root_length - len(str(launch.root)) + len(str(top)))
            yield copy
        finally:
            spares.append(copy)

    def forget(self) -> None:
        """Discard the cached builds and file lists, so that the app's next start picks up edits."""
        self._built.clear()
        self._sources.clear()

    def remove_copies(self) -> None:
        while self._spares:
            for copy in self._spares.popitem()[1]:
                copy.close()

    def close(self) -> None:
        with self._cleanup:
            self.remove_copies()

    def _build_once(
        self, launch: Launch, words: Sequence[str], folder: Path | None, check: Callable[[], None]
    ) -> Program:
        """Run the build command `words` and return its `Program`.

        If it has run before, return the same result or raise the same error. With a `folder`,
        `words` is a command such as `cargo run`, and only its building part is done, in that
        folder.
        """
        key = (launch.root, folder, folder and launch.copies_project, *words)
        if key not in self._built:
            builder = self._builder(launch, folder or launch.root, check)
            self._sources.clear()
            try:
                if folder:
                    self._built[key] = builder.program_of(words, in_copy=launch.copies_project)
                else:
                    builder.run(words)
                    self._built[key] = Program(words, {})
            except TextmcpError as error:
                check()  # A cancelled build has not failed.
                self._built[key] = error
        if isinstance(result := self._built[key], TextmcpError):
            raise TextmcpError(result.code, result.message)
        return result

    def _builder(self, launch: Launch, folder: Path, check: Callable[[], None]) -> Builder:
        output = self.output = self.output or self._cleanup.enter_context(scratch_folder())

        def expand(text: str) -> str:
            return launch.fill_in(text).replace("{build}", str(output))

        own = {
            k: expand(v) for k, v in launch.project.env.items() if k not in USER_FOLDER_VARIABLES
        }
        return Builder(folder, dict(os.environ) | own, output, expand, check)


def _restored(copy: ProjectCopy, contents: Contents) -> ProjectCopy | None:
    """Reset a used copy of the project to `contents`, and return it.

    If that fails, delete the copy and return None.
    """
    try:
        copy.restore(contents)
    except OSError:
        copy.close()
        return None
    return copy
