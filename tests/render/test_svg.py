from xml.etree import ElementTree

from tests.export.journals import CAPTURES, captured, frame_of
from textmcp.render.svg import HEIGHT, WIDTH, frame_to_svg

SVG = "{http://www.w3.org/2000/svg}"


def parsed(output, **options):
    return ElementTree.fromstring(frame_to_svg(frame_of(output, cols=40), **options))


def texts(picture):
    return {node.text: node.attrib for node in picture.iter(f"{SVG}text")}


def test_text_stands_in_its_cells():
    picture = parsed("a 日 b   c d")
    assert (picture.get("width"), picture.get("height")) == (str(40 * WIDTH), str(3 * HEIGHT))
    places = {text: float(attributes["x"]) / WIDTH for text, attributes in texts(picture).items()}
    # A wide character is placed by its middle.
    assert places == {"a": 0, "日": 3, "b": 5, "c d": 9}


def test_emoji_are_whole_and_in_their_cells():
    picture = parsed("⚠️👍🏽a\x1b[?2027l🇩🇪❤️")
    places = {text: float(attributes["x"]) / WIDTH for text, attributes in texts(picture).items()}
    assert places == {"⚠️": 1, "👍🏽": 3, "a": 4, "🇩🇪": 6, "❤": 7.5}


def test_styles():
    found = texts(parsed("\x1b[1;38;2;1;2;3mbold\x1b[0;3m it\x1b[0;7m inv", theme="light"))
    assert (found["bold"]["font-weight"], found["bold"]["fill"]) == ("bold", "#010203")
    assert found["it"]["font-style"] == "italic"
    assert found["inv"]["fill"] == "#ffffff"


def test_box_drawing_needs_no_font():
    picture = parsed("┌─┐█")
    assert not texts(picture)
    assert picture.find(f"{SVG}path") is not None


def test_markup_stays_text_and_hidden_text_is_left_out():
    picture = parsed("\x1b]0;<b>\x07<script>&amp;</script>\uffff\x1b[8mswordfish")
    assert {node.tag.removeprefix(SVG) for node in picture.iter()} <= {
        *("svg", "title", "g", "rect", "text")
    }
    assert "<script>&amp;</script>" in texts(picture)
    assert picture.find(f"{SVG}title").text == "<b>"
    assert "swordfish" not in "".join(picture.itertext())


def test_every_real_screen_is_well_formed():
    for name in CAPTURES:
        ElementTree.fromstring(frame_to_svg(captured(name)))
