"""`.steps` files and journals as pytest tests, and a fixture that launches apps.

pytest loads this module in every project that has textmcp installed. So it imports the rest of
textmcp only once a test needs it.
"""

import os
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from textmcp.api import Session
    from textmcp.project.preparation import Preparation

FOLDER_OPTION = "textmcp_recordings"
# A test's properties are what pytest-xdist brings back from its workers.
COMMAND_PROPERTY, UPDATE_PROPERTY = "textmcp_command", "textmcp_update"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(FOLDER_OPTION, "the folder whose *.steps and *.db files are run as tests")
    group = parser.getgroup("textmcp")
    group.addoption("--textmcp-profile", metavar="NAME", help="use this profile of the config")
    group.addoption(
        "--textmcp-update", action="store_true", help="accept the frames that have changed"
    )
    group.addoption("--textmcp-force", action="store_true", help="accept a crash or an error too")


# Journals as tests


def _recordings(config: pytest.Config) -> Path | None:
    name = config.getini(FOLDER_OPTION)
    base = config.inipath.parent if config.inipath else config.rootpath
    return (base / name).resolve() if name else None


KEPT_TESTS = pytest.StashKey[set[Path]]()


def _kept_tests(config: pytest.Config) -> set[Path]:
    """Return the files that `textmcp test` would run in that folder, if one is set."""
    if KEPT_TESTS not in config.stash:
        config.stash[KEPT_TESTS] = set()
        if (folder := _recordings(config)) and folder.is_dir():
            from textmcp.project.recordings import kept_tests

            config.stash[KEPT_TESTS] = set(map(_in_real_folder, kept_tests(folder)))
    return config.stash[KEPT_TESTS]


def _in_real_folder(file: Path) -> Path:
    return file.parent.resolve() / file.name


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """A run of the whole suite includes the journals, whatever `testpaths` says."""
    config = session.config
    if (folder := _recordings(config)) is None:
        return
    here = config.invocation_params.dir
    is_covered = any(folder.is_relative_to((here / path).resolve()) for path in config.args)
    is_whole_suite = config.args_source != config.ArgsSource.ARGS and here == config.rootpath
    if (is_covered or is_whole_suite) and not _kept_tests(config):
        raise pytest.UsageError(
            f"{FOLDER_OPTION}: there is no journal (*.db) or *.steps in {folder}"
        )
    if is_whole_suite and not is_covered:
        config.args = [*config.args, str(folder)]


@pytest.hookimpl(hookwrapper=True)
def pytest_ignore_collect(
    collection_path: Path, config: pytest.Config
) -> Generator[None, Any, None]:
    """Enter a subfolder of tests even if `norecursedirs` has its name, as it has `build`."""
    outcome = yield
    names = config.getini("norecursedirs") if outcome.get_result() and _kept_tests(config) else ()
    if any(map(collection_path.match, names)) and (folder := _recordings(config)):
        path = collection_path.resolve()
        if folder in path.parents and any(path in test.parents for test in _kept_tests(config)):
            outcome.force_result(False)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "JournalFile | None":
    tests = _kept_tests(parent.config)
    if tests and _in_real_folder(file_path) in tests:
        return JournalFile.from_parent(parent, path=file_path)
    return None


class JournalFile(pytest.File):
    def collect(self) -> Iterator["ReplayItem"]:
        yield ReplayItem.from_parent(self, name="replay")


