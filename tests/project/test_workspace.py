import json
import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support import TEXTMCP, eventually, python, textmcp
from textmcp import TextmcpError
from textmcp.host import ports
from textmcp.project.home import with_home


def service_pid(app):
    return int(re.findall(r"info \[api\]: listening as (\d+)", app.logs().text)[-1])


def with_service(root, command, more=""):
    service = f"[[services]]\nname = 'db'\ncommand = {json.dumps(command)}\n{more}"
    (root / "textmcp.toml").write_text(f"command = 'cat'\n{service}")


def test_a_fresh_home_hides_history_and_keeps_toolchains(tmp_path):
    for folder in (".cargo", "Library/Caches/go-build", "data/hatch"):
        (tmp_path / folder).mkdir(parents=True)
    own = {"HOME": str(tmp_path), "HISTFILE": "h", "GOPATH": "g"}
    env = with_home(own | {"XDG_DATA_HOME": f"{tmp_path}/data"}, tmp_path / "new")
    assert env["XDG_DATA_HOME"] == f"{tmp_path}/new/.local/share"
    assert (env["CARGO_HOME"], env["GOPATH"]) == (f"{tmp_path}/.cargo", "g")
    assert env["GOCACHE"] == f"{tmp_path}/Library/Caches/go-build"
    assert env["HATCH_DATA_DIR"] == f"{tmp_path}/data/hatch"
    assert not {"HISTFILE", "RUSTUP_HOME"} & env.keys()


def test_a_reserved_port_is_given_to_no_one_else(monkeypatch):
    with ExitStack() as held:
        first = held.enter_context(ports.reserved_port())
        monkeypatch.setattr(ports, "PORTS", [first])
        assert held.enter_context(ports.reserved_port()) != first


def test_a_service_outlives_a_reload_but_not_a_fresh_one_or_the_session(till, launch):
    app = launch(profile="online")
    first = service_pid(app)
    assert "says request 1" in app.type("get /loud\n").text  # It logs more than a terminal holds.
    app.reload()
    assert "request 2" in app.fetch("/pears").text
    app.wait_for("GET /pears", logs=True)
    app.reload(fresh=True)
    assert "request 1" in app.fetch("/").text
    second = service_pid(app)
    app.close()
    assert not psutil.pid_exists(first) and not psutil.pid_exists(second)


def test_a_service_that_dies_is_an_error_and_a_reload_starts_it_again(till, launch):
    app = launch(profile="online")
    psutil.Process(service_pid(app)).kill()
    assert "errors: 1 new" in app.wait_for("killed SIGKILL", logs=True).text
    app.reload()
    assert "request 1" in app.fetch("/").text


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        (["sh", "-c", "echo no room; exit 3", "{port}"], "exited 3 as it started.\nno room$"),
        (["sh", "-c", "printf done", "{port}"], "exited 0 as it started.\ndone$"),
        (python("raise SystemExit('no port')"), "exited 1 as it started.\nno port$"),
        (["no-such-db"], "did not start. Cannot start 'no-such-db'"),
    ],
)
def test_a_service_that_fails_to_start_says_why(tmp_path, launch, command, problem):
    with_service(tmp_path, command)
    with pytest.raises(TextmcpError, match=f"TX103 The service db {problem}"):
        launch()


def test_a_service_that_never_listens_is_exit_125(tmp_path):
    with_service(tmp_path, ["sh", "-c", "cat", "{port}"], "timeout = 0.1")
    (tmp_path / "a.steps").write_text('press "a"')
    run = textmcp("test", "a.steps", "--yes", cwd=tmp_path)
    assert run.returncode == 125
    assert "The service db did not listen on its port within 0.1 s" in run.stdout


def test_a_service_without_a_port_may_just_prepare_something(tmp_path, launch):
    with_service(tmp_path, python("open('made', 'w').write('ready')"))
    assert launch(["cat", "made"]).read_frame().frame.text == "ready"


def test_a_service_ends_when_textmcp_is_killed(till):
    command = [TEXTMCP, "run", "--profile", "online"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"till plain\n"
        family = psutil.Process(run.pid).children(recursive=True)
        service = next(each for each in family if "api.py" in " ".join(each.cmdline()))
        run.kill()
    eventually(lambda: not service.is_running())


def test_tests_that_show_a_port_and_a_home_pass_side_by_side(till, launch):
    with launch(profile="online", journal=till / "session.db") as app:
        assert re.search(r":\d+ says request 1", app.type("get /\n").text)
        app.type("note first\n")
        app.save("a")
        app.save("b", format="steps")
    run = textmcp("test", "recordings", "session.db", "--yes", "-j3")
    assert "3 passed" in run.stdout, run.stdout
    assert f"beside {sys.executable}" in run.stderr


@pytest.mark.parametrize("key", ["services", "profiles"])
def test_no_test_can_name_a_service(till, launch, key):
    services = [{"command": ["touch", "started"]}]
    value = services if key == "services" else {"empty": {"services": services}}
    launch(profile="empty", journal=till / "a.db").close()
    with closing(sqlite3.connect(till / "a.db")) as db, db:
        edit = "update meta set value = json_set(value, ?, json(?)) where key = 'launch'"
        db.execute(edit, (f"$.{key}", json.dumps(value)))
    (till / "a.steps").write_text(f'launch profile="empty" {key}={json.dumps(value)}')
    for test in ("a.db", "a.steps"):
        run = textmcp("test", test, "--yes")
        assert run.returncode == 2
        assert f"{key} can be set only in the project's config" in run.stdout + run.stderr
