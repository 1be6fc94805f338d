"""ctrl+z, `fg`, `bg` and `kill` work in a real shell, under each command that runs an app."""

import os
import shlex
import signal
import subprocess
import termios

import psutil
import pytest

from tests.support import TEXTMCP, bash, eventually, is_alive, python, require
from tests.suspending import NAMES, program

MODES = "#{alternate_on}#{mouse_any_flag}#{keypad_cursor_flag}#{keypad_flag} #{cursor_flag}"
TIDY = "0000 1"
RECORD, RUN = "record -o made.db", "run"
SEEDED = ("record -o made.db --seed 1", "run --seed 1 --clock now --clock-runs")
both_ways = pytest.mark.parametrize("way", [RECORD, RUN], ids=["record", "run"])


class Shell:
    """Drives an interactive bash in the pane, with a throw-away home."""

    def __init__(self, pane):
        self.pane, self._questions = pane, 0
        command = ["env", f"HOME={pane.folder}", *bash()]
        pane.tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", pane.folder, *command)
        self.process = psutil.Process(int(pane.show("#{pane_pid}")))
        self.settings = self.ask("stty -g | cksum")

    def enter(self, line):
        self.pane.send(f"{line}\r")

    def start(self, way, app, template="{}"):
        """Start textmcp, and wait for the app. The command is in a file, to keep off the screen."""
        line = template.format(f"{TEXTMCP} {way} -- {shlex.join(app.command)}")
        (self.pane.folder / "start").write_text(f"alias go={shlex.quote(line)}")
        self.enter(". ./start")
        self.enter("go")
        self.pane.see(app.greeting)
        if way.startswith("record"):
            eventually(lambda: self.pane.steps)  # The app has finished drawing its first frame.

    def ask(self, command):
        """Wait for the shell to have the terminal, and return the line that `command` prints."""
        self.await_prompt()
        self._questions += 1
        self.enter(f'last=$?; echo "answer$(({self._questions})) $({command})."')
        mark = f"answer{self._questions} "
        self.pane.see(mark)
        return self.pane.screen.partition(mark)[2].partition(".\n")[0]

    def await_prompt(self):
        try:
            eventually(lambda: self.has_terminal and self.pane.screen.rstrip().endswith("$"))
        except AssertionError:
            pytest.fail(f"no prompt came on:\n{self.pane.screen}")

    @property
    def has_terminal(self):
        return self.pane.show("#{pane_current_command}") == "bash"

    @property
    def textmcp(self):
        return next(each for each in self.process.children(True) if each.name() == "textmcp")

    def suspend(self):
        self.pane.send("\x1a")
        assert "Stopped" in self.ask("jobs | cut -c1-20")

    def resume(self):
        self.enter("clear; fg >/dev/null")
        eventually(lambda: not self.has_terminal)

    def assert_restored(self, status=0):
        assert self.ask("echo $last") == str(status)
        assert self.ask("stty -g | cksum") == self.settings
        assert self.pane.show(MODES) == TIDY


@pytest.fixture
def shell(pane):
    shell = Shell(pane)
    yield shell
    for process in shell.process.children(recursive=True):  # A failure may leave them stopped.
        process.kill()


def use_and_quit(pane, app):
    pane.send(app.keys)
    pane.see(app.answer)
    pane.send(app.last_key)


def is_raw(pane):
    terminal = os.open(pane.show("#{pane_tty}"), os.O_RDONLY | os.O_NOCTTY)
    with os.fdopen(terminal):
        return not termios.tcgetattr(terminal)[3] & termios.ICANON


def await_return(pane, way, name, app):
    """Wait until a resumed app is ready for keys. Under `run`, only the app itself can redraw."""
    if way.startswith("record") or name.endswith(("fzf", "vim", "less")):
        pane.see(app.greeting)
    if name != "cat":
        eventually(lambda: is_raw(pane))


@pytest.mark.parametrize(
    ("way", "name"),
    [(way, name) for way in (RECORD, RUN) for name in NAMES]
    + [(way, name) for way in SEEDED for name in ("less", "launched less", "launched textual")],
)
def test_ctrl_z_suspends_to_the_shell_and_fg_resumes(shell, pane, way, name):
    app = program(name, pane.folder)
    shell.start(way, app)
    modes = pane.show(MODES)
    shell.suspend()
    assert shell.ask("stty -g | cksum") == shell.settings
    assert pane.show(MODES) == TIDY or (way, name) == (RUN, "unaware")
    shell.resume()
    await_return(pane, way, name, app)
    eventually(lambda: pane.show(MODES)[:2] == modes[:2])
    use_and_quit(pane, app)
    shell.assert_restored()
    if way.startswith("record"):
        assert ("press", {"keys": "ctrl+z"}) in pane.calls
        pane.replays()


@both_ways
@pytest.mark.parametrize("name", ["textual", "vim"])
def test_bg_and_a_resize_before_fg(shell, pane, way, name):
    app = program(name, pane.folder)
    shell.start(way, app)
    shell.suspend()
    pane.tmux("resize-window", "-x", 60, "-y", 14)
    shell.enter("bg")
    assert shell.ask("echo still mine") == "still mine"
    shell.resume()
    await_return(pane, way, name, app)
    if way == RECORD:
        eventually(lambda: ("resize", {"cols": 60, "rows": 14}) in pane.calls)
    use_and_quit(pane, app)
    shell.assert_restored()


@both_ways
def test_an_app_finishes_in_the_background(shell, pane, way):
    os.mkfifo(pane.folder / "gate")
    command = ["sh", "-c", "echo cat is up; exec cat gate"]
    shell.start(way, program("cat", pane.folder)._replace(command=command))
    textmcp = shell.textmcp
    shell.suspend()
    shell.enter("bg; : >gate")
    eventually(lambda: not is_alive(textmcp))
    shell.enter("")
    assert shell.ask("stty -g | cksum") == shell.settings


