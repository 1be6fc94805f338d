"""A password that is typed before its prompt is redacted, and other early typing is not."""

import os
import select
import shlex
import sys
import termios
from unittest.mock import Mock

import pytest

from tests.record.conftest import pane  # noqa: F401 (a fixture)
from tests.redaction.checks import SECRET, assert_clean, everything_in, names_in
from tests.support import bash, eventually, require
from textmcp import Journal
from textmcp.host.input_watch import InputWatch
from textmcp.host.process import Process
from textmcp.session.type_ahead import TypeAhead
from textmcp.testing.loading import load_test
from textmcp.testing.runner import run_test

# Each app reads nothing until the test opens this gate.
GATE = "cat gate"
PYTHON = shlex.quote(sys.executable)
GETPASS = f"{PYTHON} -c 'import getpass; print(\"length\", len(getpass.getpass()))'"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what a read did")


@pytest.fixture
def gate(tmp_path):
    """Return a function that lets the app read on. A replay finds the gate open."""
    os.mkfifo(fifo := tmp_path / "gate")

    def release(text=""):
        with fifo.open("w") as file:
            fifo.unlink()
            fifo.write_text(text)
            file.write(text)

    return release


@pytest.fixture
def busy(launch, path, gate):
    """Return a function that starts a shell script, which waits at the gate before it runs."""

    def start(script):
        return launch([require("bash"), "-c", f"echo wait; {GATE}; {script}"], journal=path)

    return start


def has_echo_off(name_file):
    """Tell whether the terminal that `tty` has named in this file has its echo off."""
    if not (name_file.exists() and name_file.read_text().endswith("\n")):
        return False
    terminal = os.open(name_file.read_text().strip(), os.O_RDONLY | os.O_NOCTTY)
    with os.fdopen(terminal):
        return not termios.tcgetattr(terminal)[3] & termios.ECHO


def assert_no_stars(path):
    with Journal(path) as journal:
        assert "✱" not in str([step.to_dict() for step in journal.steps()])
        assert "✱" not in "".join(event.text for event in journal.events())


READERS = {
    "read -s": "read -s -p 'Password: ' p",
    "an unusual prompt": "read -s -p 'Say friend? ' p",
    "no prompt": "read -s p",
    "stty": "stty -echo; read p; stty echo",
    "read -s -n": "read -s -n 30 -p 'Key? ' p",
    "it is shown later": "read -s -p 'Password: ' p; echo; echo \"you typed: $p\"",
    "asterisks": 'while read -s -n 1 c && [ "$c" ]; do p=$p$c; printf "*"; done',
}


@on_linux
@pytest.mark.parametrize("then", ["cat", "exit"])
@pytest.mark.parametrize("reader", READERS)
def test_a_line_that_a_prompt_reads_at_once(busy, gate, path, reader, then):
    session = busy(f"{READERS[reader]}; echo length ${{#p}}; {then}")
    assert SECRET in session.type(SECRET, submit=True, settle_ms=0).text + session.read_frame().text
    gate()
    session.wait_for("length 12")
    assert_clean(path)
    assert names_in(path) == ["PASSWORD"]


@on_linux
def test_it_is_removed_without_a_further_call(busy, gate, path):
    busy("read -s p; cat").paste(f"{SECRET}\n", settle_ms=0)
    gate()
    files = [path, path.with_name(f"{path.name}-wal")]
    eventually(lambda: not any(SECRET.encode() in file.read_bytes() for file in files))
    assert names_in(path) == ["PASSWORD"]
    assert_clean(path)


def test_a_prompt_that_discards_it_and_is_answered_again(busy, gate, path):
    session = busy(f"{GETPASS}; cat")
    session.type("wr0ng-try\n", settle_ms=0)
    gate()
    session.wait_for("Password:")
    assert_clean(path, "wr0ng-try")
    assert "length 12" in session.type(f"{SECRET}\n").text
    assert_clean(path)
    assert names_in(path) == ["PASSWORD", "PASSWORD"]


@pytest.mark.parametrize(
    ("reader", "rest", "names"),
    [
        ("read -s -p 'Go on: ' p; echo length ${#p}", SECRET[5:], ["PASSWORD", "PASSWORD+5"]),
        ("read -s -n 30 -p 'Go on: ' p; echo length ${#p}", SECRET[5:], ["PASSWORD", "PASSWORD+5"]),
        (f"{GETPASS}", SECRET, ["PASSWORD", "PASSWORD"]),
    ],
    ids=["kept", "read key by key", "discarded"],
)
def test_a_prompt_that_comes_in_the_middle(busy, gate, path, reader, rest, names):
    session = busy(f"{reader}; cat")
    session.type(SECRET[:5], settle_ms=0)
    gate()
    session.wait_for(":")
    assert "length 12" in session.type(rest, submit=True).text
    assert_clean(path)
    assert names_in(path) == names


