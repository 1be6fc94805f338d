import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import require
from textmcp import Session
from textmcp.analysis.highlights import Highlight, highlights
from textmcp.analysis.selection.selection_tracker import SelectionTracker
from textmcp.core.frame import Frame, Region, Row, Run, Span, Style
from textmcp.core.step import MAX_HIGHLIGHTS, Step
from textmcp.journal.reader import Journal
from textmcp.terminal.emulator import Terminal

CORPUS = Path(__file__).parents[1] / "terminal" / "corpus"
ITEMS = ["Sow beans", "Weed the beds", "Check the frost cover", "Rest"]
COLS, ROWS = 60, 16


def sgr(codes, text):
    return f"\x1b[{codes}m{text}\x1b[m"


def bar(text, codes="7"):
    return sgr(codes, text.ljust(COLS))


def screen(lines, cursor=None):
    terminal = Terminal(COLS, ROWS)
    for y, line in enumerate(lines):
        terminal.feed(f"\x1b[{y + 1}H{line}".encode())
    terminal.feed(f"\x1b[{cursor[1] + 1};{cursor[0] + 1}H".encode() if cursor else b"\x1b[?25l")
    return terminal.frame()


def named(*frames, reported=None):
    """Return the highlights of the last frame, after following the selection through them all."""
    tracker = SelectionTracker()
    for frame in frames:
        tracker = tracker.follow(frame, reported)
    return highlights(Step(0, "press", {}, 0, 0, frame=frames[-1], highlights=tracker.spans))


def texts(*frames, reported=None):
    return [" ".join(found.text.split()) for found in named(*frames, reported=reported)]


# The corpus's programs have these items selected (model-labelled). Its other screens have none.
SELECTED = {
    "bash-readline": ["plums"],
    "dialog-acs-yesno": ["< Yes >"],
    "dialog-checklist": ["[*] mulberry row 9", "< OK >"],
    "fzf-full": ["> 056 the plum"],
    "fzf-inline": ["> 10 果樹園"],
    "htop-tree": ["8 demo"],
    "ink-menu": ["❯ Check frost"],
    "less-cjk-page": ["(END)"],
    "mc-menu": ["File listing"],
    "mc-panels": ["crates.py"],
    "nvim-popup": ["medlar"],
    "textual-modal": ["Water it", "3"],
    "textual-table": ["3"],
    "vim-split": ["001 the plum", "ter, needs water"],
    "zsh-menu": ["cjk.txt"],
}


@pytest.mark.parametrize("capture", sorted(CORPUS.glob("app-*.bin")), ids=lambda path: path.stem)
def test_real_programs(capture):
    size = json.loads(capture.with_suffix(".json").read_text())
    terminal = Terminal(size["cols"], size["rows"])
    terminal.feed(capture.read_bytes())
    found, expected = texts(terminal.frame()), SELECTED.get(capture.stem.removeprefix("app-"), [])
    assert len(found) == len(expected), found
    assert all(map(str.startswith, found, expected)), found


TREES = ["plum", "pear", "peach"]
TEXTUAL_APP = f"""
from textual.app import App
from textual.widgets import DataTable, Footer, Header

class Orchard(App):
    def compose(self):
        table = DataTable(zebra_stripes=True, cursor_type="row")
        table.add_columns("tree", "state")
        table.add_rows((name, "ripe") for name in {TREES})
        yield from (Header(), table, Footer())

Orchard().run()
"""
# Each has a command, the keys that select the first tree, and the key that selects the next.
LIVE_MENUS = {
    "dialog": (["dialog", "--no-items", "--menu", "Pick", "12", "40", "3", *TREES], "home", "down"),
    "fzf": (["sh", "-c", "fzf --reverse < trees.txt"], "ctrl+a", "down"),
    "vim": (["vim", "-u", "DEFAULTS", "-i", "NONE", "-n", "trees.txt"], "G o p ctrl+n", "ctrl+n"),
    "nvim": (["nvim", "--clean", "-n", "trees.txt"], "G o p ctrl+n", "ctrl+n"),
    "textual": ([sys.executable, "-c", TEXTUAL_APP], "up", "down"),
}


