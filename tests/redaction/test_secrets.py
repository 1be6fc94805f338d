"""However a secret reaches the screen, no part of the file holds it, and the journal verifies."""

import sqlite3
import zlib
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.redaction.checks import SECRET, assert_clean, everything_in
from tests.support import bash, python, textmcp, vim
from textmcp import Journal, TextmcpError
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import Playback
from textmcp.redaction.in_steps import redact_arguments
from textmcp.redaction.in_streams import EventText, StreamTail, add_hits, redact_event
from textmcp.redaction.secret_variables import restore
from textmcp.redaction.secrets import Secrets
from textmcp.testing.loading import load_test
from textmcp.testing.runner import run_test

ACCOUNT = "acct_" + SECRET
TOKEN = "ghp_" + SECRET * 3

REDRAWING_FIELD = """
import os, tty
tty.setraw(0); text = ""
while True:
    os.write(1, f"\\x1b[H\\x1b[2J> {text[-WIDTH:]}\\x1b[5;1H{len(text)} typed".encode())
    key = os.read(0, 1).decode()
    text = "" if key == "\\r" else text + key
"""


@pytest.fixture
def path(path, tmp_path):
    """Return the journal's path, in a project whose `redact` pattern matches `ACCOUNT`."""
    (tmp_path / "textmcp.toml").write_text(r"redact = ['acct_\w{12}']")
    return path


@pytest.mark.parametrize(
    "keys",
    [
        lambda session: session.type(SECRET, submit=True),
        lambda session: session.type(f"{SECRET}\n"),
        lambda session: session.paste(f"{SECRET}\n"),
        lambda session: session.press([*SECRET, "enter"]),
    ],
    ids=["submit", "newline", "paste", "press"],
)
def test_a_password_prompt(launch, path, monkeypatch, keys):
    source = "import getpass; print('length', len(getpass.getpass('Open sesame ')))"
    session = launch(python(source), journal=path)
    assert "length 12" in keys(session).text
    session.close()
    assert_clean(path)
    with pytest.raises(TextmcpError, match=r"TX119 .* set TEXTMCP_SECRET_PASSWORD\.$"):
        load_test(path)
    monkeypatch.setenv("TEXTMCP_SECRET_PASSWORD", SECRET)
    assert run_test(load_test(path)).same


def test_prompts_are_numbered_and_other_lines_are_kept(launch, path):
    session = launch(bash(), journal=path)
    session.type(f"read -s a; read -s b; echo $a\n{SECRET}\n{SECRET}\necho done\n")
    assert SECRET in session.read_frame().text
    with Journal(path) as journal:
        step = journal.step(1)
    assert step.arguments["text"].split("\n")[1:] == ["✱" * 12, "✱" * 12, "echo done", ""]
    assert step.secrets == ("PASSWORD", "PASSWORD_2")
    assert_clean(path)


def test_a_password_in_pieces_and_with_a_slip_is_one_secret(launch, path, tmp_path):
    session = launch(python("import getpass; print('got', getpass.getpass())"), journal=path)
    for keys in (*SECRET[:5], "0 backspace", [*SECRET[5:]]):
        session.press(keys)
    assert f"got {SECRET}" in session.press("enter").text
    session.close()
    assert_clean(path)
    run = textmcp(
        "replay", path, "--live", "--yes", cwd=tmp_path, env={"TEXTMCP_SECRET_PASSWORD": SECRET}
    )
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_full_screen_field_that_echoes_dots(launch, path):
    source = """
import os, tty
tty.setraw(0); os.write(1, b"\\x1b[?1049hWho goes there?\\r\\n")
while os.read(0, 1) != b"\\r": os.write(1, b"*")
"""
    launch(python(source), journal=path).type(SECRET, submit=True)
    assert_clean(path)
    with Journal(path) as journal:
        assert journal.step(1).secrets == ("PASSWORD",)


@pytest.mark.parametrize("prompt", ["Pin this? (y/n): ", "Secret santa name: ", "> "])
def test_ordinary_typing_is_kept(launch, path, monkeypatch, prompt):
    monkeypatch.setenv("SORT_KEY", "filename")
    session = launch(python(f"input({prompt!r}); input()"), journal=path)
    session.type("fix token: ")
    session.type("filename", submit=True)
    session.type("3.12.1 and py12")
    session.type(" 12", secret="pin")
    with Journal(path) as journal:
        assert journal.step(-1).frame.text == f"{prompt}fix token: filename\n3.12.1 and py12 ✱✱"


