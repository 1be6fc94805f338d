import re

import pytest

from tests.support import python, require, textmcp
from textmcp.analysis.crash import Crash, error_line, headline, stack_trace_in
from textmcp.core.frame import Frame
from textmcp.core.step import QUIET_CRASH, Status, Step
from textmcp.journal.reader import Journal

STACK = "\n    at main (app.js:1:1)" * 3
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\nKeyError: 7'
OMITTED = "\n\nBacktrace omitted. Run with RUST_BACKTRACE=1 environment variable to display it."


def cause_in(output, code="1"):
    return Crash.from_output(Status("exited", code), output, Frame(1, ())).cause or None


def crash_of(launch, tmp_path, command, **options):
    """Return the crash that Enter brings about, as the journal has it."""
    app = launch(command, cols=40, rows=5, journal=tmp_path / "a.db", **options)
    app.press("enter")
    app.wait_for(exit=True)
    app.close()
    with Journal(tmp_path / "a.db") as journal:
        (step,) = (step for step in journal.steps() if step.new_errors)
    return Crash.of(step)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "thread 'main' panicked at a.rs:2:5:\r\nno\r\nnote: run",
            "thread 'main' panicked at a.rs:2:5: no",
        ),
        ("q quitpanic: no route\n\ngoroutine 1 [running]:\nexit status 2", "panic: no route"),
        ("╰───╯\nKeyError: 'x'\n\nNOTE: 1 of 2 errors shown", "KeyError: 'x'"),
        (f"throw e;\n^\n\nGone: pears{STACK}\nnpm error code 1", "Gone: pears"),
        (f'error: pears{STACK}\nerror: script "start" exited with code 1', "error: pears"),
        ("a.rb:1:in `/': by 0 (ZeroDivisionError)\n  from a.rb", "a.rb:1:in `/': by 0"),
        ("a: a.c:3: main: Assertion `n' failed.\nSegmentation fault", "a: a.c:3"),
        ("terminate called after throwing 'x'\n  what():  pears", "terminate called"),
        ("free(): double free detected in tcache 2", "free(): double free"),
        ("run.sh: line 3: pears: unbound variable\nusage:", "run.sh: line 3: pears"),
        ("app: open a.txt: no such file or directory\nusage:", "app: open a.txt"),
        ("app: error: no pears\nusage:", "app: error: no pears"),
        ("Errors: 0\nno error here", None),
    ],
)
def test_the_cause_of_a_crash(text, cause):
    assert cause_in(text).startswith(cause) if cause else cause_in(text) is None
    assert error_line(error_line(text)) == error_line(text)  # A .steps file quotes only this line.


def test_a_header_quotes_the_first_line_unless_it_says_nothing():
    traceback = "Traceback (most recent call last):\n  File\nGone: pears"
    assert headline(f"could not save\n{traceback}") == "could not save"
    assert headline(traceback) == headline("exited 1: Gone: pears\n…") == "Gone: pears"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda: python("input(); raise KeyError('pears ' * 20)"), f"KeyError: '{'pears ' * 20}'"),
        (
            lambda: [require("node"), "-e", "process.stdin.on('data', () => pears)"],
            "ReferenceError: pears is not defined",
        ),
        (
            lambda: ["sh", "-c", r"printf '\033[?1049h'; read x; echo 'fatal: no'; seq 50; exit 1"],
            "fatal: no",
        ),
    ],
    ids=["python", "node", "alternate screen"],
)
def test_a_message_that_scrolled_off_is_in_the_header_and_the_log(launch, command, cause):
    app = launch(command(), cols=30, rows=3)
    replies = app.press("enter").text + app.wait_for(exit=True).text
    assert f"\nerror: {cause}\n" in replies
    assert f"error [process]: exited 1: {cause}\n" in app.logs().text