@pytest.mark.parametrize("program", LIVE_MENUS)
def test_the_selection_is_followed_live(program, tmp_path):
    command, first, onward = LIVE_MENUS[program]
    if program != "textual":
        require(program)
    (tmp_path / "trees.txt").write_text("\n".join(TREES) + "\n")
    with Session.launch(command, root=tmp_path, journal=tmp_path / "menu.db") as app:
        app.wait_for("peach")
        replies = [app.press(keys).text for keys in (first, onward, onward)]
    with Journal(tmp_path / "menu.db") as journal:
        steps = [step for step in journal.steps() if step.tool == "press"]
    for tree, reply, step in zip(TREES, replies, steps, strict=True):
        span, text = highlights(step)[0]
        assert tree in text
        assert f'highlight: {span} "{text}"' in reply
    assert len(highlights(steps[-1])) == 1  # Alone, dialog's last frame would give more.


# Each kind of menu has a way to draw the chosen item, and a way to draw the others.
MARKERS = {
    "inverse": (lambda t: "  " + sgr(7, t), lambda t: "  " + t),
    "full row": (lambda t: bar("  " + t), lambda t: "  " + t),
    "faint fill": (lambda t: sgr("48;5;236", "  " + t), lambda t: "  " + t),
    "on a surface": (lambda t: bar("  " + t, "30;46"), lambda t: bar("  " + t, "37;44")),
    "colour": (lambda t: "  " + sgr(36, t), lambda t: "  " + t),
    "bold": (lambda t: "  " + sgr(1, t), lambda t: "  " + t),
    "others dim": (lambda t: "  " + t, lambda t: "  " + sgr(2, t)),
    "pointer": (lambda t: sgr(34, "❯ " + t), lambda t: "  " + t),
    "plain pointer": (lambda t: "> " + t, lambda t: "  " + t),
    "pointer and tick": (lambda t: sgr(36, "❯") + "◯ " + t, lambda t: " ◯ " + t),
    "side bar": (lambda t: sgr("38;5;212", "│ " + t), lambda t: "  " + t),
    "in a box": (lambda t: "│ " + sgr(32, t.ljust(30)) + "│", lambda t: f"│ {t:30}│"),
}
SURROUNDINGS = {
    "nothing": ([], []),
    "a heading": ([sgr(1, "What next?")], ["", sgr(2, "arrows move, q leaves")]),
    "a badge": ([sgr(45, " Garden "), ""], []),
    "bars": ([bar(" Garden")], [*[""] * ROWS, bar(" q quit")]),
}


@pytest.mark.parametrize("around", SURROUNDINGS)
@pytest.mark.parametrize("marker", MARKERS)
def test_the_selection_is_followed_through_a_menu(marker, around):
    (chosen, other), (head, foot) = MARKERS[marker], SURROUNDINGS[around]
    for items in (ITEMS, ITEMS[:2]):
        seen = {True: [], False: []}
        for selected in items:
            lines = [*head, *((chosen if item == selected else other)(item) for item in items)]
            if marker == "on a surface":
                lines += [other("")] * 3
            # A program that does not hide the cursor leaves it after the last item.
            for cursor in (None, (2 + len(items[-1]), len(head) + len(items) - 1)):
                frames = seen[cursor is None]
                frames.append(screen(lines + foot[-(ROWS - len(lines)) :], cursor))
                for found in (texts(frames[-1]), texts(*frames)):
                    assert [text.lstrip(">❯◯│ ") for text in found] == [selected]


@pytest.mark.parametrize("codes", ["7", "1;33", "4"])
@pytest.mark.parametrize("labels", [["[ Save ]", "[ Cancel ]"], ["Files", "Logs", "Help"]])
def test_the_selection_is_followed_along_a_row(codes, labels):
    frames = []
    for selected in labels:
        row = "   ".join(sgr(codes, label) if label == selected else label for label in labels)
        frames.append(screen(["Garden", "", row]))
        assert texts(frames[-1]) == texts(*frames) == [selected]


def menu(selected, marker="colour", items=ITEMS):
    chosen, other = MARKERS[marker]
    return [(chosen if n == selected else other)(item) for n, item in enumerate(items)]


