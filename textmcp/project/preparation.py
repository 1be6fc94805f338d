"""The work that the runs of one command share: each build, and the copies of the project."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from textmcp.core.errors import TextmcpError
from textmcp.core.scratch_folders import scratch_folder
from textmcp.project.build import Builder, Program, may_build
from textmcp.project.copy_contents import Contents, contents_of
from textmcp.project.environment import OF_THE_USER
from textmcp.project.launch import Launch
from textmcp.project.project_copy import ProjectCopy
from textmcp.project.root import workspace_top

Programs = dict[tuple[str, ...], Program]  # by the commands that they stand for


class Preparation:
    def __init__(self) -> None:
        self.output: Path | None = None  # what {build} names, once something has been built
        self._built: dict[tuple[object, ...], Program | TextmcpError] = {}
        self._contents: dict[Path, tuple[Path, Contents]] = {}
        self._spares: dict[tuple[Path, bool], list[ProjectCopy]] = defaultdict(list)
        self._cleanup = ExitStack()

    def __getstate__(self) -> dict[str, Any]:
        """A worker process gets the results, and none of the folders to clear up."""
        return vars(self) | {"_spares": defaultdict(list), "_cleanup": ExitStack()}

    def prepare(self, launch: Launch) -> None:
        """Do now what each worker process would otherwise do for itself. A run reports failures."""
        with suppress(TextmcpError, OSError):
            self.build(launch, lambda: None)
            if launch.copies_project:
                self.contents(launch.root)

    def build(self, launch: Launch, check: Callable[[], None]) -> Programs:
        """Run the builds that `launch` needs, unless that has been done. `check` may cancel."""
        if launch.isolation.has_foreign_config:
            return {}
        if launch.config.build:
            self._once(launch, launch.config.build, None, check)
        # In a fixture, or where a stranger says, there is nothing of the user's to build.
        is_elsewhere = launch.files is not None or launch.isolation.is_from_outside
        folder = launch.isolation.code_folder or (launch.root if is_elsewhere else launch.cwd())
        commands = [(launch.buildable_words, folder)]
        commands += [(s.command, launch.root / launch.fill_in(s.cwd)) for s in launch.services]
        return {
            tuple(words): self._once(launch, words, folder, check)
            for words, folder in commands
            if words and may_build(words, folder)
        }

    def contents(self, root: Path) -> tuple[Path, Contents]:
        """Return the folder that is copied for the project at `root`, and what the copy holds."""
        if root not in self._contents:
            top = workspace_top(root)
            try:
                self._contents[root] = top, contents_of(top)
            except TextmcpError:  # The repository is too large, but the project alone may not be.
                if top == root:
                    raise
                self._contents[root] = root, contents_of(root)
        return self._contents[root]

    @contextmanager
    def copy(self, launch: Launch) -> Iterator[ProjectCopy]:
        """Lend a copy of the project, as it is before any run."""
        top, contents = self.contents(launch.root)
        # Bytecode outlasts a run, so a stranger's run shares no copy with the user's own.
        spares = self._spares[top, launch.isolation.is_from_outside]
        copy = _restored(spares.pop(), contents) if spares else None
        if copy is None:
            spares.append(copy := ProjectCopy(top.name or "root"))  # so that a failure removes it
            copy.restore(contents)
            spares.pop()
        try:
            if launch.root_length:
                copy.move_to_length(launch.root_length - len(str(launch.root)) + len(str(top)))
            yield copy
        finally:
            spares.append(copy)

    def forget(self) -> None:
        """Have the next run build again, and look at the project's files again."""
        self._built.clear()
        self._contents.clear()

    def remove_copies(self) -> None:
        while self._spares:
            for copy in self._spares.popitem()[1]:
                copy.close()

    def close(self) -> None:
        with self._cleanup:
            self.remove_copies()

    def _once(
        self, launch: Launch, words: Sequence[str], folder: Path | None, check: Callable[[], None]
    ) -> Program:
        """With a `folder`, do only the building of a command that starts the app there."""
        key = (launch.root, folder, folder and launch.copies_project, *words)
        if key not in self._built:
            builder = self._builder(launch, folder or launch.root, check)
            self._contents.clear()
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

        own = {k: expand(v) for k, v in launch.project.env.items() if k not in OF_THE_USER}
        return Builder(folder, dict(os.environ) | own, output, expand, check)


def _restored(copy: ProjectCopy, contents: Contents) -> ProjectCopy | None:
    """Return None if the last run has left it past repair."""
    try:
        copy.restore(contents)
    except OSError:
        copy.close()
        return None
    return copy
