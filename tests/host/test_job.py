"""A headless app that suspends itself is resumed."""

import os
import shlex
import signal

import psutil
import pytest

from tests.support import bash, eventually, python
from tests.suspending import NAMES, program

PATIENT = {"settle_ms": 30_000}
AWAITS_SIGCONT = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
input("up")
os.kill({target}, signal.{name})
signal.sigwait([signal.SIGCONT])
input("resumed")
"""


def under_a_launcher(command):
    return ["sh", "-c", f"{shlex.join(command)}; exit"]


@pytest.mark.parametrize("name", NAMES)
def test_ctrl_z_leaves_a_real_program_as_it_was(launch, tmp_path, name):
    app = program(name, tmp_path)
    session = launch(app.command)
    session.wait_for(app.greeting, timeout_ms=30_000)
    for _ in range(2):
        reply = session.press("ctrl+z", **PATIENT)
        assert (reply.status, app.greeting in reply.frame.text) == ("idle", True)
    assert app.answer in session.type(app.keys.replace("\r", "\n"), **PATIENT).frame.text


@pytest.mark.parametrize("name", ["SIGTSTP", "SIGSTOP"])
@pytest.mark.parametrize("target", ["os.getpid()", "0"], ids=["itself", "group"])
@pytest.mark.parametrize("way", ["plain", "under_a_launcher", "seeded", "without proc"])
def test_an_app_that_stops_itself_is_resumed(launch, monkeypatch, name, target, way):
    command = python(AWAITS_SIGCONT.format(target=target, name=name))
    if way == "without proc":
        monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    seed = 1 if way == "seeded" else None
    session = launch(command if way == "plain" else under_a_launcher(command), seed=seed)
    session.wait_for("up", timeout_ms=30_000)
    reply = session.press("enter", **PATIENT)
    if way == "without proc":  # Its frames may come early.
        reply = session.wait_for("resumed", timeout_ms=30_000)
    assert (reply.status, reply.frame.text) == ("idle", "up\nresumed")


def test_it_is_resumed_between_calls_too(launch):
    reply = launch(["sh", "-c", "echo $$; exec cat"]).wait_for(regex=r"^\d+$")
    app = psutil.Process(int(reply.frame.text))
    switches = app.num_ctx_switches().voluntary
    os.kill(app.pid, signal.SIGSTOP)
    eventually(lambda: app.num_ctx_switches().voluntary > switches and app.status() == "sleeping")


def test_it_gets_the_terminal_back_from_a_child_that_kept_it(launch):
    child = python("import os; os.setpgid(0, 0); os.tcsetpgrp(0, os.getpid())")
    script = f"(trap '' TTOU; exec {shlex.join(child)}); echo up; read word; echo got $word; cat"
    session = launch(["sh", "-c", script])
    session.wait_for("up", timeout_ms=30_000)
    assert "got pear" in session.type("pear", submit=True, **PATIENT).frame.text


def test_a_helper_that_the_app_has_paused_stays_paused(launch):
    session = launch(["sh", "-c", "sleep 600 & kill -STOP $!; echo $!; exec cat"])
    helper = psutil.Process(int(session.wait_for(regex=r"^\d+$").frame.text))
    assert session.type("pear", submit=True, **PATIENT).status == "idle"
    assert helper.status() == psutil.STATUS_STOPPED


def test_a_shell_keeps_its_own_job_control(launch):
    shell = launch(bash())
    shell.type("cat", submit=True, **PATIENT)
    assert "Stopped" in shell.press("ctrl+z", **PATIENT).frame.text
    assert shell.type("suspend; echo back", submit=True, **PATIENT).frame.text.endswith("back\n$")
    assert "Stopped" in shell.type("clear; jobs", submit=True, **PATIENT).frame.text
