import pytest

from tests.support import python, require, textmcp
from textmcp.render.crash import cause_in, error_line, headline

STACK = "\n    at main (app.js:1:1)" * 3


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
    assert error_line(error_line(text)) == error_line(text)  # as a .steps file quotes it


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
        ('= exited 0\n= error: "ValueError: jammed"', 0),  # as the first release recorded it
        ("= exited 0", 1),
    ],
)
def test_a_quiet_crash_fails_a_test_that_does_not_expect_it(tmp_path, expected, code):
    (tmp_path / "a.steps").write_text(f'press "x"\n{expected}\n')
    done = textmcp("replay", "--live", "--yes", "a.steps", "--", *python(JAMMED), cwd=tmp_path)
    assert done.returncode == code, done.stdout + done.stderr


@pytest.mark.parametrize("line", ["", "─" * 900])
def test_the_search_gets_through_a_flood_without_words(line):
    flood = f"{line}\n" * (250_000 // (len(line) + 1))
    assert cause_in(f"{flood}fatal: no disk\n{flood}") == "fatal: no disk"
