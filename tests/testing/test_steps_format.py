"""These tests read and write `.steps` files, and run no app."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import REPOSITORY
from textmcp import Terminal, TextmcpError
from textmcp.compare.masks import Masks
from textmcp.core.step import Place, Status, Step
from textmcp.testing.step_checker import baseline_after, check_step
from textmcp.testing.steps.call_checks import steps_of
from textmcp.testing.steps.launch_line import read_settings
from textmcp.testing.steps.parser import parse_steps, read_steps
from textmcp.testing.steps.syntax import write_call
from textmcp.testing.steps.writer import expectation_lines

EXAMPLE = re.search(r"```\n(.*?)```", (REPOSITORY / "docs/steps.md").read_text(), re.DOTALL)[1]
ORCHARD = "Orchard\r\n\r\n  \x1b[7mApple\x1b[m\r\n  Damson"
QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def load(text):
    file = parse_steps(text, Path("a.steps"))
    read_settings(file)
    return steps_of(file)


def step(output, **fields):
    terminal = Terminal(20, 5)
    terminal.feed(output.encode())
    return Step(1, "press", {}, 0, 0, **{"frame": terminal.frame(), "status": Status()} | fields)


def judged(lines, before, after):
    return check_step(load(f'press "x"\n{lines}')[1], after, Masks(), previous=before)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"\ufeff{text}",
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace("\n", "\n  "),
        str.rstrip,
    ],
)
def test_how_an_editor_saves_it_changes_nothing(tmp_path, saved):
    (path := tmp_path / "a.steps").write_bytes(saved(EXAMPLE).encode())
    assert read_steps(path).steps == parse_steps(EXAMPLE, path).steps


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('press "a"\n<<<<<<< HEAD\n| a\n=======\n1| b\n>>>>>>> b', "2: this is a merge marker"),
        ('press "a"\n||||||| base', "2: this is a merge marker"),
        ('\nprss "a"', "2: unknown tool 'prss'. Did you mean 'press'?"),
        ('save "a"', "1: unknown tool 'save'"),
        ("press down", "1: cannot read the value 'down'"),
        ('press "a" "b"', '1: "b" needs a name'),
        ('press "a" keys="b"', "1: keys is given twice"),
        ('type "a" sumbit=true', "1: type: unknown argument 'sumbit'"),
        ("resize 5 rows=5", "1: resize: cols: should be greater"),
        ("# size\nlaunch colls=3", "2: launch: unknown key 'colls'"),
        ('launch masks=["("]', "1: launch: masks.0: Bad regex"),
        ("launch mask_regions=[1]", "1: launch: mask_regions"),
        ("launch Secrets=5", "1: launch: secrets"),
        ('press "a"\n= pause: long', "2: a time is like = pause: 1.5 s"),
        ('press "a"\nlaunch', "2: launch comes first"),
        ('press "a"\n| a\n1| b', "3: a call has the whole screen"),
        ('press "a"\n= unchanged\n1| b', "3: a call has the whole screen"),
        ('press "a"\n1| a\n1| b', "3: row 1 is given twice"),
        ('press "a"\n| a\tb', "2: a screen holds no tab"),
        ('press "a"\n~ blod: 1:2', "2: 'blod' is no style"),
        ('press "a"\n~ bold: 3-1:2', "2: 3-1:2 runs backwards"),
        ('press "a"\n~ bold: 1:2\n~ now plain: 1:3', "3: a call has all styles"),
        ('press "a"\n= curser: 1,2', "2: unknown fact 'curser'. Did you mean 'cursor'?"),
        ('press "a"\n= cursor: left', "2: 'left' should be like 4,2"),
        ('press "a"\n= idle\n= state: busy', "3: state is given twice"),
        ('press "a"\n! TX999', "2: a call fails with one code"),
        ('press "a"\npress "entr"', "2: Unknown key 'entr'. Did you mean 'enter'?"),
        ('press "entr"\n! TX104', "1: Unknown key 'entr'"),
        ('press ""', "1: keys is empty"),
        ('type "\\u001b"', "1: The text holds U+001B"),
        ("click x=1", "1: Give either text, or both x and y"),
        ('wait_for regex="("', "1: Bad regex"),
        ('wait_for gone="(" regex=true', "1: Bad regex"),
        ('find "(" regex=true', "1: Bad regex"),
        ("# nothing\n", "1: there is no call"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, words):
    with pytest.raises(TextmcpError, match=re.escape(f"TX115 a.steps:{words}")):
        load(text)


@pytest.mark.parametrize(
    "text",
    ['press "entr"\n! TX007', 'wait_for regex="("\n! TX109', 'wait_for "("', 'press "✱✱✱ enter"'],
)
def test_an_expected_failure_a_plain_text_and_a_secret_are_no_mistakes(text):
    assert load(text)[1].call.tool == text.split()[0]


@pytest.mark.parametrize(
    ("lines", "subjects"),
    [
        ("", ""),
        ("| Orchard\n|\n|   Apple\n|   Damson\n| 1.80", ""),
        ("| Orchard\n|\n|   Apple\n|   Damson", "text"),
        ("4| 1.80", ""),
        ("4| 1.90", "text"),
        ("0| Orchard", "text"),
        ("= unchanged", "text"),
        ("4| 1.80 and more than fits on it", "text"),
        ("4| 1.80\n9| below the screen", "text"),
        ("~ inverse: 3:2-7", ""),
        ("~ inverse: 2:2-6", "style"),
        ("~ none", "style"),
        ("~ unchanged", "style"),
        ("~ now inverse: 3:2-7", "style"),
        ("~ now inverse: 3:2-7\n~ now plain: 2:2-6", ""),
        ('= highlight: [2,3 6×1] "Damson"', ""),
        ('= highlight: "Damson"', ""),
        ('= highlight: [2,2 6x1] "Damson"', "highlight"),
        ("= highlight: none", "highlight"),
        ('= route: /7  (route /[id])  title: "A  b"', ""),
        ("= size: 20×5  idle  cursor: 4,4", ""),
        ("= focus: list", ""),
        ("= focus: Input", "focus"),
        ("= title: none\n= route: /8", "route title"),
        ("= exited 0\n= cursor: hidden", "cursor state"),
        ("= nothing else", "cursor route title"),
    ],
)
def test_what_a_line_expects(lines, subjects):
    moved = "Orchard\r\n\r\n  Apple\r\n  \x1b[7mDamson\x1b[m\r\n1.80"
    after = step(moved, place=Place("/7", "/[id]", "A  b", "list ListView [0,2 20×2]"))
    assert sorted(judged(lines, step(ORCHARD), after).subjects) == subjects.split()


def test_the_line_at_fault_is_the_row_that_differs():
    pair = judged("# a remark\n| Orchard\n|\n|   Apples\n|   Damson", None, step(ORCHARD))
    assert (pair.call_line, pair.line) == (1, 5)


SYNTAX = ["| a", "|^ b", "5| c", "~ bold: 1:1", "= unchanged", "! TX007", "# d", 'press "q"']
MARKERS = ["<<<<<<< HEAD", "=======", "|||||||", "^", '"', "\\"]
ODD = ["世界", "é", "👍🏽", "\xa0", "\u2028", "\ufeff", "  "]
CONTROL = ["\r\n", "\r\n\r\n", "\x1b[H", "\x1b[2J", "\x1b[3;4H", "\x1b[K", "\x1b[L", "\x1b[?25l"]
STYLES = ["\x1b[m", "\x1b[7m", "\x1b[1;31m", "\x1b[48;2;1;2;3m", "\x1b[8m"]
TITLES = ['\x1b]2;a  "b": none\x07', "\x1b]2;none\x07"]
OUTPUT = st.lists(st.sampled_from(SYNTAX + MARKERS + ODD + CONTROL + STYLES + TITLES), max_size=12)


@QUICK
@given(st.lists(OUTPUT.map("".join), min_size=1, max_size=4))
def test_what_is_written_expects_just_that_frame(outputs):
    """Check against a blank screen too, so that all that is expected must come from the lines."""
    steps = [step("".join(outputs[: count + 1])) for count in range(len(outputs))]
    pairs = zip(steps, [None, *steps], strict=False)
    text = "\n".join(line for pair in pairs for line in ['press "x"', *expectation_lines(*pair)])
    previous = None
    for loaded, written in zip(load(text)[1:], steps, strict=False):
        old = written.frame.visible()
        new = check_step(loaded, step(""), Masks(), previous=previous).expected.frame
        assert [(row.text.rstrip(), row.runs) for row in new.grid] == [
            (row.text.rstrip(), row.runs) for row in old.grid
        ]
        assert (new.title, new.cursor_visible) == (old.title, old.cursor_visible)
        assert new.cursor == old.cursor or not old.cursor_visible
        pair = check_step(loaded, written, Masks(), previous=previous)
        assert not pair.messages
        previous = baseline_after(loaded, pair, previous)


TEXT = st.text('a "#=\\\n\x7f\x85\u2028\ufeff世', max_size=4)
JSON = st.recursive(
    st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@QUICK
@given(st.dictionaries(st.sampled_from(["keys", "text", "settleMs"]), JSON))
def test_a_call_is_read_as_it_was_written(arguments):
    line = write_call("press", arguments, "keys").encode().decode()
    assert parse_steps(f"{line}  # why", Path("a")).steps[1].call.arguments == arguments


WORDS = sorted(
    {*re.findall(r"\w+|\W", EXAMPLE), "fetch", "body", "moving", "after", "scrolled", "now", "none"}
    | {"secret", "secrets", "null", "9" * 5000, "[" * 5000, "NaN", "\0", "\r", "²", "(rows 4-2)"}
)


@QUICK
@given(st.lists(st.tuples(st.integers(0, len(EXAMPLE)), st.integers(0, 9), st.sampled_from(WORDS))))
def test_any_text_is_a_test_or_a_mistake_with_a_line(edits):
    text = EXAMPLE
    for at, cut, word in edits[:4]:
        text = text[:at] + word + text[at + cut :]
    try:
        steps = load(text)
    except TextmcpError as error:
        assert re.match(r"TX115 a\.steps:\d+: ", str(error))
        return
    for each in steps:
        assert check_step(each, step(ORCHARD), Masks(), previous=step(ORCHARD)).line