@both_ways
@pytest.mark.parametrize("name", ["fzf", "vim"])
def test_kill_ends_a_suspended_job(shell, pane, way, name):
    shell.start(way, program(name, pane.folder))
    shell.suspend()
    family = shell.process.children(recursive=True)
    shell.enter("kill %1")
    eventually(lambda: not any(map(is_alive, family)))
    shell.enter("clear")  # Under `run`, fzf may move the cursor as it ends.
    assert shell.ask("stty -g | cksum") == shell.settings
    assert pane.show(MODES) == TIDY
    assert way == RUN or pane.steps[-1].tool == "end"


@both_ways
def test_a_script_that_started_textmcp_is_suspended_with_it(shell, pane, way):
    app = program("fzf", pane.folder)
    shell.start(way, app, """sh -c '"$@"; exit' sh {}""")
    shell.suspend()
    shell.resume()
    await_return(pane, way, "fzf", app)
    use_and_quit(pane, app)
    shell.assert_restored()


@pytest.mark.parametrize("way", [RECORD, RUN, SEEDED[1]])
@pytest.mark.parametrize("signal_name", ["SIGTSTP", "SIGSTOP"])
def test_without_job_control_the_app_is_resumed(pane, way, signal_name):
    source = f"""
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
input("up")
os.kill(os.getpid(), signal.{signal_name})
signal.sigwait([signal.SIGCONT])
input("resumed")
"""
    pane.run(*way.split(), "--", *python(source))
    pane.see("up")
    pane.keys("Enter")
    pane.see("resumed")
    pane.keys("Enter")
    pane.ends_with(0)
    pane.keys("mine", "Enter")
    pane.see("mine\nmine")


def test_a_recorded_shell_keeps_its_own_jobs(shell, pane):
    shell.start(RECORD, program("cat", pane.folder)._replace(command=bash(), greeting="$"))
    shell.enter("sh -c 'echo $((6 * 7)); exec cat'")
    pane.see("42")
    pane.send("\x1a")
    pane.see("Stopped")
    shell.enter("exec sh -c 'exit 5'")
    shell.assert_restored(5)


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_record_comes_back_after_a_stop_from_outside(shell, pane, number):
    app = program("unaware", pane.folder)
    shell.start(RECORD, app)
    shell.textmcp.send_signal(number)
    assert "Stopped" in shell.ask("jobs | cut -c1-20")
    assert number == signal.SIGSTOP or pane.show(MODES) == TIDY
    shell.resume()
    await_return(pane, RECORD, "unaware", app)
    use_and_quit(pane, app)
    shell.assert_restored()


def test_reproduce_suspends_too(shell, pane, launch):
    app = program("fzf", pane.folder)
    launch(app.command, journal="bug.db", cols=80, rows=24).close()
    shell.start("reproduce --yes bug.db", app)
    eventually(lambda: pane.show(MODES) != TIDY)
    shell.suspend()
    shell.resume()
    await_return(pane, RECORD, "fzf", app)
    use_and_quit(pane, app)
    shell.assert_restored()


@pytest.mark.parametrize(
    ("victim", "number"), [("app", signal.SIGKILL), ("textmcp", signal.SIGTERM)]
)
def test_run_tidies_up_after_an_app_that_could_not(shell, pane, victim, number):
    shell.start(RUN, program("unaware", pane.folder))
    [app] = shell.textmcp.children()
    (app if victim == "app" else shell.textmcp).send_signal(number)
    shell.assert_restored(128 + number)
    assert not is_alive(app)


def test_run_does_not_put_back_the_settings_of_a_pager(shell, pane):
    """The pager has made the terminal raw before `run` starts, and its end kills the app."""
    os.mkfifo(pane.folder / "gate")
    app = program("cat", pane.folder)._replace(command=["yes", "cat is up"])
    template = f"(echo early; cat gate; {{}}) | LESS= {require('less')}"
    shell.start(RUN, app._replace(greeting="early"), template)
    (pane.folder / "gate").write_text("")
    pane.see(app.greeting)
    pane.send("q")
    shell.assert_restored()


def test_the_terminal_is_restored_after_record_is_killed(pane):
    pane.record(*program("unaware", pane.folder).command)
    pane.see("unaware is up")
    app = pane.app
    os.kill(pane.pid, signal.SIGKILL)
    eventually(lambda: pane.show(MODES) == TIDY and not is_raw(pane))
    eventually(lambda: not is_alive(app))


def test_record_leaves_a_harness_in_its_process_group_alone(tmp_path):
    """A terminal that does not control `record` has no shell to suspend to, so the app goes on."""
    app = ["sh", "-c", "echo up; read line; kill -STOP $$; touch resumed"]
    harness = """
import os, signal, subprocess, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
master, terminal = os.openpty()
recorder, shown = subprocess.Popen(sys.argv[1:], stdin=terminal, stdout=terminal), b""
while b"up" not in shown:
    shown += os.read(master, 1)
os.write(master, bytes([13]))
assert recorder.wait() == 0
assert not signal.sigpending()
"""
    command = [*python(harness), TEXTMCP, *RECORD.split(), "--", *app]
    subprocess.run(command, cwd=tmp_path, start_new_session=True, check=True, timeout=60)
    assert (tmp_path / "resumed").exists()


def test_play_suspends_too(shell, pane, launch):
    launch(program("cat", pane.folder).command, journal="film.db").close()
    shell.enter(f"{TEXTMCP} play --step 0 film.db")
    pane.see("paused")
    shell.suspend()
    assert pane.show(MODES) == TIDY
    shell.resume()
    pane.see("paused")
    pane.send("q")
    shell.assert_restored()