@on_linux
@pytest.mark.parametrize("rest", ["\n", "x\n"])
@pytest.mark.parametrize("moment", ["look", "write"])
def test_a_prompt_that_comes_just_as_a_key_is_sent(busy, gate, path, monkeypatch, moment, rest):
    """The prompt opens just after the look for early input, or just before the key is written."""
    session = busy("tty > terminal; read -s p; echo length ${#p}; cat")
    session.type(SECRET, settle_ms=0)
    session.wait_for(SECRET)
    conclude, write = TypeAhead.conclude, Process.write

    def open_prompt():
        monkeypatch.setattr(TypeAhead, "conclude", conclude)
        monkeypatch.setattr(Process, "write", write)
        gate()
        eventually(lambda: has_echo_off(path.with_name("terminal")))

    def look_and_open(self):
        conclude(self)
        open_prompt()

    def open_and_write(self, data):
        open_prompt()
        return write(self, data)

    if moment == "look":
        monkeypatch.setattr(TypeAhead, "conclude", look_and_open)
    else:
        monkeypatch.setattr(Process, "write", open_and_write)
    session.type(rest)
    session.wait_for("length 1")
    assert_clean(path)


@on_linux
@pytest.mark.parametrize("first_act", ["read", "modes"])
def test_a_line_that_is_read_just_as_a_later_key_is_sent(first_act):
    """A read during our write is noticed, or a shell's command would pass for its password."""
    master, slave = os.openpty()
    watch = InputWatch(master, slave)
    try:
        os.write(master, b"sudo true\n")
        watch.start()
        with watch.writing(b"x"):
            os.write(master, b"x")
            if first_act == "modes":
                termios.tcsetattr(slave, termios.TCSANOW, termios.tcgetattr(slave))
            assert os.read(slave, 100) == b"sudo true\n"
        assert watch.take()[0][:1] == [first_act]
    finally:
        watch.close()
        os.close(master)
        os.close(slave)


def test_an_echo_between_the_output_of_the_app(launch, path, tmp_path):
    script = "for i in 1 2 3 4; do cat gate$i; done; read -s -p 'PIN: ' p; echo in; cat"
    for number in "1234":
        os.mkfifo(tmp_path / f"gate{number}")
    session = launch([require("bash"), "-c", f"echo wait; {script}"], journal=path)
    for number, keys in zip("1234", ["qz", "x", "kv", "j\n"], strict=True):
        session.type(keys, settle_ms=0)
        session.wait_for(keys.strip())
        (tmp_path / f"gate{number}").write_text(f"[{number}]")
        session.wait_for(f"[{number}]")
    session.wait_for("PIN: in")
    with Journal(path) as journal:
        assert journal.step(-1).frame.text == "wait\n✱✱[1]✱[2]✱✱[3]✱\n[4]PIN: in"
    assert_clean(path, "qzxkvj")


@on_linux
@pytest.mark.parametrize("send", ["type", "paste"])
def test_a_whole_login(busy, gate, path, send):
    fields = "read -p 'Host: ' h; read -p 'User: ' u; read -s -p 'Password: ' p; read -p 'Note: ' n"
    session = busy(f"{fields}; echo in; cat")
    getattr(session, send)(f"db.example\nrobert\n{SECRET}\nmonday\n", settle_ms=0)
    session.wait_for("monday")
    gate()
    session.wait_for("Note: in")
    assert_clean(path)
    with Journal(path) as journal:
        assert journal.step(1).arguments["text"] == f"db.example\nrobert\n{'✱' * 12}\nmonday\n"
    assert names_in(path) == ["PASSWORD"]


@on_linux
def test_a_login_whose_first_question_is_on_the_screen(busy, gate, path):
    fields = "read -s -p 'Password: ' p; read -s -p 'Again: ' q; read -p 'Note: ' n"
    session = busy(f"printf 'User: '; cat other; read u; {fields}; echo in; cat")
    os.mkfifo(other := path.with_name("other"))
    gate()
    session.wait_for("User:")
    session.type(f"robert\n{SECRET}\nmi5typed\nmonday\n", settle_ms=0)
    session.wait_for("monday")
    other.write_text("")
    session.wait_for("Note: in")
    with Journal(path) as journal:
        assert journal.step(2).arguments["text"] == f"robert\n{'✱' * 12}\n{'✱' * 8}\nmonday\n"


@on_linux
def test_among_the_commands_of_a_shell(launch, path, gate):
    session = launch(bash(), journal=path)
    session.type(f"{GATE}\nread -s -p 'Password: ' p\n{SECRET}\n", settle_ms=0)
    gate()
    session.wait_for("Password: $")
    session.type("echo length ${#p}\n")
    session.wait_for("length 12")
    assert_clean(path)
    assert names_in(path) == ["PASSWORD"]


def test_while_the_terminal_is_still_raw(launch, path, gate):
    script = f"stty -icanon -echo; echo wait; {GATE}; stty sane; read -s -p 'Password: ' p; echo in"
    session = launch([require("bash"), "-c", f"{script}; cat"], journal=path)
    session.type(SECRET, submit=True, settle_ms=0)
    gate()
    session.wait_for("Password: in")
    assert_clean(path)