RIVALS = {
    "a clock": lambda n: ["Garden  " + sgr(7, f" 12:00:0{n} ") + "  beds", ""],
    "a bold title": lambda n: ["  " + sgr(1, "Garden")],
    "a header": lambda n: ["", "  " + sgr(7, "Task".ljust(30))],
    "a clock above the list": lambda n: ["  " + sgr(7, f"12:00:0{n}")],
    "a spinner": lambda n: [sgr("1;36", "⠋⠙⠹⠸⠼"[n] + " Syncing"), ""],
    "a button": lambda n: ["Quit  " + sgr("1;44", "Save"), ""],
}


@pytest.mark.parametrize("rival", RIVALS)
@pytest.mark.parametrize("marker", ["colour", "bold", "inverse", "plain pointer"])
def test_what_moved_is_named_alone_until_it_has_gone(marker, rival):
    def frame(tick, lines):
        return screen([*RIVALS[rival](tick), *lines])

    frames = [frame(0, menu(1, marker)), frame(1, menu(2, marker))]
    assert [text.lstrip("> ") for text in texts(*frames)] == [ITEMS[2]]
    assert texts(*frames, frame(2, menu(2, marker))) == texts(*frames)
    next_page = menu(1, marker, ["Rake", "Mow", "Water"])
    assert [text.lstrip("> ") for text in texts(*frames, frame(3, next_page))] == ["Mow"]
    assert texts(*frames, frame(4, [])) == []


@pytest.mark.parametrize("rival", ["a clock", "a clock above the list", "a spinner"])
@pytest.mark.parametrize("marker", [marker for marker in MARKERS if marker != "on a surface"])
def test_what_ticks_is_not_named_even_before_a_key(marker, rival):
    frames = [screen([*RIVALS[rival](tick), *menu(1, marker)]) for tick in (1, 2)]
    for found in (texts(frames[0]), texts(*frames)):
        assert [text.lstrip(">❯◯│ ") for text in found] == [ITEMS[1]]


@pytest.mark.parametrize("selected", range(3))
@pytest.mark.parametrize("cursor", ["7", "44", "1;33"])
@pytest.mark.parametrize("header", ["7", "1", "1;4", "30;42"])
@pytest.mark.parametrize("names", [("TREE", "BED"), ("Tree", "Kilos")])
def test_a_tables_header_is_not_named(names, header, cursor, selected):
    rows = [f"{tree:12}{kilos:12}" for tree, kilos in zip(TREES, ["12", "30", "7"], strict=True)]
    head = ["", sgr(header, "{:12}{:12}".format(*names))]
    assert texts(screen([*head, *rows])) == []
    rows[selected] = sgr(cursor, rows[selected])
    assert [text.split()[0] for text in texts(screen([*head, *rows]))] == [TREES[selected]]


def test_a_header_that_is_written_and_filled_like_the_selected_row_below_it():
    rows = [bar("Name    Role"), bar("Ada     Gardener"), "Bo      Cook", "Cy      Picker"]
    assert texts(screen(["Staff", "", *rows])) == ["Ada Gardener"]


# Prompt libraries draw the item under the cursor, another item, and a ticked one in these ways.
CHECKLISTS = [
    ("❯◯ {}", " ◯ {}", " ◉ {}"),
    (sgr(36, "❯◯ {}"), " ◯ {}", " " + sgr(32, "◉") + " {}"),
    (" » ○ {}", "   ○ {}", "   " + sgr(7, "● {}")),
    ("> [ ] {}", "  [ ] {}", "  [x] {}"),
    ("=> ( ) {}", "   ( ) {}", "   (*) {}"),
    (sgr(35, "> • {}"), "  • {}", sgr(35, "  ✓ {}")),
    ("│  ◻ {}", "│  " + sgr(2, "◻ {}"), "│  ◼ " + sgr(2, "{}")),
    ("✔ " + sgr("4;36", "{}"), "✔ {}", sgr(32, "✔") + " {}"),
]