def test_a_secret_that_is_shown_in_part(launch, path, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := SECRET + "Tm8Yc2Rn4Bd6")
    launch(python(f"print({secret[:14]!r} + '>\\n<' + {secret[14:]!r})"), journal=path).close()
    assert_clean(path, secret)
    launch(python("WIDTH = 12" + REDRAWING_FIELD), journal=tmp_path / "b.db").type(TOKEN)
    assert_clean(tmp_path / "b.db")


@pytest.mark.parametrize("slip", [[], ["0", "backspace"]])
def test_a_secret_that_leaves_the_screen_within_its_call(launch, path, slip):
    session = launch(vim("-c", "startinsert"), journal=path)
    session.press([*ACCOUNT[:9], *slip, *ACCOUNT[9:], "ctrl+u"])
    assert_clean(path)
    with Journal(path) as journal:
        playback = Playback()
        for event in journal.events():
            playback.apply(event)
            assert SECRET[-6:] not in playback.terminal.frame().text


def test_a_private_key_with_line_numbers():
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEF"
    text = f"1 -----BEGIN PRIVATE KEY-----\n2 {body}\n3 AB==\n4 -----END PRIVATE KEY-----\n{body}"
    assert Secrets().redact(text) == text.replace(body, "✱" * 28, 1).replace("AB==", "✱✱✱✱")


@given(st.sets(st.integers(1, 200), max_size=12))
def test_secrets_are_found_wherever_commits_cut_the_stream(cuts):
    key = "-----BEGIN PRIVATE KEY-----\r\n{}\r\n-----END PRIVATE KEY-----"
    text = "a\r\n{}\x1b[1m{}\x1b[4;1Hb\n" + key
    parts = [TOKEN[:9], TOKEN[9:], "MIIEvQIBADANBgkqhkiG9w0BAQEF"]
    data, tail, hits = text.format(*parts).encode(), StreamTail(), {}
    pieces = (data[start:end] for start, end in pairwise([0, *sorted(cuts), None]))
    events = [Event(seq, 0, Kind.OUTPUT, piece) for seq, piece in enumerate(pieces) if piece]
    for event in events:
        add_hits(hits, tail.extend([event], Secrets()))
    stored = "".join(redact_event(event, hits).text for event in events)
    assert stored == text.format(*("✱" * len(part) for part in parts))


def test_two_values_under_one_name(launch, path):
    session = launch(["cat"], journal=path)
    for value in ("first-value", "second-value", "first-value"):
        session.type(value, secret="key", submit=True)
    with Journal(path) as journal:
        assert [step.secrets for step in journal.steps(1)] == [("KEY",), ("KEY_2",), ("KEY",)]


def test_a_prompt_that_draws_its_own_asterisks(launch, path):
    source = """
import os, tty
tty.setraw(0); os.write(1, b"Password: ")
while os.read(0, 1): os.write(1, b"*")
"""
    launch(python(source), journal=path).type(SECRET)
    assert_clean(path)


def test_a_failed_call_at_a_prompt(launch, path):
    session = launch(python("import getpass; getpass.getpass()"), journal=path)
    with pytest.raises(TextmcpError, match="TX101"):
        session.type(SECRET, settle_ms=-1)
    assert_clean(path)


@pytest.mark.parametrize(
    "command",
    [
        lambda: ["cat"],
        bash,
        lambda: vim("-c", "startinsert"),
        lambda: python("WIDTH = 18" + REDRAWING_FIELD),
    ],
    ids=["cat", "bash", "vim", "redrawn"],
)
@pytest.mark.parametrize("how", ["declared", "one call", "a call a key"])
def test_an_echo(launch, path, command, how):
    session = launch(command(), journal=path, cols=20 if how == "declared" else 30, rows=8)
    if command is bash:
        session.type("true 0123456789 ")  # This makes the secret wrap.
    if how == "declared":
        reply = session.type(SECRET, secret="api key")
    elif how == "one call":
        reply = session.type(ACCOUNT)
    else:
        reply = [session.press(key) for key in ACCOUNT][-1]
    assert SECRET in reply.frame.text.replace("\n", "")
    session.press("enter")
    assert_clean(path)
    session.close()
    assert_clean(path)


def test_a_field_that_enter_clears(launch, path):
    launch(python("WIDTH = 99" + REDRAWING_FIELD), journal=path).type(
        SECRET, secret="X", submit=True
    )
    assert_clean(path)


def test_a_field_that_is_narrower_than_the_secret(launch, path):
    secret = "Ab3" + SECRET + "Tm8Yc2Rn"
    launch(python("WIDTH = 12" + REDRAWING_FIELD), journal=path).type(secret, secret="X")
    assert_clean(path, secret)


