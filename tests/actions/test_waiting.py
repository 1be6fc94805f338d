import pytest

from tests.support import app as program
from textmcp import TextmcpError


@pytest.fixture
def app(till, launch):
    return launch()


def failure(app, *text, **conditions):
    with pytest.raises(TextmcpError) as caught:
        app.wait_for(*text, timeout_ms=0, **conditions)
    return str(caught.value).partition("\n")[0]


def test_the_scrollback_is_searched_on_request(app):
    app.type("count 50\n")
    app.wait_for(["line 3\n", "line 49"], scrollback=True)
    app.wait_for(gone="line 3\n")
    assert 'to go from the scrollback (there stands "line 3")' in failure(
        app, gone="line 3", scrollback=True
    )
    app.wait_for("line 0", scrollback=True, fresh=True)
    assert "TX105" in failure(app, "count 50", scrollback=True, fresh=True)
    assert app.find("line 7").text == 'No match for "line 7".'
    assert app.find("line 7", scrollback=True).text == "[0,-34 6×1]  line 7"


def test_a_file_is_read_as_text(app):
    app.type("add fig\n")
    app.wait_for(regex="^fig$", file="basket.txt")
    app.wait_for(file="basket.txt")
    app.wait_for(file="receipt.txt", gone=True)
    assert failure(app, "kiwi", file="basket.txt").endswith(
        'waiting for "kiwi" in basket.txt (all of it is "pear\\nfig").'
    )
    assert "(there is no such file)" in failure(app, "kiwi", file="receipt.txt")


@pytest.mark.parametrize("name", ["../outside", "{tmp}/outside", "link", "up/outside", "../none"])
def test_nothing_outside_the_folder_is_read(tmp_path, launch, name):
    (tmp_path / "outside").write_text("private")
    (folder := tmp_path / "app").mkdir()
    (folder / "link").symlink_to("../outside")
    (folder / "up").symlink_to("..")
    problem = failure(launch(["cat"], root=folder), "private", file=name.format(tmp=tmp_path))
    assert problem.startswith("TX101") and "outside the app's folder" in problem


def test_logs_mark_a_reload_and_what_came_before_is_not_new(till, launch):
    app = launch(fixture=None, cwd=till)
    (till / "till.log").write_text("ERROR old news\n")
    assert "errors:" not in app.reload().text
    entries = [line.partition("]: ")[2] for line in app.logs().text.splitlines()]
    assert entries[1:3] == ["ERROR old news", "── reload ──"]
    app.wait_for(gone="old news", logs=True)
    app.type("log sold\n")
    app.wait_for("sold", logs=True, fresh=True)
    app.press("enter")
    assert '"sold" in the logs' in failure(app, "sold", logs=True, fresh=True)


def test_an_exit_code_must_be_that_one(app):
    assert failure(app, exit_code=0).endswith("waiting for exit code 0 (it is still running).")
    app.type("quit 3\n")
    assert app.wait_for(exit_code=3).status == "exited 3"
    assert "ended (exited 3) while waiting for exit code 0" in failure(app, exit_code=0)


def test_a_timeout_names_only_what_failed_and_what_was_there(launch):
    menu = launch(program("shop"))
    menu.press("j")
    menu.wait_for(highlight="Save")
    assert failure(menu, "Shop", highlight="Quit").endswith(
        'waiting for the highlight on "Quit" (it is on "Save").'
    )
    assert "no bridge" in failure(menu, focus="save")


def test_conditions_that_contradict_are_refused(app):
    assert "only one of" in failure(app, "a", logs=True, file="a")
    assert "Give text" in failure(app, scrollback=True)
    assert "not a regular file" in failure(app, "a", file=".")


def test_conditions_that_check_nothing_are_refused(app):
    for conditions in (
        {"text": []},
        {"text": [], "exit": True},
        {"text": ["pear", "\n"]},
        {"regex": True},
        {"regex": True, "file": "basket.txt"},
        {"gone": True},
        {"fresh": True},
        {"exit": False},
        {"quiet_ms": 0},
    ):
        assert failure(app, **conditions).startswith("TX101"), conditions
    assert app.wait_for(exit=False, gone=False, regex=False).status == "idle"
    assert app.wait_for(gone="k.wi", regex=True).status == "idle"