class ReplayItem(pytest.Item):
    def runtest(self) -> None:
        from textmcp.core.errors import TextmcpError

        try:
            problem = self._check()
        except TextmcpError as error:
            problem = _printable(str(error))
        if problem:
            pytest.fail(problem, pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"replay of {self.path.name}"

    def _check(self) -> str | None:
        """What is wrong, if anything."""
        from textmcp.reports.terminal_report import details, summary
        from textmcp.testing.launching import RunOptions
        from textmcp.testing.loading import describe, load_test
        from textmcp.testing.suite import Updating, check

        flags = {"profile": self.config.getoption("textmcp_profile")}
        options = RunOptions(flags=flags, preparation=_preparation(self.config))
        test = load_test(self.path, options)
        command = _printable(describe(test))
        print(f"{self.path.name} runs: {command}")
        self.user_properties.append((COMMAND_PROPERTY, command))
        asked = (self.config.getoption(f"textmcp_{name}") for name in ("update", "force"))
        outcome = check(test, updating=Updating.of_flags(*asked), in_suite=True)
        outcome.name = os.path.relpath(self.path, self.config.invocation_params.dir)
        width = shutil.get_terminal_size((120, 0)).columns
        report = "\n".join([summary(outcome), *details(outcome, width)])
        report += "\nIf that is meant, add --textmcp-force." * outcome.may_be_forced
        if outcome.updated:
            self.user_properties.append((UPDATE_PROPERTY, report))
        return None if outcome.same else _printable(f"{outcome.place}: {report}")


PREPARATION = pytest.StashKey["Preparation"]()


def _preparation(config: pytest.Config) -> "Preparation":
    """Return what the recordings of this pytest run share: the build, and the project's copy."""
    from textmcp.project.preparation import Preparation

    if PREPARATION not in config.stash:
        config.stash[PREPARATION] = Preparation()
        config.add_cleanup(config.stash[PREPARATION].close)
    return config.stash[PREPARATION]


def _printable(text: str) -> str:
    from textmcp.core.formatting import inert, printable

    return inert(printable(text))


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    """pytest hides a passing test's output, but what a journal runs should not go unseen."""
    stats = terminalreporter.stats
    reports = [*stats.get("passed", ()), *stats.get("failed", ())]
    tests = {report.nodeid: dict(getattr(report, "user_properties", ())) for report in reports}
    commands = Counter(
        test[COMMAND_PROPERTY] for test in tests.values() if COMMAND_PROPERTY in test
    )
    if commands:
        terminalreporter.section("textmcp")
    for command, count in sorted(commands.items()):
        terminalreporter.line(f"{count} journal{'s' * (count > 1)} ran: {command}")
    for name, test in sorted(tests.items()):
        if UPDATE_PROPERTY in test:
            terminalreporter.line(f"{name.removesuffix('::replay')}: {test[UPDATE_PROPERTY]}")


# The fixture


class Launcher:
    """Starts the apps of one test. Their journals are kept only if it fails."""

    def __init__(self, root: Path, test: str, profile: str | None = None) -> None:
        from textmcp.core.scratch_folders import scratch_folder

        self._root, self._name, self._profile = root, _file_name(test), profile
        self._sessions = ExitStack()
        self._scratch = ExitStack()
        self._folder = self._scratch.enter_context(scratch_folder())
        self._journals: dict[Path, Path] = {}  # where each is written, and where it would be kept
        self._has_failed = False

    def launch(self, *command: Any, **options: Any) -> "Session":
        """As `Session.launch`, in pytest's root directory unless `root` is given."""
        from textmcp.api import Session

        options = {"root": self._root, "profile": self._profile} | options
        options["journal"] = options.get("journal") or self._new_journal()
        return self._sessions.enter_context(Session.launch(*command, **options))

    def close(self) -> None:
        self._sessions.close()

    def note(self, report: pytest.TestReport) -> None:
        """Learn how a phase of the test went, and name the journals if it failed."""
        if report.failed and self._journals:
            self._has_failed = True
            paths = (kept.relative_to(self._root) for kept in self._journals.values())
            report.sections.append(("textmcp journal", "\n".join(map(str, paths))))
        if report.when == "teardown":
            from textmcp.core.errors import TextmcpError

            with self._scratch, suppress(TextmcpError):  # the failure matters more than its journal
                self._keep_or_discard()

    def _new_journal(self) -> Path:
        from textmcp.project.recordings import failure_journal

        number = len(self._journals) + 1
        name = f"{self._name}.db" if number == 1 else f"{self._name}.{number}.db"
        journal = self._folder / name
        self._journals[journal] = failure_journal(self._root, self._root / name)
        return journal

    def _keep_or_discard(self) -> None:
        from textmcp.core.output_files import discard, writing
        from textmcp.project.recordings import make_ignored_folder

        for journal, kept in self._journals.items():
            discard(kept)
            if self._has_failed and journal.exists():
                make_ignored_folder(kept.parent)
                with writing(kept, over="anything") as draft:
                    shutil.copy(journal, draft)


def _file_name(test: str) -> str:
    """`tests/test_a.py::test_b` as `tests-test_a-test_b`."""
    name = re.sub(r"[^\w.]+", "-", test.replace(".py::", "::"), flags=re.ASCII).strip("-.")
    # Two tests may differ only in what that leaves out.
    is_ambiguous = "[" in test or len(name) > 150 or not test.isascii()
    return f"{name[:150]}-{zlib.crc32(ascii(test).encode()):08x}" if is_ambiguous else name


LAUNCHER = pytest.StashKey[Launcher]()


@pytest.fixture
def textmcp(request: pytest.FixtureRequest) -> Iterator[Launcher]:
    """`textmcp.launch(...)` starts a `Session`, whose journal is kept if the test fails."""
    config, test = request.config, request.node
    launcher = Launcher(config.rootpath, test.nodeid, config.getoption("textmcp_profile"))
    test.stash[LAUNCHER] = launcher
    yield launcher
    launcher.close()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    if launcher := item.stash.get(LAUNCHER, None):
        launcher.note(outcome.get_result())