@pytest.mark.parametrize("drawn", CHECKLISTS)
def test_a_checklist_is_followed_past_what_is_ticked(drawn):
    frames = []
    for selected in (1, 2, 1):
        lines = [drawn[2], drawn[1], drawn[1]]
        lines[selected] = drawn[0]
        frames.append(screen(["? Which trees?", *map(str.format, lines, TREES)]))
        for found in (texts(frames[-1]), texts(*frames)):
            assert found[0].endswith(TREES[selected])


@pytest.mark.parametrize("boxes", [("[ ]", "[x]"), ("(*)", "( )")])
def test_the_cursor_alone_shows_the_focus_of_a_form(boxes):
    lines = [f"  {boxes[0]} Water", f"  {boxes[1]} Prune", "", "  <  OK  >  < Cancel >"]
    frames = [screen(lines, cursor) for cursor in ((3, 0), (3, 1), (14, 3))]
    found = [texts(*frames[:count]) for count in (1, 2, 3)]
    assert found == [[f"{boxes[0]} Water"], [f"{boxes[1]} Prune"], ["< Cancel >"]]


@pytest.mark.parametrize("prompt", ["demo$ ", "Name: ", "? Name "])
def test_a_menu_is_finished_once_a_new_prompt_waits_below_it(prompt):
    frames = [screen(menu(selected, "pointer")) for selected in (0, 1)]
    for typed in ("", "Ada"):
        frames.append(screen([*menu(1, "pointer"), prompt + typed], (len(prompt + typed), 4)))
        assert texts(*frames) == []


@pytest.mark.parametrize("answers", [("no", "yes"), ("red", "green", "blue")])
def test_the_chosen_answer_of_an_inline_question(answers):
    for chosen in answers:
        line = " / ".join(sgr("4;36", word) if word == chosen else word for word in answers)
        assert texts(screen([f"? {sgr(1, 'Water?')} › {line}"])) == [chosen]


def test_a_completion_that_touches_a_status_line_of_its_colour():
    offered = sgr(47, "   ") + sgr(100, "crops.csv") + sgr(47, " crops.db".ljust(48))
    lines = [*[""] * 13, offered, bar(" trees.txt", 100), ":e crops.csv"]
    assert texts(screen(lines, (12, 15))) == ["crops.csv"]


def test_an_item_with_no_words():
    tree = ["[", "  {", '    "id": 1', "  },", '  {"id":2}', "]"]

    def viewer(y, item):
        lines = [
            line.replace(item, sgr(7, item)) if n == y else line for n, line in enumerate(tree)
        ]
        return screen([*lines, *[""] * 8, bar("crops.json".rjust(COLS)), "[1/8]".rjust(COLS)])

    visited = [(0, "["), (1, "{"), (2, '"id"'), (4, "{"), (0, "[")]
    frames = [viewer(*place) for place in visited]
    for count, (y, item) in enumerate(visited, 1):
        assert [(found.span.y, found.text) for found in named(*frames[:count])] == [(y, item)]


def test_an_editors_matching_bracket_is_not_a_selection():
    first = screen([sgr(46, "{"), "}", "[", "]"], (0, 1))
    second = screen(["{", "}", sgr(46, "["), "]"], (0, 3))
    assert texts(first) == texts(first, second) == []


def test_the_badges_of_a_mode_line_do_not_outweigh_the_list_below():
    mode = sgr(45, " FILES ") + " " * 20 + f"{sgr(7, 'Ctrl-H')} hidden {sgr(7, 'Ctrl-F')} filter"
    prompt = "demo$" + " " * 40 + sgr(7, "ada@shed")
    items = [sgr(7, " plum".ljust(20)), " pear", " fig"]
    assert texts(screen([prompt, mode, *items], (6, 0))) == ["plum"]


def test_a_colour_that_moves_does_not_outweigh_a_new_selection():
    def meters(red):
        return [sgr(31 if n == red else 32, f"cpu{n}") for n in range(2)]

    frames = [screen(meters(0)), screen([*meters(1), "", *menu(1, "inverse")])]
    assert texts(*frames)[0] == ITEMS[1]


def test_a_colour_that_is_known_to_move_outweighs_a_new_preview():
    frames = [screen(menu(selected)) for selected in (0, 1)]
    frames.append(screen([*menu(2), "", *menu(1, "inverse", TREES)]))
    assert texts(*frames) == [ITEMS[2]]


