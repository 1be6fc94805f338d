"""Recreates on Linux the ways in which macOS differs."""

import ctypes
import fcntl
import os
import resource
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from tests.support import APPS, app, configure, eventually, is_alive, python
from textmcp.core import descriptor_locks
from textmcp.host import darwin, keeper_link
from textmcp.host.process import Process, readable
from textmcp.project import services
from textmcp.session import supervisor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="recreates macOS on Linux")
PATIENT = 20_000


@pytest.fixture(autouse=True)
def without_proc(monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")


@pytest.mark.parametrize("waiter", [supervisor, services], ids=["app", "service"])
def test_nothing_waits_on_a_terminal_that_has_hung_up(launch, tmp_path, monkeypatch, waiter):
    """Without our own descriptor of the app's side, Linux hangs up too when the app ends."""
    processes, awaited, start = [], [], Process.__init__

    def start_and_let_go(process, *arguments, **options):
        start(process, *arguments, **options)
        processes.append(process)
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), process._slave)

    def note_wait(descriptors, timeout):
        awaited[:] = descriptors
        return readable(descriptors, timeout)

    monkeypatch.setattr(Process, "__init__", start_and_let_go)
    monkeypatch.setattr(waiter, "readable", note_wait)
    configure(tmp_path, command=["echo", "bye"], services=[{"name": "a", "command": ["true"]}])
    assert launch().wait_for(exit=True).frame.text == "bye"
    eventually(lambda: awaited and not any(process.master in awaited for process in processes))


def test_the_app_is_ended_although_psutil_fails_on_other_processes(launch, monkeypatch):
    failing = f"""import sys; sys.path += {sys.path}; import psutil
def environ(_): raise SystemError
psutil.Process.environ = environ
"""
    command = [
        failing + word if word == keeper_link.RUN_KEEPER else word for word in keeper_link.COMMAND
    ]
    monkeypatch.setattr(keeper_link, "COMMAND", command)
    script = "trap '' HUP; echo $$; exec sleep 60"
    with keeper_link.reusing_keepers(), launch(["sh", "-c", script]) as session:
        process = psutil.Process(int(session.wait_for(regex=r"\d+").frame.text))
    assert not is_alive(process)


def test_an_app_is_followed_although_psutil_cannot_name_it(launch, monkeypatch):
    def fail(_):
        raise SystemError

    monkeypatch.setattr(psutil.Process, "name", fail)
    assert launch(["cat"]).type("pear", settle_ms=PATIENT).status == "idle"


def test_a_bridge_sees_timers_where_monotonic_time_starts_at_zero(launch):
    source = f"""
import runpy, sys, time
time.monotonic = lambda real=time.monotonic, start=time.monotonic(): real() - start
sys.path.append({str(APPS)!r}); sys.argv.append("debounce")
runpy.run_module("eventloop")
"""
    session = launch(python(source))
    session.wait_for("ready")
    assert session.press("x", settle_ms=PATIENT).frame.lines[1] == "answer 1"


def test_sessions_outgrow_a_low_limit_on_open_files_and_their_apps_keep_it(tmp_path):
    source = """
import resource, textmcp
resource.setrlimit(resource.RLIMIT_NOFILE, (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
command = ["sh", "-c", "ulimit -n"]
for session in [textmcp.Session.launch(command, journal=f"{n}.db") for n in range(4)]:
    print(session.wait_for(exit=True).frame.text)
    session.close()
"""
    assert subprocess.check_output(python(source), cwd=tmp_path).split() == [b"32"] * 4


def test_a_descriptor_that_is_too_high_for_select(monkeypatch):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as cleanup:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2000), limits[1]))
        cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        master, slave = os.openpty()
        high = fcntl.fcntl(master, fcntl.F_DUPFD, 1024)
        for descriptor in (master, slave, high):
            cleanup.callback(os.close, descriptor)
        monkeypatch.setattr("sys.platform", "darwin")
        assert readable([high], 0) == []
        os.write(slave, b"pear")
        assert readable([high, slave], None) == [high]


def test_locks_are_asked_for_as_xnu_declares_them(tmp_path, monkeypatch):
    real_fcntl, commands = fcntl.fcntl, {90: fcntl.F_OFD_SETLK, 92: fcntl.F_OFD_GETLK}

    def xnu_fcntl(descriptor, command, request):
        start, size, pid, kind, whence = struct.unpack("=qqihh", request)
        lock = struct.pack("hhqqi4x", kind, whence, start, size, pid)
        (kind,) = struct.unpack_from("h", real_fcntl(descriptor, commands[command], lock))
        return struct.pack("=qqihh", start, size, pid, kind, whence)

    monkeypatch.setattr(fcntl, "fcntl", xnu_fcntl)
    monkeypatch.setattr("sys.platform", "darwin")
    with (tmp_path / "a").open("w+") as holder, (tmp_path / "a").open() as other:
        descriptor_locks.lock_for_reading(holder.fileno(), range(5, 7))
        assert [n for n in range(9) if descriptor_locks.is_locked(other.fileno(), n)] == [5, 6]
        descriptor_locks.unlock(holder.fileno(), range(5, 7))
        assert not descriptor_locks.is_locked(other.fileno(), 5)


def test_a_fresh_home_has_room_for_a_socket(launch, tmp_path, monkeypatch):
    (temporary := tmp_path / "T".ljust(56 - len(f"{tmp_path}/"), "x")).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    configure(tmp_path, command=["sh", "-c", "echo ~/.gnupg/S.gpg-agent.browser"], fresh_home=True)
    assert len(launch(cols=200).wait_for(exit=True).frame.text) < 104


def test_context_switches_are_read_where_xnu_has_them(monkeypatch):
    def proc_pidinfo(pid, flavor, argument, info, size):
        # These are the counts of system calls, switches, threads and runnable threads.
        info.raw = struct.pack("=6Q12i", *[9] * 13, 70, 80, 3, 0, 31)
        return 96

    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(proc_pidinfo=proc_pidinfo))
    assert darwin.scheduling(1) == (80, False)


def test_work_in_steps_shows_in_the_context_switches(launch):
    session = launch(app("settle", "steps"))
    session.wait_for("ready")
    reply = session.press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1], reply.status) == ("answer 1", "idle")


def test_an_app_that_switches_between_any_two_looks_is_idle(launch, monkeypatch):
    counts = iter(range(10**9))
    monkeypatch.setattr(psutil.Process, "num_ctx_switches", lambda _: (next(counts), 0))
    assert launch(["cat"]).type("pear", settle_ms=PATIENT).status == "idle"
