import os
import subprocess
import sys

import pytest

from tests.support import eventually, require
from textmcp.host.linux import go_timers
from textmcp.host.process import Process
from textmcp.host.process_probe import ThreadState

# It has the marks of a Go program: the section, three threads, and an epoll with a timeout.
LOOKALIKE = """
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
__attribute__((section(".go.buildinfo"))) char info[16];
char globals[SIZE];
void *await_timer(void *_) {
    struct epoll_event event;
    epoll_wait(epoll_create1(0), &event, 1, 600000);
}
int main() {
    pthread_t thread;
    for (int n = 0; n < 2; n++) pthread_create(&thread, 0, await_timer, 0);
    do puts("ready"); while (getchar() > 0);
}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(("size", "is_ending"), [(2**25, False), (8, True)])
def test_an_odd_go_program_is_judged_by_its_threads(launch, monkeypatch, tmp_path, size, is_ending):
    compiler = [require("gcc"), "-w", "-pthread", f"-DSIZE={size}", "-xc", "-", "-o", "lookalike"]
    subprocess.run(compiler, input=LOOKALIKE.encode(), cwd=tmp_path, check=True)
    names, read_file = set(), go_timers.read_file

    def read(path, *place):
        names.add(name := path.rpartition("/")[2])
        return b"" if is_ending and name == "auxv" else read_file(path, *place)

    monkeypatch.setattr(go_timers, "read_file", read)
    assert launch(["./lookalike"]).press("enter").frame.text.split() == ["ready", "ready"]
    assert names == ({"syscall", "auxv"} if is_ending else {"syscall"})


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_timers_of_a_real_go_program_are_found(tmp_path):
    # fzf turns a spinner for as long as its input is open.
    command = ["sh", "-c", f"(echo pear; sleep 600) | {require('fzf')}"]
    env = os.environ | {"HOME": str(tmp_path), "TERM": "xterm"}
    process = Process(command, tmp_path, env, 80, 24)

    def timers():
        process.read(2**16)
        return [wait for wait in process.probe.scan() if wait.doing == ThreadState.TIMER]

    try:
        assert all(wait.program == "fzf" and wait.deadline > 0 for wait in eventually(timers))
    finally:
        process.end()