def test_a_list_above_its_filter_stays_named():
    def picker(selected, typed):
        return screen([*menu(selected, "inverse"), "", "Filter: " + typed], (8 + len(typed), 5))

    frames = [picker(0, ""), picker(1, ""), picker(1, "e")]
    assert [texts(*frames[:count]) for count in (1, 2, 3)] == [[ITEMS[n]] for n in (0, 1, 1)]


def test_the_only_completion_is_named_once_it_is_chosen():
    offered = screen(["db> cr", "    " + sgr(46, " crops ")], (6, 0))
    chosen = screen(["db> crops", "    " + sgr(7, " crops ")], (9, 0))
    assert (texts(offered), texts(offered, chosen)) == ([], ["crops"])


def test_the_focus_goes_with_the_border_that_is_lit():
    def panes(left, focus):
        def cell(pane, n, selected):
            border = sgr(32 * (pane == focus), "│")
            return border + sgr(44 * (n == selected), f"{pane}{n}.txt".ljust(20)) + border

        return screen(["", *(cell("a", n, left) + cell("b", n, 2) for n in range(4))])

    assert texts(panes(0, "b"))[0] == "b2.txt"
    frames = [panes(0, "a"), panes(1, "a"), panes(1, "b"), panes(1, "a")]
    assert [texts(*frames[:count]) for count in (3, 4)] == [["b2.txt"], ["a1.txt"]]


def test_a_counter_is_dropped_once_it_ticks():
    frames = [screen(["Garden", "", "", sgr(7, f"tick {n}")]) for n in (1, 2)]
    assert (texts(frames[0]), texts(*frames)) == (["tick 1"], [])
    assert texts(*frames, screen(["Garden", "", "", sgr(7, "tick 2"), "", "", "", "done"])) == []


def test_of_two_panes_the_one_that_moved_is_named():
    def panes(left, right):
        def cell(pane, n, selected):
            return sgr(7 * (n == selected), f"{pane}{n}.txt".ljust(20))

        return screen(["", *(f"{cell('a', n, left)} │ {cell('b', n, right)}" for n in range(4))])

    frames = [panes(0, 0), panes(0, 1), panes(1, 1), panes(1, 1), panes(1, 3)]
    found = [texts(*frames[:count]) for count in range(2, 6)]
    assert found == [["b1.txt"], ["a1.txt"], ["a1.txt"], ["b3.txt"]]


@pytest.mark.parametrize("rule", [" ", "─"])
@pytest.mark.parametrize("codes", [1, 36, 7])
def test_the_focus_goes_with_the_title_that_is_lit(codes, rule):
    def panes(left, focus):
        def pane(name, selected):
            rows = (sgr(7 * (n == selected), f"{name}{n}.txt".ljust(20)) for n in range(4))
            return [rule + sgr(codes * (name == focus), f" /{name}/ ") + rule * 14, *rows]

        return screen(["", *map(" │ ".join, zip(pane("a", left), pane("b", 2), strict=True))])

    frames = [panes(0, "a"), panes(1, "a"), panes(1, "b"), panes(1, "a")]
    assert [texts(*frames[:count]) for count in (3, 4)] == [["b2.txt"], ["a1.txt"]]


@pytest.mark.parametrize("marks", [("[x]", "[ ]"), ("(*)", "( )"), ("\uf054", " ")])
def test_any_symbol_that_moves_is_a_pointer(marks):
    frames = [screen([f"{marks[item != at]} {item}" for item in ITEMS]) for at in ITEMS[:2]]
    assert texts(*frames) == [f"{marks[0]} {ITEMS[1]}"]


DIMMED = [sgr("90;48;5;238" if "Weed" in item else 90, "  " + item) for item in ITEMS]
# Each dialog has the list behind it, its column, its row, and the characters of its border.
DIALOGS = {
    "in the middle": (menu(1, "inverse"), 18, 7, "┌─┐│└┘"),
    "over the list": (menu(1, "inverse"), 8, 3, "+-+|++"),
    "across the selection": (menu(1, "full row"), 8, 0, "┌─┐│└┘"),
    "a window with no border": (menu(1, "inverse"), 18, 7, " " * 6),
    "dimming": (DIMMED, 18, 7, " " * 6),
}


