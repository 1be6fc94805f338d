import json
import os
import subprocess

import psutil
import pytest

from tests.support import app, bash, eventually, is_alive, python
from textmcp import Journal, TextmcpError
from textmcp.host import keeper_link
from textmcp.host.process import Process, readable
from textmcp.journal import playback
from textmcp.testing.verify import verify

RAW = "import os, signal, sys, tty; tty.setcbreak(0); print('ready')\n"


def test_the_environment_of_a_terminal(launch, monkeypatch):
    for name in ("LANG", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("CI", "COLUMNS", "LINES", "TEXTMCP_TOKEN", "TEXTMCP_SECRET_X"):
        monkeypatch.setenv(name, "7")
    monkeypatch.setenv("LC_ALL", "C")
    script = """
        locale charmap; echo $TERM [$CI$TEXTMCP_TOKEN$TEXTMCP_SECRET_X]
        env | grep -Ec '^(LINES|COLUMNS)'; stty size </dev/tty
    """
    reply = launch(["sh", "-c", script], cols=60, rows=9).wait_for(exit=True)
    assert reply.frame.text == "UTF-8\nxterm-256color []\n0\n9 60"


def test_queries_are_answered(launch):
    reply = launch(app("reads", "\x1b[3;5H\x1b[6n")).wait_for("R'")
    assert r"b'\x1b[3;5R'" in reply.text


def test_output_is_drained_between_calls(launch, tmp_path):
    launch(["sh", "-c", "read x; seq 300000; touch done; cat"]).press("enter", settle_ms=0)
    eventually((tmp_path / "done").exists)


def test_closing_ends_the_whole_tree(launch, tmp_path):
    session = launch(bash())
    for line in (
        "nohup sleep 600 >/dev/null 2>&1 & echo $! >>pids",
        "(trap '' HUP TERM; exec sleep 600) & echo $! >>pids",
        "(setsid sleep 600 & echo $! >>pids)",
        "(env -i nohup sleep 600 >/dev/null 2>&1 & echo $! >>pids)",
    ):
        session.type(line, submit=True)
    session.type("wc -l <pids", submit=True)
    session.wait_for(regex="^4$")
    children = [psutil.Process(int(pid)) for pid in (tmp_path / "pids").read_text().split()]
    session.close()
    assert [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(
    "flood",
    [
        "while True: os.write(1, b'y\\n' * 4000)",
        "while True: os.write(1, os.urandom(4000))",
        "os.write(1, b'\\x1b]0;')\nwhile True: os.write(1, b'x' * 4000)",
        "while True: os.write(1, b'\\x1b[6n\\x1b[c' * 500)",
        "while True: os.write(1, b'x\\x1b[65000b\\x1bc' * 300)",
    ],
    ids=["yes", "random", "endless string", "queries", "slow to draw"],
)
def test_ctrl_c_gets_through_a_flood(launch, tmp_path, flood):
    source = f"{RAW}signal.signal(signal.SIGINT, signal.SIG_DFL); os.read(0, 1)\n{flood}"
    session = launch(python(source), journal=tmp_path / "flood.db")
    assert session.press("x", settle_ms=300).status.startswith("busy")
    session.press("ctrl+c", settle_ms=0)
    assert session.wait_for(exit=True, timeout_ms=30_000).status == "killed SIGINT"


def test_a_flood_never_makes_a_journal_that_readers_refuse(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(playback, "FREE_SECONDS", 0.9)
    source = f"{RAW}os.read(0, 1)\nwhile True: os.write(1, b'x\\x1b[9999b' * 99)"
    with launch(python(source), journal=tmp_path / "a.db") as session:
        session.press("x", settle_ms=0)
        eventually(lambda: "journal: full" in session.read_frame(settle_ms=200).text)
    with Journal(tmp_path / "a.db") as journal:
        assert verify(journal).same


def test_a_paste_into_an_app_that_never_reads(launch):
    session = launch(python(f"{RAW}signal.signal(signal.SIGINT, signal.SIG_DFL); signal.pause()"))
    with pytest.raises(TextmcpError, match=r"TX105 The app is not reading its input: \d+ of"):
        session.paste("x" * 1_000_000)
    session.press("ctrl+c")
    assert session.wait_for(exit=True).status == "killed SIGINT"


def test_a_large_paste_arrives_whole(launch):
    source = f"{RAW}print(len(sys.stdin.buffer.read(1_000_000)))"
    session = launch(python(source))
    session.wait_for("ready")
    session.paste("x" * 1_000_000)
    assert session.wait_for(exit=True).frame.lines[1] == "1000000"


def test_the_inherited_environment_is_not_stored(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("FAVOURITE", "medlar-jelly")
    launch(["cat"], journal=tmp_path / "a.db", env={"DATA": f"{tmp_path}/data"}).close()
    assert b"medlar-jelly" not in (tmp_path / "a.db").read_bytes()
    with Journal(tmp_path / "a.db") as journal:
        assert journal.launch["env"] == {"DATA": "{root}/data"}
        assert str(tmp_path) not in json.dumps(journal.launch)


def test_many_open_files_and_a_long_temporary_path(tmp_path):
    source = """
import os, resource, textmcp
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
files = [os.dup(1) for _ in range(1100)]
print(textmcp.Session.launch(["cat"]).type("hello").frame.text)
"""
    (folder := tmp_path / ("x" * 100)).mkdir()
    env = os.environ | {"TMPDIR": str(folder)}
    assert subprocess.check_output(python(source), env=env, text=True) == "hello\n"


def test_a_query_is_answered_only_once_the_app_waits(launch):
    source = f"""{RAW}import select
os.write(1, b"\\x1b[5n")
early = any(select.select([0], [], [], 0)[0] for _ in range(300))
print(early, os.read(0, 9))"""
    assert launch(python(source)).wait_for(exit=True).frame.lines[1] == r"False b'\x1b[0n'"


@pytest.mark.parametrize("variable", ["LANG", "LC_ALL", "LC_TIME"])
def test_every_category_names_a_locale_that_exists(launch, monkeypatch, variable):
    monkeypatch.setenv("LC_CTYPE", "C.UTF-8")
    monkeypatch.setenv(variable, "xx_XX.UTF-8")
    source = "import locale as l; l.setlocale(l.LC_ALL, ''); print(l.nl_langinfo(l.CODESET))"
    assert launch(python(source)).wait_for(exit=True).frame.text == "UTF-8"


def test_nothing_outlives_a_textmcp_that_is_killed(tmp_path):
    script = "trap '' HUP TERM; (setsid sleep 600 & echo $!); echo $$; echo ready; exec cat"
    source = f"""
import os, textmcp
session = textmcp.Session.launch(["sh", "-c", {script!r}])
print(session.wait_for("ready").frame.text, flush=True)
os.kill(os.getpid(), 9)
"""
    *pids, _ = subprocess.run(python(source), capture_output=True, cwd=tmp_path).stdout.split()
    assert len(pids) == 2
    eventually(lambda: not any(psutil.pid_exists(int(pid)) for pid in pids))


@pytest.mark.parametrize("no_proc", ["", "1"])
def test_a_reused_keeper_carries_nothing_over(launch, monkeypatch, no_proc):
    monkeypatch.setenv("TEXTMCP_NO_PROC", no_proc)
    script = "(setsid sleep 600 & echo $!); echo $PPID; ulimit -n; ls /dev/fd/ | wc -l"
    runs = []
    with keeper_link.reusing_keepers():
        with pytest.raises(TextmcpError, match="no such program"):
            launch(["no-such-program"])
        for seed in (None, None if no_proc else 1, None):
            with launch(["sh", "-c", script], seed=seed) as session:
                daemon, *rest = session.wait_for(exit=True).frame.text.split()
            assert not (psutil.pid_exists(int(daemon)) and is_alive(psutil.Process(int(daemon))))
            runs.append([*rest, psutil.Process(int(rest[0])).num_fds()])
        assert runs == [runs[0]] * 3
        keeper = psutil.Process(int(runs[0][0]))
        keeper.kill()
        eventually(lambda: not is_alive(keeper))
        with launch(["sh", "-c", "echo $PPID"]) as session:
            successor = int(session.wait_for(exit=True).frame.text)
    assert not psutil.pid_exists(successor)


def test_an_interrupted_start_leaves_no_keeper(monkeypatch, tmp_path):
    interrupted, read_report = [], keeper_link.KeeperLink.read_report

    def interrupt_once(keeper):
        monkeypatch.setattr(keeper_link.KeeperLink, "read_report", read_report)
        interrupted.append(keeper.process)
        raise KeyboardInterrupt

    monkeypatch.setattr(keeper_link.KeeperLink, "read_report", interrupt_once)
    with keeper_link.reusing_keepers(), pytest.raises(KeyboardInterrupt):
        Process(["cat"], tmp_path, dict(os.environ), 80, 24)
    assert interrupted[0].returncode == 0


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_a_terminal_is_readable_once_it_has_output(monkeypatch, system):
    monkeypatch.setattr("sys.platform", system)
    if system == "darwin":
        monkeypatch.delattr("select.poll")
    master, slave = os.openpty()
    with os.fdopen(master), os.fdopen(slave, "wb", buffering=0) as terminal:
        assert readable([master], -1) == []
        terminal.write(b"pear")
        assert readable([master, slave], None) == [master]
