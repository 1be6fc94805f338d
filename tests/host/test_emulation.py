"""Recreates a container for another processor, and a program for another one."""

import os
import subprocess

import psutil
import pytest

from tests.support import app, is_alive, python, require
from textmcp.host import keeper_link, linux
from textmcp.host.linux import syscalls

pytestmark = pytest.mark.skipif(not linux.has_proc(), reason="needs /proc")

# An emulator names its own machine, while /proc shows the calls of the real one.
EMULATED = """
import os
real = os.uname()
os.uname = lambda: os.uname_result([*real[:4], {"x86_64": "aarch64"}.get(real.machine, "x86_64")])
import textmcp
"""
# This reads its terminal for ever. 3 is the number of `read` on i386, and of `close` on x86-64.
READER_32 = """
.globl _start
_start: mov $3, %eax; xor %ebx, %ebx; mov %esp, %ecx; mov $1, %edx; int $0x80; jmp _start
"""


def test_an_emulated_textmcp_waits_for_the_answer_and_does_not_trace(tmp_path):
    source = f"""{EMULATED}
with textmcp.Session.launch({app("settle", "sleep")}, seed=1) as session:
    session.wait_for("ready")
    print(session.press("x", settle_ms=20_000).frame.text, session.logs().text)
"""
    output = subprocess.check_output(python(source), cwd=tmp_path, text=True)
    assert "answer 1" in output
    assert "is only emulated here" in output


@pytest.mark.parametrize("line", [b"", b"running\n", b"180 0x3 0x0\n", b"17 0xffff 0x0\n"])
def test_a_kernel_that_misreports_our_own_call_is_not_trusted(monkeypatch, line):
    monkeypatch.setattr(os, "pread", lambda *_: line)
    assert syscalls._find_kernel() == (None, {})


def test_a_kernel_that_counts_no_wakes_is_not_trusted(monkeypatch):
    monkeypatch.setattr(syscalls, "read_file", lambda _: b"0 0 0\n")
    assert not linux.has_proc()


def test_a_daemon_is_ended_where_orphans_cannot_be_adopted(launch, monkeypatch):
    refuse = "keeper.PR_SET_CHILD_SUBREAPER = -1; keeper.main()"
    command = [word.replace("keeper.main()", refuse) for word in keeper_link.COMMAND]
    monkeypatch.setattr(keeper_link, "COMMAND", command)
    script = "setsid sh -c 'sleep 600 & echo $!'; echo ready; cat"
    with keeper_link.reusing_keepers(), launch(["sh", "-c", script]) as session:
        daemon = psutil.Process(int(session.wait_for("ready").frame.lines[0]))
    assert not is_alive(daemon)


@pytest.mark.skipif(syscalls.MACHINE != "x86_64", reason="needs i386")
def test_the_calls_of_a_32_bit_program_are_not_taken_for_ours(launch, tmp_path):
    (tmp_path / "reader.s").write_text(READER_32)
    build = [require("gcc"), "-m32", "-nostdlib", "-static", "reader.s", "-o", "reader"]
    subprocess.run(build, cwd=tmp_path, check=True)
    try:
        with subprocess.Popen([tmp_path / "reader"], stdin=subprocess.PIPE) as trial:
            trial.kill()
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "can't be inspected" in launch(["./reader"]).press("enter").text