@pytest.mark.parametrize("kind", DIALOGS)
def test_the_list_behind_a_dialog_is_not_named_until_it_closes(kind):
    behind, x, y, (nw, rule, ne, side, sw, se) = DIALOGS[kind]

    def dialog(buttons):
        box = [nw + rule * 22 + ne, side + "Really?".center(22) + side]
        box += [f"{side}  {buttons}\x1b[{x + 24}G{side}", sw + rule * 22 + se]
        if "window" in kind:
            box = [sgr(47, " " * 24 + "\x1b[24D" + line.replace("[m", "[47m")) for line in box]
        drawn = "".join(f"\x1b[{y + n + 1};{x + 1}H{line}" for n, line in enumerate(box))
        return screen(["", *behind, drawn])

    page = ["", *menu(1, "inverse")]
    before = [screen(["", *menu(0, "inverse")]), screen(page)]
    yes, no = dialog(f"{sgr(44, '[ Yes ]')}  [ No ]"), dialog(f"[ Yes ]  {sgr(44, '[ No ]')}")
    assert texts(*before, dialog("Press any key")) == []
    assert texts(*before, yes) == ["[ Yes ]"]
    assert kind != "in the middle" or texts(yes)[0] == "[ Yes ]"
    assert texts(*before, yes, no) == ["[ No ]"]
    assert texts(*before, yes, no, screen(page)) == [ITEMS[1]]


def test_what_brightens_as_a_dialog_closes_has_not_been_selected():
    tabs = ["Files", "Logs", "Help"]
    page = screen(["   ".join([*tabs[:2], sgr(1, tabs[2])]), "", *menu(1, "inverse")])
    dialog = screen([sgr(90, "   ".join(tabs)), "", *DIMMED, "", "  Really?", "  Press any key"])
    assert texts(page, dialog, page) == texts(page) != []


def test_the_title_bar_of_a_window_is_not_named():
    rows = [sgr(43, "Quit".center(24)), sgr(43, " " * 24), sgr(43, " " * 24), "   Save first?"]
    rows[1:3] = [sgr(43, " ") + sgr(40, " " * 22) + sgr(43, " ")] * 2
    window = screen([*[""] * 5, *(" " * 18 + row for row in rows)])
    assert texts(screen([]), window) == []


def test_the_surface_that_a_button_leaves_is_not_what_moved():
    def buttons(chosen):
        row = "  ".join(sgr(44 if name == chosen else 47, name) for name in ("<Yes>", "<No>"))
        return screen(
            ["", *menu(1, "inverse"), bar("", 47), row.replace("  ", sgr(47, "  ")), bar("", 47)]
        )

    assert texts(buttons("<Yes>"), buttons("<No>")) == ["<No>"]


def test_a_pointer_in_a_box_of_one_colour_marks_only_its_item():
    def box(chosen):
        return screen([sgr("30;47", f"│ {' *'[item == chosen]} {item:30}│") for item in ITEMS])

    assert named(box(ITEMS[0]), box("Rest")) == [Highlight(Span(2, 3, 6), "* Rest")]


def test_a_list_that_scrolls_under_its_selection():
    items = [f"{tree} tree" for tree in ("plum", "pear", "fig", "apple")]
    pages = [menu(1, items=items[:3]), menu(2, items=items[:3]), menu(2, items=items[1:])]
    assert texts(*(screen([sgr(7, "Trees"), *page]) for page in pages)) == ["apple tree"]


@pytest.mark.parametrize("marker", ["colour", "faint fill"])
def test_a_list_of_numbers(marker):
    frames = [screen(menu(selected, marker, ["1", "2", "3"])) for selected in (0, 1)]
    assert texts(frames[-1]) == texts(*frames) == ["2"]


def test_an_editors_line_number_is_not_a_selection():
    def editor(at):
        return screen([f"{sgr(33 if n == at else 90, n)}  {ITEMS[n]}" for n in range(4)])

    assert texts(editor(0)) == texts(editor(0), editor(1)) == []


