"""Loading a `.steps` file or a journal as a test, and working out how it starts on this machine."""

import os
import re
from dataclasses import replace
from pathlib import Path

from textmcp.compare.masks import Masks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.stored_file import StoredFile
from textmcp.journal.reader import Journal
from textmcp.project.fixture import within_limits
from textmcp.project.launch import Launch
from textmcp.project.recordings import AUTOMATIC_FOLDERS, is_steps
from textmcp.project.resolve import Layer
from textmcp.project.root import without_root
from textmcp.project.settings import Author
from textmcp.project.shown_paths import ShownPaths
from textmcp.redaction.secret_variables import require_variables, restore, variables_for
from textmcp.redaction.secrets import SECRET_PREFIX, variable_name
from textmcp.redaction.stars import is_redacted
from textmcp.testing import stand_ins
from textmcp.testing.fixture_secrets import with_own_secrets
from textmcp.testing.from_journal import read_journal, shown_text
from textmcp.testing.launching import RunOptions, is_same_command, launch_for, starting_point
from textmcp.testing.model import Test, TestStep
from textmcp.testing.run_description import describe_run
from textmcp.testing.run_session import FROM_OUTSIDE
from textmcp.testing.steps.call_checks import steps_of
from textmcp.testing.steps.launch_line import check_profiles, read_settings
from textmcp.testing.steps.parser import StepsFile, read_steps

ROW_START = re.compile(r"\s*\n\s*\d*\|\^? ?")  # in a `.steps` file


def load_test(
    path: Path,
    options: RunOptions | None = None,
    *,
    is_own: bool = True,
    masks: Masks | None = None,
    last_step: int | None = None,
) -> Test:
    """Nothing is run."""
    options, masks = options or RunOptions(), masks or Masks()
    file, files = read_steps(path) if is_steps(path) else None, None
    if file:
        steps, meta = steps_of(file), read_settings(file)
    else:
        with Journal(path) as journal:
            recorded = read_journal(journal, masks)
            steps, meta = recorded.steps, recorded.meta | recorded.masks.to_meta()
            files = within_limits(journal.files()) if "fixture" in meta["launch"] else None
    steps = steps if last_step is None else _up_to(steps, last_step, path)
    is_own &= not (meta.get(FROM_OUTSIDE) and path.resolve().parent.name in AUTOMATIC_FOLDERS)

    typed = [name for step in steps for name in step.call.secrets]
    settings = _with_secrets(meta, typed, options)
    start = starting_point(path, meta, options, is_own=is_own)
    author = Author.AGENT if options.server else Author.OWN_TEST if is_own else Author.OUTSIDE_TEST
    layer = _layer_of(Layer(settings, str(path), author), start, file, files)
    launch = _launch(layer, start, options, file)
    plain = (
        _launch(layer, start, replace(options, flags={}), file)
        if options.flags and not file
        else launch
    )

    paths = ShownPaths.stored_in(meta).joined(ShownPaths.on_this_machine(start.root))
    text = ROW_START.sub("", file.text) if file else shown_text(steps)
    launch = replace(launch, root_length=paths.length_of_root(text, start.root))
    masks = Masks.stored_in(meta) | _masks_of_config(launch, steps) | masks
    masks |= stand_ins.for_folders(paths, start.root)
    masks |= stand_ins.for_passwords(os.environ[variable] for variable in variables_for(typed))
    masks.check()
    return Test(path, meta, launch, plain, masks, steps, file)


def describe(test: Test) -> str:
    """Return all that will take effect when it runs, in one line."""
    typed = (name for step in test.steps for name in step.call.secrets)
    return describe_run(test.launch, [*test.meta.get("secrets", []), *typed])


def has_new_command(test: Test) -> bool:
    """Tell whether it is to run another command than the one that it names."""
    named, given = test.meta["launch"].get("command"), test.launch.portable().get("command")
    return bool(named or not test.file) and not is_same_command(named, given)


def ignored_settings(test: Test) -> list[str]:
    """Return which of the test's own settings the `replay` tool has replaced by its server's."""
    own, used = test.meta["launch"], test.launch.config.model_dump() | test.launch.portable()
    differing = [
        name
        for name in ("args", "python", "cwd", "build", "fixture", "home", "fresh_home", "in_place")
        if name in own and without_root(own[name]) != without_root(used[name])
    ]
    variables = (own.get("env") or {}).items()
    has_other_env = any(used["env"].get(k) != v and not is_redacted(v) for k, v in variables)
    return ["command"] * has_new_command(test) + ["env"] * has_other_env + differing


def _up_to(steps: list[TestStep], last: int, test: Path) -> list[TestStep]:
    """A negative number counts from the end."""
    count = steps[-1].call.number + 1
    if last not in range(-count, count):
        raise TextmcpError(Code.BAD_ARGUMENT, f"{test} has steps 0 to {count - 1}, not {last}.")
    kept = [step for step in steps if step.call.number <= last % count]
    while not kept[-1].is_numbered:  # It is to stop before what came by itself.
        kept.pop()
    return [*kept[:-1], replace(kept[-1], pause=0)]


def _with_secrets(meta: Json, typed: list[str], options: RunOptions) -> Json:
    """Return the test's settings with their secrets. Raises if any that it needs is not set."""
    at_launch = [] if options.server else meta.get("secrets", [])  # A server's app has its own.
    variables = options.flags.get("env") or {}
    given = {SECRET_PREFIX + variable_name(name): value for name, value in variables.items()}
    not_given = [name for name in at_launch if SECRET_PREFIX + name not in given]
    require_variables([*not_given, *typed], os.environ)
    return restore(meta["launch"], at_launch, os.environ | given)


def _layer_of(
    layer: Layer, start: Launch, file: StepsFile | None, files: list[StoredFile] | None
) -> Layer:
    if file:
        check_profiles(file, start.project)
        return layer
    if files and layer.author != Author.OUTSIDE_TEST:
        files = with_own_secrets(files, layer.values, start.root)
    values = {"profile": None} | layer.values  # A journal with no profile was recorded without one.
    return replace(layer, values=values, is_journal=True, files=files).with_known_profile(
        start.project
    )


def _launch(layer: Layer, start: Launch, options: RunOptions, file: StepsFile | None) -> Launch:
    try:
        return launch_for(layer, start, options)
    except TextmcpError as error:
        if file and "fixture" in layer.values and error.code == Code.BAD_CONFIG:
            raise file.mistake(file.steps[0], error.message) from None
        raise


def _masks_of_config(launch: Launch, steps: list[TestStep]) -> Masks:
    """Return those for its start, and for each profile that a later call takes up."""
    calls = (step.call for step in steps if step.restarts and not step.call.error)
    names = {launch.project.known(str(call.arguments.get("profile"))) for call in calls} - {None}
    launches = (launch, *map(launch.with_profile, names))
    return Masks(tuple(pattern for each in launches for pattern in each.config.masks))
