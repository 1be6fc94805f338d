"""A traced app behaves as any other, and one that can't be traced never runs as if it were."""

import os
import platform
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.support import TEXTMCP, bash, eventually, is_alive, python, require, textmcp
from textmcp import TextmcpError
from textmcp.host.pinning_hooks import find_libfaketime
from textmcp.host.pins import Pins
from textmcp.host.process import Process
from tools.bench.forking import piped

PINS = {"clock": "2030-01-02T03:04:05Z", "seed": 1}
SHOWS_THE_TIME = {
    "python": """import datetime, time
while True:
    time.sleep(0.001)
    print(datetime.datetime.now().year, time.strftime("%T"), int(time.time()))
    input()""",
    "node": """const show = (at = new Date()) =>
  console.log(at.getFullYear(), at.toTimeString().slice(0, 8), `${Date.now() / 1000}`);
process.stdin.on("data", () => show()) && show();""",
    "bash": 'while date "+%Y %T %s"; do read; done',
}
WAITS_IN_EPOLL = """import ctypes, select
poller = select.epoll()
poller.register(0, select.EPOLLIN)
print("ready")
print(ctypes.CDLL(None).epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, -1))
"""
POLLS_THROUGH_SIGNALS = """import os, select, time
if not os.fork():
    time.sleep(0.05)
    os._exit(0)
print("ready")
poller = select.poll()
poller.register(0, select.POLLIN)
poller.poll()
"""


@pytest.mark.usefixtures("traceable")
class TestTraced:
    def test_job_control_and_signals(self, launch):
        shell = launch(bash(), **PINS)
        shell.type("cat", submit=True)
        assert "Stopped" in shell.press("ctrl+z").frame.text
        shell.type("fg", submit=True)
        assert shell.type("echoed", submit=True).frame.text.endswith("echoed\nechoed")
        shell.press("ctrl+c")
        assert shell.type("echo $?", submit=True).frame.text.endswith("130\n$")
        assert shell.type("kill -STOP $$", submit=True, settle_ms=30_000).status == "idle"

    @pytest.mark.parametrize(
        ("script", "status"), [("exit 3", "exited 3"), ("kill -SEGV $$", "killed SIGSEGV")]
    )
    def test_how_it_ends(self, launch, script, status):
        assert launch(["sh", "-c", script], **PINS).wait_for(exit=True).status == status

    def test_no_frame_is_stale(self, launch):
        shell = launch(bash(), **PINS)
        for number in range(10):
            reply = shell.type(f"clear; date +%Y-{number} | cat", submit=True, settle_ms=30_000)
            assert reply.frame.text == f"2030-{number}\n$"

    def test_a_wait_that_an_ignored_signal_has_interrupted_is_still_understood(self, tmp_path):
        command = python(POLLS_THROUGH_SIGNALS)
        process = Process(command, tmp_path, dict(os.environ), 80, 24, Pins(None, seed=1))
        try:
            assert eventually(lambda: [wait.listens for wait in process.probe.scan()] == [True])
        finally:
            process.end()

    @pytest.mark.skipif(platform.machine() != "x86_64", reason="only there is it restarted")
    def test_an_ignored_signal_does_not_end_epoll_wait(self, launch):
        session = launch(python(WAITS_IN_EPOLL), **PINS)
        session.resize(50, 10)
        assert session.type("", submit=True).frame.text == "ready\n\n1"

    @pytest.mark.parametrize("victim", ["textmcp", "keeper"])
    def test_nothing_is_left_when_we_are_killed(self, tmp_path, victim):
        app = ["sh", "-c", "trap '' HUP TERM; setsid sleep 999 & sleep 999"]
        with piped("serve", "--seed", "1", "--", *app, cwd=tmp_path) as (server, _, _):
            family = psutil.Process(server.pid).children
            eventually(lambda: [child.name() for child in family(True)].count("sleep") == 2)
            (keeper,), members = family(), family(True)
            os.kill({"textmcp": server.pid, "keeper": keeper.pid}[victim], signal.SIGKILL)
            eventually(lambda: not any(map(is_alive, members)))

    def test_a_program_that_is_traced_already_is_refused_with_the_cause(self, tmp_path):
        inner = [TEXTMCP, "run", "--seed", "2", "--", "od", "-N1", "/dev/urandom"]
        run = textmcp("run", "--seed", "1", "--", *inner, cwd=tmp_path)
        assert (run.returncode, run.stdout) == (2, "")
        assert "Cannot fix the seed of od: ptrace is not allowed here" in run.stderr


class TestUntraced:
    @pytest.fixture(autouse=True)
    def without_tracing(self, monkeypatch):
        monkeypatch.setenv("TEXTMCP_NO_PROC", "1")

    @pytest.mark.parametrize("language", SHOWS_THE_TIME)
    def test_a_hook_or_libfaketime_sets_the_clock(self, launch, language):
        source = SHOWS_THE_TIME[language]
        if language == "bash" and not (require("faketime") and find_libfaketime()):
            pytest.skip("libfaketime is in no usual folder")
        flag = "-e" if language == "node" else "-c"
        command = python(source) if language == "python" else [require(language), flag, source]
        session = launch(command, clock=PINS["clock"])
        session.wait_for("2030 03:04:05 1893553445", timeout_ms=30_000)
        session.advance_clock("1h", settle_ms=0)
        session.press("enter")
        session.wait_for("2030 04:04:05 1893557045", timeout_ms=30_000)
        assert "can be fixed only in" in session.logs().text

    def test_what_nothing_reaches_is_refused(self, launch, tmp_path):
        privileged = shutil.copy(shutil.which("date"), tmp_path)
        os.chmod(privileged, 0o4755)  # noqa: PTH101
        isolated = [*python("")[:1], "-I", "-c", ""]
        for command, pins in [(["date"], PINS), (isolated, PINS), ([privileged], {"clock": "now"})]:
            with pytest.raises(TextmcpError, match=r"TX121 Cannot fix the .* tracing needs Linux"):
                launch(command, **pins)


@pytest.mark.usefixtures("traceable")
def test_files_that_are_opened_before_the_exec_are_not_the_apps():
    """Since Python 3.14, the keeper's child imports a module as it looks for the program."""
    source = """import os
from textmcp.host.keeper import spawn
from textmcp.host.linux.pinning.tracer import Tracer
from textmcp.host.pins import Pins
tracer = Tracer(Pins(None, 1), print)
print(spawn(["true"], "/", dict(os.environ), lambda: open(os.devnull), tracer))
"""
    assert subprocess.check_output(python(source)).strip().isdigit()