@pytest.mark.parametrize(
    ("area", "expected"),
    [
        ((0, 2, 900, 2), ITEMS[2]),
        ((2, -1, 3, 2), "Sow"),
        ((0, 9, 20, 1), ITEMS[1]),  # This area is blank.
        ((70, 0, 5, 1), ITEMS[1]),  # This area is off the screen.
    ],
)
def test_the_apps_own_word_wins_where_it_is_on_the_screen(area, expected):
    assert texts(screen(menu(0)), screen(menu(1)), reported=Region(*area)) == [expected]


def test_a_coloured_button_is_not_named_where_the_app_says_that_a_field_has_the_focus():
    frame = screen(["Name  Ada", "", "Quit   " + sgr(44, " Save ")])
    assert (texts(frame), texts(frame, reported=Region(0, 0, 0, 0))) == (["Save"], [])


def test_a_step_stored_without_highlights_is_judged_by_its_frame():
    step = Step(0, "press", {}, 0, 0, frame=screen(menu(1, "inverse")))
    assert [found.text for found in highlights(step)] == [ITEMS[1]]


def test_an_item_of_a_tree_need_not_line_up():
    lines = ["orchard", bar("├──beds", "48;5;238"), "│  └──north.txt", "└──notes.txt"]
    assert texts(screen(lines)) == ["├──beds"]


def test_items_of_two_rows():
    pink = "38;5;212"
    lines = [sgr(45, " Trees "), ""]
    for name in ("plum", "pear", "fig"):
        plain = ["  " + name, "  " + sgr("38;5;243", "A tree")]
        pointed = [sgr(pink, "│ " + name), sgr("38;5;133", "│ A tree")]
        lines += [*(pointed if name == "pear" else plain), ""]
    assert texts(screen(lines)) == ["│ pear"]
    filled = ["plum", "A tree", bar("pear", 44), bar("A tree", 44), "fig", "A tree"]
    assert texts(screen(filled)) == ["pear"]


@pytest.mark.parametrize("selected", range(5))
def test_a_header_and_stripes_are_not_selections(selected):
    fills = ["48;5;235", "48;5;233"] * 3
    fills[selected] = "44"
    rows = [bar(f"{name:8}ripe", fill) for name, fill in zip("abcde", fills, strict=False)]
    lines = ["", bar("tree    state", "1;48;5;238"), *rows]
    assert texts(screen(lines)) == [f"{'abcde'[selected]} ripe"]


@pytest.mark.parametrize("selected", ["plum", "pear"])
def test_of_two_completions_the_one_typed_in_is_chosen(selected):
    menu = [sgr(47 if word == selected else 45, f"{word:12}") for word in ("plum", "pear")]
    assert texts(screen(["", selected, *menu], cursor=(4, 1))) == [selected]


def test_a_long_text_selection_is_named_by_its_ends():
    lines = [sgr(100, f"line {n} " + "word " * n) for n in range(10)]
    assert [found.span.y for found in named(screen(["a", *lines, "z"], (0, 10)))] == [1, 10]


def test_an_underlined_line_is_selected():
    assert texts(screen(["beds/", bar("tools/", 4), "plan.md"], (0, 1))) == ["tools/"]


def test_a_span_counts_cells_and_covers_the_padding():
    frame = screen(["梨  e\u0301   " + sgr(7, " 桃 e\u0301 ") + "  plum"])
    assert named(frame) == [Highlight(Span(8, 0, 6), "桃 e\u0301")]