@on_linux
def test_a_dialog(busy, gate, path):
    session = busy(f"{require('dialog')} --passwordbox 'Your password' 8 40; cat")
    session.type(SECRET, settle_ms=0)
    gate()
    session.wait_for("Your password")
    session.press("enter")
    assert_clean(path)


def test_it_replays_with_another_value(launch, path, monkeypatch):
    script = "read -p 'Ready? '; sleep 1; read -s -p 'Password: ' p; echo in; cat"
    session = launch([require("bash"), "-c", script], journal=path)
    session.type(f"\n{SECRET}\n", settle_ms=0)
    session.wait_for("Password: in")
    session.close()
    assert_clean(path)
    monkeypatch.setenv("TEXTMCP_SECRET_PASSWORD", "another-and-longer-1")
    assert run_test(load_test(path)).same


@on_linux
def test_under_record(pane, gate, monkeypatch):  # noqa: F811
    script = f"read -p 'Ready? '; {GATE}; read -s p; echo length ${{#p}}; read"
    pane.record(require("bash"), "-c", script)
    pane.see("Ready?")
    pane.keys("Enter", SECRET, "Enter")
    pane.see(f"{SECRET}\n")
    gate()
    pane.see("length 12")
    pane.keys("Enter")
    pane.ends_with(0)
    assert_clean(pane.journal)
    assert names_in(pane.journal)[0] == "PASSWORD"


@pytest.mark.parametrize(("prompt", "names"), [("-s -p Password:", ["PASSWORD"]), ("-p Name:", [])])
def test_where_the_system_does_not_tell(busy, gate, path, monkeypatch, prompt, names):
    """Without epoll, as on macOS, only the prompt's own words give a password away."""
    monkeypatch.setattr(select, "epoll", Mock(side_effect=OSError), raising=False)
    session = busy(f"read {prompt} p; echo ' in'; cat")
    session.type(SECRET, submit=True, settle_ms=0)
    gate()
    session.wait_for(": in")
    assert names_in(path) == names
    assert (SECRET in everything_in(path)) == (not names)


ORDINARY = {
    "read": ("read -p 'Name: ' n; echo over; cat", "Robert Smith\n"),
    "a name, then a prompt": ("read -p 'User: ' u; read -s -p 'over, password: ' p", "robert\n"),
    "after stty": ("stty -ixon; read -p 'Name: ' n; echo over; cat", "Robert Smith\n"),
    "a line editor": ("read -e -p 'Name: ' n; echo over; cat", "Robert Smith\n"),
    "cat": ("head -n 2 > /dev/null; stty sane; echo over; cat", "some words\n\n"),
    "python": (f"{PYTHON} -q", "print('ov' + 'er')\n"),
    "vim": ("vim --clean -n -i NONE", "ggdGiov\x7fver"),
    "less": ("echo over | less", "jjkgG"),
    "nobody reads it": ("echo over", "make test\n"),
}


@pytest.mark.parametrize("program", ORDINARY)
def test_ordinary_typing_is_kept(busy, gate, path, program):
    if program in ("vim", "less"):
        require(program)
    script, text = ORDINARY[program]
    session = busy(script)
    session.press([{"\x7f": "backspace"}.get(key, key) for key in text], settle_ms=0)
    gate()
    session.wait_for("over")
    session.close()
    assert_no_stars(path)


@pytest.mark.parametrize("shell", [bash, lambda: [require("zsh"), "-f"]], ids=["bash", "zsh"])
def test_commands_for_a_shell_are_kept(launch, path, gate, shell):
    session = launch(shell(), journal=path, cols=40)
    commands = ["cd /usr", "echo 'Password: none'", f"true {'long ' * 12}", "echo ov''er"]
    session.type("\n".join([GATE, *commands, "ls -l"]), settle_ms=0)
    gate()
    session.wait_for("over")
    session.close()
    assert_no_stars(path)


@on_linux
def test_an_answer_to_a_command_of_a_shell_is_kept(launch, path, gate):
    session = launch(bash(), journal=path)
    session.type(f"{GATE}; read -p 'Name: ' n; echo ov''er\nRobert Smith\n", settle_ms=0)
    gate()
    session.wait_for("over")
    session.close()
    assert_no_stars(path)


@on_linux
def test_answers_are_kept_although_the_shell_then_sets_the_modes(launch, path, gate):
    session = launch(bash(), journal=path)
    session.type(f"echo wa''it; {GATE}; read -p 'Name: ' n; read -p 'City: ' c\n", settle_ms=0)
    session.wait_for("wait")
    session.type("Robert Smith\nSpringfield\n", settle_ms=0)
    session.wait_for("Springfield")
    gate()
    session.wait_for("City: $")
    session.close()
    assert_no_stars(path)