def test_an_earlier_complaint_is_not_taken_for_the_cause(launch):
    app = launch(["sh", "-c", "echo 'error: old'; read x; exit 3"])
    app.press("enter")
    app.wait_for(exit=True)
    assert "error [process]: exited 3\n" in app.logs().text


JAMMED = """
from textual.app import App
class Till(App):
    def key_x(self): raise ValueError("jammed")
Till().run()
"""


@pytest.mark.parametrize(
    ("expected", "code"),
    [
        ('= exited 0 (crashed)\n= error: "ValueError: jammed"', 0),
        ('= exited 0\n= error: "ValueError: jammed"', 1),
        ("= exited 0", 1),
    ],
)
def test_a_quiet_crash_fails_a_test_that_does_not_expect_it(tmp_path, expected, code):
    (tmp_path / "a.steps").write_text(f'press "x"\n{expected}\n')
    done = textmcp("replay", "--live", "--yes", "a.steps", "--", *python(JAMMED), cwd=tmp_path)
    assert done.returncode == code, done.stdout + done.stderr


@pytest.mark.parametrize("line", ["", "─" * 900, "panic " * 150, '  File "a.py", line 1, in f'])
def test_the_search_gets_through_a_flood_without_words(line):
    flood = f"{line}\n" * (250_000 // (len(line) + 1))
    assert cause_in(f"{flood}fatal: no disk\n{flood}") == "fatal: no disk"


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        (TRACEBACK, "KeyError: 7"),
        (f"Exception in thread Thread-1 (work):\n{TRACEBACK}", "KeyError: 7"),
        (TRACEBACK.partition("\n  ")[2], "KeyError: 7"),
        ("╭── Traceback (most recent call last) ──╮\n│ a.py:1 │\n╰──╯\nGone: 7", "Gone: 7"),
        (f"TypeError: no{STACK}", "TypeError: no"),
        (f"/a.js:1\nthrow e;\n^\n\nGone: pears{STACK}\n\nNode.js v22.1.0", "Gone: pears"),
        ("panic: no map\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:3 +0x1d", "panic: no map"),
        ("Caught panic:\n\nno map\n\nRestoring terminal...\n\ngoroutine 1 [running]:", "no map"),
        ("thread 'main' panicked at a.rs:2:5:\nno", "thread 'main' panicked at a.rs:2:5: no"),
        (
            f"The application panicked (crashed).\nMessage:  no pears\nLocation: a.rs:5{OMITTED}",
            "no pears",
        ),
        (
            f"Error:\n   0: cannot load\n   1: no such file\n\nLocation:\n   a.rs:5{OMITTED}",
            "Error: cannot load",
        ),
        ("thread 'a' (7) panicked at a.rs:2:5:\nno", "thread 'a' (7) panicked at a.rs:2:5: no"),
        (f"Error:\n   0: cannot load{OMITTED}", "Error: cannot load"),
        ("Error: no\n\nCaused by:\n    gone\n\nLocation:\n    a.rs:5:9", "Error: no"),
        ("Error: no\n\nStack backtrace:\n   0: app::main", "Error: no"),
    ],
)
def test_a_runtimes_report_is_kept_whole(report, cause):
    output = f"Error: bad name\nmenu\n{report}\n".replace("\n", "\r\n")
    crash = Crash.from_output(Status("exited", "101"), output, Frame(1, ()))
    assert (crash.cause, crash.report, crash.has_stack) == (cause, report, True)
    assert stack_trace_in(output) == cause
    assert Crash.from_errors(crash.status, [crash.entry, "a later error"]) == crash


@pytest.mark.parametrize(
    "text",
    ["Error: bad name", "Error: short\n  at least 3 letters", "panic: a film", "ValueError", ""],
)
def test_ordinary_text_holds_no_stack(text):
    assert stack_trace_in(text) is None


def test_a_traceback_that_a_raw_terminal_drew_as_stairs_is_found():
    stairs = "\n".join(" " * 9 * y + line for y, line in enumerate(TRACEBACK.split("\n")))
    assert stack_trace_in(stairs) == "KeyError: 7"