PROMPT = sgr(32, "demo") + "$"
NO_SELECTION = {
    "a listing": (["a.txt", sgr("1;34", "beds"), "c.txt", PROMPT], (6, 3)),
    "test results": ([sgr(32, "ok one"), sgr(31, "no two"), sgr(32, "ok three"), PROMPT], (6, 3)),
    "a branch": (["  grafting", sgr(32, "* main"), "  pruning", PROMPT], (6, 3)),
    "a branch, in tmux": (["\x1b[?1049h  old", sgr(32, "* main"), "  new", PROMPT], (6, 3)),
    "a badge in output": ([sgr(41, " FAIL ") + " a.js", "  1 | a", "> 2 | b", "In [2]:"], (8, 3)),
    "a prompt of badges": ([sgr(44, " demo ") + sgr(42, " main ") + " $"], (15, 0)),
    "a title over text": ([sgr(1, "Garden"), "one line", "and another"], None),
    "a bold header": (
        [sgr(1, "  Name  Role  Bed"), "  Ada   Cook  West", "  Bo    Help  East"],
        None,
    ),
    "a title as a badge": (["", "  " + sgr(45, " Garden "), "", "", "one line"], None),
    "a drawn cursor": (["Name", sgr(7, "S") + sgr(2, "omeone"), "Town"], None),
    "a text field": (["> Ad" + sgr(7, " "), "  (enter to go on)"], None),
    "a message": ([""] * 13 + [" " * 20 + sgr(7, "[ Read 11 lines ]")], (0, 0)),
    "a heading": ([sgr(1, "Options:"), "colour", "size"], None),
    "a title": ([sgr(1, "Garden"), "", "one line", "and another"], None),
    "a status in a table": (["a   up", "b   " + sgr(31, "down"), "c   up"], None),
    "a column header": (["", bar("PID  USER  CPU"), "1    root  0.1", "22   demo  0.0"], None),
    "search matches": ([f"a {sgr(7, 'plum')} tree", "a pear tree"] * 2, None),
    "code in a sentence": (["", "Then run " + sgr("48;5;235", "make") + " again."], None),
    "a key legend": ([""] * 15 + [" ".join(f"{n}{sgr(46, n * 4)}" for n in "12345")], None),
    "a status line": (["some text"] * 14 + [bar(f"notes.txt{'1,1':>30}{'Top':>20}")], (0, 0)),
    "a pager's prompt": (["some text"] * 15 + [sgr(7, "notes.txt")], (9, 15)),
    "a clock": (["Garden", "", "Now " + sgr(7, "12:00:01")], None),
    "a script's echo": (["? " + sgr(1, "Task: plant"), "", "> plant", "> echo planted"], (0, 5)),
    "a status line's badges": (
        [""] * 15 + [sgr(46, " NORMAL ") + " " * 46 + sgr(44, " ada  ")],
        None,
    ),
    "a legend of one key": ([""] * 15 + [sgr(7, " esc ") + " back"], None),
    "a status line of segments": (
        [""] * 14 + [sgr(44, " NORMAL ") + sgr(45, " main ") + sgr(46, " a.txt ")],
        None,
    ),
    "a shortcut": (["", "Press " + sgr(7, "Ctrl-D") + " to leave"], None),
    "a Python prompt": ([">>> if ripe:", "... pick()", ""], (0, 2)),
    "a pop-up": (["p", *(sgr(47, f"{word:9}") for word in ("plum", "pear"))], (1, 0)),
}


@pytest.mark.parametrize("name", NO_SELECTION)
def test_what_is_not_a_selection(name):
    assert texts(screen(*NO_SELECTION[name])) == []


def test_a_picture_has_no_highlight():
    runs = tuple(Run(x, x + 1, Style(fg=x % 256, bg=f"#{x:06x}")) for x in range(1000))
    assert named(screen(menu(0)), Frame(1000, (Row("x" * 1000, runs),) * 100)) == []


PIECES = st.tuples(
    st.sampled_from(["0", "0", "7", "1", "44", "31", "42;2"]),
    st.sampled_from(["plum", "> a", " ", "      ", "│", "梨", "e\u0301", "..", "1", "\x1b[K"]),
)
LINES = st.lists(PIECES, max_size=5).map(lambda pieces: "".join(sgr(*piece) for piece in pieces))


CURSORS = st.none() | st.tuples(st.integers(0, 9), st.integers(0, 15))
SCREENS = st.builds(screen, st.lists(LINES, max_size=6), CURSORS)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(SCREENS, min_size=1, max_size=4))
def test_any_screens_give_a_few_spans_that_hold_their_text(frames):
    found = named(*frames)
    assert len(found) <= MAX_HIGHLIGHTS
    for (x, y, width), text in found:
        assert 0 <= x < x + width <= COLS
        assert text == "".join(frames[-1].grid[y].cells(COLS)[x : x + width]).strip() != ""
