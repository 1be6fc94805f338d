from markdown_it import MarkdownIt

from tests.export.journals import Script, shop
from textmcp.export.markdown import to_markdown
from textmcp.journal.reader import Journal

HOSTILE = "`` ``` <img src=x> [a](b) @someone\x1b]52;c;eA==\x07\n```\n# big"

SHOP = """\
### Steps to reproduce

Start `shop` in a terminal of 40×6.

1. `press "down"`
2. `mark "about to order"`
3. `type "order acct_4711"`
4. `press "enter"`

State of the app: `exited 1`.

### Last screen (step 4)

```text
Shop
  apples
> pears

order acct_4711
out of stock
```

### Errors

At step 4:

```text
KeyError: 'pears'
```

At step 5, the app crashed:

```text
exited 1
```

### Versions

- recorded: `2026-03-01 12:00 UTC`
- textmcp: `0.1.0`
- python: `3.11.7`
- platform: `Linux`
"""


def report(path, until=None):
    with Journal(path) as journal:
        return to_markdown(journal, until)


def test_the_report(tmp_path):
    assert report(shop(tmp_path / "a.db")) == SHOP


def test_it_can_stop_at_a_step(tmp_path):
    text = report(shop(tmp_path / "a.db"), until=2)
    assert "about to order" in text and "Last screen (step 1)" in text
    assert "acct_4711" not in text and "Errors" not in text


def test_a_journals_text_never_becomes_markup(tmp_path):
    meta = {"created": 7, "versions": {"python": HOSTILE}}
    with Script(tmp_path / "a.db", command=[HOSTILE], meta=meta) as script:
        script.step("launch", "````\r\n# big\r\n<img src=x>")
        script.step(HOSTILE, arguments={HOSTILE: HOSTILE}, error=HOSTILE)
    text = report(script.path)
    tokens = MarkdownIt().parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert not any(word in prose for word in ("img", "someone", "big"))
    assert "html_block" not in {token.type for token in tokens}
    assert "\x1b" not in text


def test_a_long_session_fits_an_issue(tmp_path):
    with Script(tmp_path / "a.db") as script:
        for number in range(400):
            script.step("type", "x", {"text": f"{number} " * 200}, error="long " * 2000)
    text = report(script.path)
    assert len(text) < 65_536
    assert "250 steps left out" in text and '399. `type "399' in text