@pytest.mark.parametrize(
    ("status", "failed", "crashed"),
    [
        (Status("busy", "output"), False, False),
        (Status("exited", "0"), False, False),
        (Status("exited", "130"), True, False),
        (Status("killed", "SIGINT"), True, False),
        (Status("exited", "3"), True, True),
        (QUIET_CRASH, True, True),
    ],
)
def test_ctrl_c_is_a_failure_but_no_crash(status, failed, crashed):
    assert (status.failed, status.crashed) == (failed, crashed)
    assert bool(Crash.of(Step(1, "press", {}, 0, 0, status=status))) == crashed


def test_a_cause_is_never_guessed_from_the_rest_of_an_entry():
    errors = ("ValueError: handled", "exited 139\nError: bad name")
    crash = Crash.of(Step(1, "press", {}, 0, 0, status=Status("exited", "139"), new_errors=errors))
    assert (crash.summary, crash.has_stack) == ("exited 139 (SIGSEGV)", False)
    assert error_line(errors[1]) == "exited 139"


def calls_deep(depth):
    """Return a program whose chained traceback has a line for each of `depth` calls."""
    functions = "".join(f"def f{n}(): f{n + 1}()\n" for n in range(depth))
    return python(
        f"{functions}def f{depth}(): raise OSError('root')\n"
        "input()\ntry: f0()\nexcept OSError: raise KeyError(7)"
    )


def test_a_chained_traceback_is_journaled_from_its_first_line(launch, tmp_path):
    crash = crash_of(launch, tmp_path, calls_deep(60))
    assert (crash.summary, crash.has_stack) == ("exited 1: KeyError: 7", True)
    assert crash.report.startswith("Traceback") and "\nOSError: root\n" in crash.report
    assert len(re.findall(r", in f\d+", crash.report)) == 61


def test_a_traceback_past_the_limit_says_how_many_lines_are_left_out(launch, tmp_path):
    crash = crash_of(launch, tmp_path, calls_deep(400))
    left_out = int(re.search(r"… (\d+) lines left out …", crash.report)[1])
    assert left_out + len(re.findall(r", in f\d+", crash.report)) == 401
    assert crash.has_stack and "\nOSError: root\n" in crash.report


def test_a_group_of_exceptions_has_its_members(launch, tmp_path):
    crash = crash_of(launch, tmp_path, python("input(); raise ExceptionGroup('g', [KeyError(7)])"))
    assert crash.cause == "ExceptionGroup: g (1 sub-exception)" and "KeyError: 7" in crash.report


def test_an_exception_that_the_app_survived_is_not_the_cause(launch, tmp_path):
    program = "import traceback\ninput()\ntry: 1/0\nexcept Exception: traceback.print_exc()\n"
    crash = crash_of(launch, tmp_path, python(program + "print('bye'); exit(3)"))
    assert crash == Crash(Status("exited", "3"), "", "bye")


def test_a_quiet_crash_has_the_bridges_traceback(launch, tmp_path):
    crash = crash_of(launch, tmp_path, python(JAMMED.replace("key_x", "key_enter")))
    assert (crash.status, crash.cause, crash.has_stack) == (QUIET_CRASH, "ValueError: jammed", True)


def test_a_secret_that_a_drawn_traceback_wraps_stays_out_of_the_report(launch, tmp_path):
    secret = "Zq77xk" + "".join(f"w{number}v" for number in range(20))
    program = "import os, rich.traceback\nrich.traceback.install(show_locals=True)\n"
    program += "def pay(key): raise KeyError(key)\ninput()\npay(os.environ['API_TOKEN'])"
    crash = crash_of(launch, tmp_path, python(program), env={"API_TOKEN": secret})
    assert crash.has_stack and "KeyError" in crash.cause and "locals" in crash.report
    assert not re.search(r"Zq77xk|w\d+vw\d+v", crash.report)