@pytest.mark.parametrize("secret", [TOKEN, ACCOUNT, SECRET])
def test_output_split_restyled_and_wrapped(launch, path, monkeypatch, secret):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    source = """
import os, sys, tty
tty.setcbreak(0); secret = sys.argv[1]
for piece in ("......" + secret[:6], "\\x1b[1", f";31m{secret[6:9]}\\x1b[m", secret[9:] + "\\n"):
    os.write(1, piece.encode()); os.read(0, 1)
os.write(1, f"\\x1b]2;{secret}\\x07".encode()); sys.exit(secret)
"""
    session = launch([*python(source), secret], journal=path, cols=14)
    for _ in range(4):
        session.press("x")
    session.logs()
    session.find(secret)
    session.close()
    assert_clean(path)


def test_headers_fixtures_and_saved_tests(launch, path, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.env").write_text(f"GITHUB={TOKEN}\n")
    session = launch(["sh", "-c", "cat .env -"], journal=path, fixture=tmp_path / "shop")
    with pytest.raises(TextmcpError, match="TX113"):
        session.fetch("/", headers={"Authorization": f"Basic {SECRET[::-1]}", "Accept": "text/x"})
    session.save("kept")
    session.close()
    for file in (path, tmp_path / "recordings/kept.db"):
        assert_clean(file)
        assert_clean(file, SECRET[::-1])
        assert "text/x" in everything_in(file)
    env = {"TEXTMCP_SECRET_AUTHORIZATION": "Basic other"}
    assert textmcp("replay", path, "--live", "--yes", cwd=tmp_path, env=env).returncode == 0


def test_a_clean_copy(launch, tmp_path):
    source, copy = tmp_path / "source.db", tmp_path / "copy.db"
    session = launch(vim("-c", "startinsert", "-c", f"let x = '{ACCOUNT}'"), journal=source)
    session.type(f"keep {ACCOUNT[:9]}")
    session.type(f"{ACCOUNT[9:]} this")
    session.close()
    export = textmcp("export", source, "-o", copy, "--redact", r"acct_\w{12}")
    report = export.stdout + export.stderr
    assert_clean(copy)
    assert "Redacted in " in report
    env = {f"TEXTMCP_SECRET_{name}": "x" for name in ("REDACTED", "REDACTED_2", "REDACTED_3")}
    update = textmcp("replay", copy, "--live", "--yes", "--update", env=env, cwd=tmp_path)
    assert "would undo that" in update.stderr
    assert "the command: vim --clean" in report
    with Journal(copy) as journal:
        assert journal.step(-1).frame.lines[0] == f"keep {'✱' * 17} this"
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("PRAGMA freelist_count").fetchone() == (0,)
        for size, data in db.execute("SELECT size, data FROM events WHERE size > length(data)"):
            assert len(zlib.decompress(data)) == size


def test_a_replacement_keeps_its_width():
    secrets = Secrets()
    secrets.learn("世界e\u0301", "X")
    assert secrets.redact("(世界e\u0301)") == "(＊＊✱\u2060)"


@pytest.mark.parametrize(
    "text",
    ["task-list-of-things-to-do-today-1", "https://example.com:8080/a@b", "Bearer of bad news"],
)
def test_ordinary_text_is_left_alone(text):
    assert Secrets().redact(text) == text


STYLES = st.sampled_from(["", "", "\x1b[1m", "\x1b[38;5;12m", "\x1b(B\x1b[m", "\x1b[?25l"])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(STYLES, min_size=17, max_size=17), st.sets(st.integers(1, 150)))
def test_any_styling_and_chunking_redacts_just_the_secret(styles, cuts):
    def output(secret):
        return (
            "\x1b[2;1Hid " + "".join(map("".join, zip(styles, secret, strict=True))) + "\x1b[3Hok"
        )

    text, ends = output(ACCOUNT), [0, *sorted(cuts), 999]
    events = [
        Event(i, 0, Kind.OUTPUT, text[ends[i] : ends[i + 1]].encode()) for i in range(len(cuts) + 1)
    ]
    hits = EventText(events).secret_hits(Secrets([r"acct_\w+"]))
    assert "".join(redact_event(event, hits).text for event in events) == output("✱" * 17)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab \n", max_size=6), st.text("ab \n", max_size=6))
def test_restoring_undoes_redaction(before, after):
    secrets = Secrets()
    secrets.learn(SECRET, "my key")
    values = {"command": [before, f"{before}{SECRET}{after}"], "env": {"A": SECRET}}
    hidden, names = redact_arguments(values, (), secrets)
    assert SECRET not in str(hidden)
    assert redact_arguments(hidden, names, secrets) == (hidden, names)
    assert restore(hidden, names, {"TEXTMCP_SECRET_MY_KEY": SECRET}) == values
