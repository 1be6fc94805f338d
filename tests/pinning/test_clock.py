import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support import python, require, serve, textmcp
from textmcp import Journal, TextmcpError
from textmcp.core.times import parse_span
from textmcp.project.config import load_config
from textmcp.project.launch import Launch

CLOCK = "2030-01-02T03:04:05Z"
DATE_AT_EACH_LINE = ["sh", "-c", "while date '+%F %T %Z'; do read line; done"]
SPINS_AND_TICKS = """import itertools, select, time
for count in itertools.count():
    shown = time.strftime("%F %T") if count % 10 == 0 else shown
    print("\\r" + "|/"[count % 2], shown, end="", flush=True)
    select.select([0], [], [], 0.08)
"""


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (f'"{CLOCK}"', CLOCK),
        ("2030-01-02T05:04:05+02:00", CLOCK),
        ('" 2030-01-02t03:04:05z "', CLOCK),
        ("2030-01-02 03:04:05.25", "2030-01-02T03:04:05.250000Z"),
        ("2030-01-02", "2030-01-02T00:00:00Z"),
    ],
)
def test_a_clock_as_people_write_it(tmp_path, written, meant):
    (tmp_path / "textmcp.toml").write_text(f"clock = {written}")
    assert load_config(tmp_path).clock == meant


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('clock = "yesterday"', "should be a time such as"),
        ("clock = 03:04:05", "should be a time such as"),
        ("clock = 1969-12-31", "years 1970 to 2261"),
        ("clock_runs = true", "needs a clock"),
        ('seed = "many"', "seed: should be a valid integer"),
    ],
)
def test_a_bad_setting_is_refused(tmp_path, setting, cause):
    (tmp_path / "textmcp.toml").write_text(setting)
    with pytest.raises(TextmcpError, match=cause):
        Launch.of(tmp_path)


def test_spans():
    seconds = [parse_span(text) / 1e9 for text in ("90s", "2H", "3d", "1h 30m", "1.5s", "250ms")]
    assert seconds == [90, 7200, 259_200, 5400, 1.5, 0.25]


@pytest.mark.usefixtures("traceable")
def test_a_static_program_reads_the_clock_and_its_waits_keep_their_length(output, tmp_path):
    source, program = Path(__file__).with_name("waits.c"), tmp_path / "waits"
    subprocess.run([require("gcc"), "-w", "-static", source, "-o", program], check=True)
    standing = output([program], clock="2030-01-02T03:04:05.25Z")
    assert standing[:9] == ["1893553445"] * 5 + ["250000"] * 4
    running = output([program], clock="2001-01-01", clock_runs=True)
    assert 978_307_200 <= int(running[0]) < 978_307_200 + 100 and running[5] != running[8]
    for words in (standing, running):
        waits = dict(zip(words[9::2], map(int, words[10::2]), strict=True))
        assert len(waits) == 8 and min(waits.values()) >= 49, waits
        assert waits["ticks"] < 20_000  # They would take longer if each outlasted the one before.


def test_advance_clock_waits_for_the_tick_and_not_for_the_spinner(launch):
    session = launch(python(SPINS_AND_TICKS), clock=CLOCK)
    assert "2030-01-02 05:04:05" in session.advance_clock(timedelta(hours=2)).frame.text
    for bad in ({}, {"by": "2"}, {"by": "-1h"}, {"by": "99999w"}, {"by": "1s", "to": CLOCK}):
        with pytest.raises(TextmcpError, match="TX101"):
            session.advance_clock(**bad)


@pytest.mark.usefixtures("traceable")
def test_the_time_that_was_set_reaches_children_and_outlives_a_reload(launch, tmp_path):
    options = {"clock": CLOCK, "env": {"TZ": "JST-9"}, "journal": tmp_path / "a.db"}
    session = launch(DATE_AT_EACH_LINE, **options)
    session.advance_clock(to=datetime(1999, 12, 31, 23, tzinfo=UTC), settle_ms=0)
    assert session.press("enter").frame.text == "2030-01-02 12:04:05 JST\n\n2000-01-01 08:00:00 JST"
    assert session.reload().frame.text == "2000-01-01 08:00:00 JST"
    assert "it passes" in session.save("later", verify=True).text
    assert "later: same" in launch(DATE_AT_EACH_LINE).replay("later").text


@pytest.mark.usefixtures("traceable")
def test_a_journal_of_now_replays_in_another_zone(launch, tmp_path):
    command, journal = ["sh", "-c", "date +%c.%N; od -N8 /dev/urandom"], tmp_path / "a.db"
    with launch(command, clock="now", seed=0, journal=journal) as session:
        session.wait_for(exit=True)
    with Journal(journal) as recorded:
        clock = recorded.launch["clock"]
    assert abs(datetime.fromisoformat(clock) - datetime.now(UTC)) < timedelta(minutes=2)
    assert (
        textmcp("replay", journal, "--live", "--yes", env={"TZ": "JST-9"}, cwd=tmp_path).returncode
        == 0
    )
    assert textmcp("show", journal).stdout.startswith(f"clock: stopped at {clock}\nseed: 0\n")


@pytest.mark.usefixtures("traceable")
@pytest.mark.parametrize("table", ["", "[profiles.other]"])
def test_now_stays_the_time_at_which_the_session_began(launch, tmp_path, table):
    (tmp_path / "textmcp.toml").write_text(f'{table}\nclock = "now"')
    journal, other = tmp_path / "a.db", {"profile": "other"} if table else {"fresh": True}
    with launch(DATE_AT_EACH_LINE, clock="now", journal=journal) as session:
        began = session.read_frame().frame.text
        session.save("began", format="steps")
        assert "clock=" in (tmp_path / "recordings/began.steps").read_text()
        session.advance_clock(by="1h")  # This takes over a second.
        assert session.reload(**other).frame.text == began
    assert textmcp("replay", journal, "--live", "--yes", cwd=tmp_path).returncode == 0


@pytest.mark.usefixtures("traceable")
def test_run_has_the_clock_and_the_exit_status(tmp_path):
    run = textmcp("run", "--clock", CLOCK, "--", "sh", "-c", "date +%FT%TZ; exit 7", cwd=tmp_path)
    assert (run.stdout, run.returncode) == (f"{CLOCK}\n", 7)


@pytest.mark.anyio
async def test_advance_clock_is_offered_before_any_app_has_a_clock(tmp_path):
    async with serve("--allow-launch", "--", "cat", cwd=tmp_path) as agent:
        assert "advance_clock" in [tool.name for tool in (await agent.client.list_tools()).tools]
        assert "--clock" in await agent.fail("advance_clock", by="1h")
        await agent.call("launch", command=python("input()"), clock=CLOCK)
        reply = await agent.call("advance_clock", session="s1", by="3d", settleMs=0)
        assert "clock: 2030-01-05T03:04:05Z" in reply
