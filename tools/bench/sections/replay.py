"""In vim, 100 `press` calls that move and edit are replayed live. The time of replaying a journal
without keys is taken off, and both are medians of 3.

Each planted regression is an edit to the source of tools/bench/apps/fruit_stall.py, in a copy of
its project. tools/bench/regressions.py lists them by kind. Each is tried against a session of the
unchanged app, saved as `.steps` and as a journal. The app's process id is masked in the config, and
its clock and spinner are learned from the session. A regression is caught if a step differs. The
unchanged app, replayed among the others, must pass.

For false alarms, the tests in recordings/ are replayed in turn, four at once, beside a spinning
process for each core. Any result but a pass counts.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from textmcp import Session
from textmcp.project.recordings import saved_tests
from textmcp.testing.loading import load_test
from textmcp.testing.runner import run_test
from tools.bench.harness import Row, Run, ms, progress, timed
from tools.bench.processes import all_cores_loaded, in_parallel
from tools.bench.programs import REPOSITORY, vim
from tools.bench.regressions import CONTROLS, REGRESSIONS, record_stall, replay_with
from tools.bench.replaying import describe

# There is no undo among these, since its message tells the time.
VIM_KEYS = "j j w w x o r i p e space f i g escape k $ ctrl+d 0 ~"


def vim_times(run: Run, keys: list[str]) -> tuple[float, float]:
    """Record these keys in vim and replay them, and return the seconds that each took."""
    journal = run.folder / f"vim-{len(keys)}.db"
    with Session.launch(vim(run.folder).command, root=run.folder, journal=journal) as session:
        recorded = timed(list, map(session.press, keys))[0]
    replays = [timed(run_test, load_test(journal)) for _ in range(run.pick(3, quick=1))]
    for _, outcome in replays:
        if not outcome.same:
            raise RuntimeError(f"the replay of vim failed at {describe(outcome)}")
    return recorded, median(seconds for seconds, _ in replays)


def vim_row(run: Run) -> Row:
    progress("100 keys in vim")
    recorded, whole = vim_times(run, VIM_KEYS.split() * 5)
    _, start = vim_times(run, [])
    return Row(
        "Live replay of 100 keys in vim, beyond start-up",
        f"{ms(whole - start)} (start-up {ms(start)})",
        "under 2 s",
        whole - start < 2,
        f"recording them {ms(recorded)}",
    )


def count_alarms(journals: list[Path], count: int) -> int:
    recordings = itertools.islice(itertools.cycle(map(load_test, journals)), count)
    alarms = 0
    for number, outcome in enumerate(in_parallel(run_test, recordings, 4), 1):
        if not outcome.same:
            alarms += 1
            progress(f"false alarm in {Path(outcome.name).name}, {describe(outcome)}")
        if number % 20 == 0:
            progress(f"{number} of {count} replays")
    return alarms


def false_alarm_row(run: Run) -> Row:
    name = "False alarms in live replays of recordings/, all cores loaded"
    if not (journals := saved_tests(REPOSITORY / "recordings")):
        return Row(name, "not measured: there are no recordings", "0", False)
    progress(f"{len(journals)} recordings")
    unloaded = count_alarms(journals, len(journals))
    count = run.pick(200, quick=len(journals))
    with all_cores_loaded():
        alarms = count_alarms(journals, count)
    baseline = f"{unloaded} of {len(journals)} without the load"
    return Row(name, f"{alarms} of {count}", "0", not alarms, baseline)


def regression_row(run: Run, project: Path, ending: str) -> Row:
    planted = [(kind, edit) for kind, edits in REGRESSIONS.items() for edit in edits]
    trials = [("control", edit) for edit in CONTROLS * run.pick(4, quick=1)] + planted
    # A failing replay mostly waits for its deadline, so many can run at once.
    outcomes = in_parallel(partial(replay_with, project, ending), [e for _, e in trials], 8)
    missed, alarms = [], 0
    for (kind, edit), outcome in zip(trials, outcomes, strict=True):
        progress(f"{kind}, {edit.name} ({edit.motion}): {describe(outcome)}")
        if kind == "control":
            alarms += not outcome.same
        elif not outcome.differing:
            missed.append(f"; missed {kind}, {edit.name}")
    controls = len(trials) - len(planted)
    return Row(
        f"Planted regressions caught by `{ending}` tests",
        f"{len(planted) - len(missed)} of {len(planted)}" + "".join(missed),
        "all, and the unchanged app passes",
        not missed and not alarms,
        f"the unchanged app passes {controls - alarms} of {controls}",
    )


def measure(run: Run) -> Iterator[Row]:
    yield vim_row(run)
    project = run.folder / "stall"
    record_stall(project)
    yield from (regression_row(run, project, ending) for ending in (".steps", ".db"))
    yield false_alarm_row(run)
