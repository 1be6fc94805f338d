import os
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support import python, require
from tests.without_landlock import LANDLOCK_CALLS, RESTRICT_SELF, without_landlock
from textmcp import TextmcpError
from textmcp.host import confinement
from textmcp.host.confinement import why_unconfinable
from textmcp.host.pins import SECOND, Clock, Pins
from textmcp.host.process import Process, readable

needs_landlock = pytest.mark.skipif(bool(why_unconfinable()), reason=str(why_unconfinable()))
IN_2030 = Clock(1_893_553_445 * SECOND, runs=False)
PYTHON = shlex.quote(sys.executable)
# Each of these changes the folder $D, which holds the file `note` and the empty folder `box`.
CHANGES = [
    "echo new >$D/note",
    "echo more >>$D/note",
    "echo new >$D/other",
    f"{PYTHON} -c 'import os, sys; os.truncate(sys.argv[1], 0)' $D/note",
    f"{PYTHON} -c 'import os, sys; os.open(sys.argv[1], os.O_RDONLY | os.O_TRUNC)' $D/note",
    "ln $D/note hard && echo new >hard",
    "ln -s $D/note soft && echo new >soft",
    "ln -s note $D/link",
    "mkfifo $D/pipe",
    "mkdir $D/folder",
    "rmdir $D/box",
    "echo new >mine && mv mine $D/note",
    "(setsid sh -c 'echo new >$D/note && echo done' &) | grep done",
    "mv $D/note taken",
    "mv taken $D/note; rm $D/note",
]


@pytest.fixture
def own(tmp_path):
    (folder := tmp_path / "own").mkdir()
    return folder


@pytest.fixture
def run(own):
    """Give a function that runs a script confined to the folder `own`, and returns its lines."""

    def run(script, pins=None, writable=(own,), **variables):
        command = ["sh", "-c", script] if isinstance(script, str) else script
        env = os.environ | {"HOME": str(own), "TMPDIR": str(own), "TERM": "xterm", "TZ": "UTC"}
        env |= {name: str(value) for name, value in variables.items()}
        process, output = Process(command, own, env, 200, 24, pins, writable=writable), b""
        with ExitStack() as stack:
            stack.callback(process.end)
            while process.reports not in readable([process.master, process.reports], None) or (
                not process.handle_report()
            ):
                output += process.read(2**16)
            return (output + process.read(2**16)).decode().splitlines()

    return run


def filled(folder):
    (folder / "box").mkdir(parents=True)
    (folder / "note").write_text("precious")
    return folder


@needs_landlock
@pytest.mark.parametrize("pins", [None, Pins(IN_2030, 1)], ids=["plain", "traced"])
def test_files_change_only_in_the_apps_folders(run, own, tmp_path, pins):
    script = "\n".join(f"({change}) >/dev/null 2>&1 && echo yes || echo no" for change in CHANGES)
    theirs = filled(tmp_path / "theirs")
    assert run(script, pins, D=theirs) == ["no"] * len(CHANGES)
    assert sorted(path.name for path in theirs.iterdir()) == ["box", "note"]
    assert (theirs / "note").read_text() == "precious"

    second = filled(tmp_path / "second")
    script = f"mkdir again; cd again\n{script}"
    assert run(script, pins, [own, second], D=second) == ["yes"] * len(CHANGES)


@needs_landlock
def test_an_empty_list_allows_no_folder_and_the_next_app_is_free_again(run):
    script = "echo $PPID; touch note 2>/dev/null && echo yes || echo no"
    keeper, answer = run(script, writable=[])
    assert answer == "no"
    assert run(script, writable=None) == [keeper, "yes"]


@needs_landlock
def test_its_own_terminal_and_harmless_devices_work(run):
    script = """
        echo a >/dev/tty; echo b >$(tty); echo c >/dev/stderr; echo d >/dev/stdout | cat
        echo x >/dev/null && echo x >/dev/zero && stty size </dev/tty && stty size <$(tty)
    """
    assert run(script) == ["a", "b", "c", "d", "24 200", "24 200"]


@needs_landlock
def test_another_terminal_is_out_of_reach(run):
    master, slave = os.openpty()
    with os.fdopen(master), os.fdopen(slave):
        run("echo boo >$OTHER", OTHER=os.ttyname(slave))
        assert not readable([master], 0)


@needs_landlock
def test_it_signals_only_its_own_processes(run):
    if confinement.landlock_version() < confinement.SCOPES_SINCE:
        pytest.skip("this kernel's Landlock does not limit signals")
    script = (
        f"sleep 600 & kill $! && echo own; kill -0 {os.getpid()} 2>/dev/null || echo not others"
    )
    assert run(script) == ["own", "not others"]


@needs_landlock
def test_the_clock_and_seed_hold(run):
    script = "date +%Y; head -c 8 /dev/urandom | od -An -tx1"
    confined, free = (run(script, Pins(IN_2030, 1), folders) for folders in ([], None))
    assert confined == free
    assert confined[0] == "2030"


@needs_landlock
def test_an_app_that_cannot_be_traced_is_confined_too(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    source = f"import time; print(time.strftime('%Y', time.gmtime())); open('{tmp_path}/x', 'w')"
    lines = run(python(source), Pins(IN_2030, 1))
    assert lines[0] == "2030"
    assert "PermissionError" in lines[-1]
    require("faketime")
    assert run(["date", "+%Y"], Pins(IN_2030, None)) == ["2030"]


@needs_landlock
def test_a_missing_folder_keeps_the_app_from_starting(run, own):
    with pytest.raises(TextmcpError, match=r"TX121 .* because .*gone cannot be opened"):
        run("touch started", writable=[own, own / "gone"])
    assert not (own / "started").exists()


@needs_landlock
@pytest.mark.parametrize("pins", ["None", "Pins(None, 1)"])
@pytest.mark.parametrize(
    ("calls", "cause"),
    [(LANDLOCK_CALLS, "its kernel has no Landlock"), ([RESTRICT_SELF], "Landlock failed")],
)
def test_without_landlock_the_app_does_not_start(own, pins, calls, cause):
    source = f"""
import os, pathlib
from textmcp.host.confinement import why_unconfinable
from textmcp.host.process import Pins, Process
print(why_unconfinable())
here = pathlib.Path.cwd()
Process(["touch", "started"], here, dict(os.environ), 80, 24, {pins}, writable=[here])
"""
    command = without_landlock(*python(source), calls=calls)
    result = subprocess.run(command, cwd=own, capture_output=True, text=True)
    assert f"TX121 This system cannot confine the app, because {cause}" in result.stderr
    assert result.stdout.startswith(cause if calls == LANDLOCK_CALLS else "None")
    assert not (own / "started").exists()


def test_other_systems_and_old_kernels_count_as_unable(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    assert "only Linux" in why_unconfinable()
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(confinement, "_call", lambda *_: 2)
    assert "before Linux 6.2" in why_unconfinable()
