"""An app is built once, in the project and on the real clock, and a run only starts it."""

import os
import pwd
import time
from pathlib import Path

import pytest

from tests.project.support import assert_passes, expecting, shell
from tests.support import configure, furnish, require, snapshot, textmcp
from textmcp import TextmcpError

CLOCK = "2040-01-02T03:04:05Z"
CRATE = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"',
    "src/main.rs": """fn main() {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
        println!("done {:?} in {}", std::env::args().nth(1), 1970 + now / 31_556_952);
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }""",
}
MODULE = {
    "go.mod": "module example.com/shop\ngo 1.18",
    "main.go": """package main
    import ("os"; "time")
    func main() { println("done", len(os.Args), "in", time.Now().Year()); os.Stdin.Read([]byte{0}) }
    """,
}


@pytest.fixture
def toolchains(home, monkeypatch):
    """Leave the compilers where they are installed, and put their caches in the test's home."""
    installed = Path(pwd.getpwuid(os.getuid()).pw_dir, ".rustup")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(installed)))
    monkeypatch.setenv("CARGO_HOME", str(home / ".cargo"))
    monkeypatch.setenv("GOCACHE", str(home / ".cache/go-build"))


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_one_build_serves_every_test(project, home, jobs):
    furnish(project, {f"recordings/{n}.steps": expecting("made") for n in range(3)})
    build = ["sh", "-c", "date +%Y >>~/builds; echo made >app.txt"]
    configure(project, build=build, command=shell("cat app.txt"), clock=CLOCK)
    assert_passes(jobs)
    assert (home / "builds").read_text() == time.strftime("%Y\n")
    assert (project / "app.txt").exists()


def test_a_failed_build_is_shown_and_tells_bisect_to_skip(project):
    furnish(project, {"recordings/a.steps": expecting()})
    configure(project, build=["sh", "-c", "echo no such crate >&2; exit 3"], command=shell("true"))
    run = textmcp("test")
    assert run.returncode == 125
    assert "exited 3" in run.stdout and "no such crate" in run.stdout


def test_reload_builds_again_and_recovers_from_a_failure(project, launch):
    furnish(project, {"source": "one"})
    configure(project, build="cp source {build}/app", command=shell("cat {build}/app"))
    app = launch(root=project)
    assert "one" in app.read_frame().text
    (project / "source").unlink()
    with pytest.raises(TextmcpError, match="The build `cp source"):
        app.reload()
    furnish(project, {"source": "two"})
    assert "two" in app.reload().text


@pytest.mark.parametrize(
    ("tool", "files", "command", "shows"),
    [
        ("cargo", CRATE, "cargo run --quiet -- -x", 'Some(\\"-x\\") in 2040'),
        ("go", MODULE, "go run . -x", "2 in 2040"),
    ],
)
def test_a_compiler_never_sees_the_fixed_clock(
    project, home, toolchains, tool, files, command, shows
):
    require(tool)
    furnish(project, files | {"recordings/a.steps": expecting(shows)})
    # Each tool deletes from its cache what the clock says has not been used for long.
    others = {".cache/go-build/00/00-a": "", ".cargo/registry/cache/index-0/other-1.0.0.crate": ""}
    furnish(home, others)
    configure(project, command=command, clock=CLOCK)
    assert_passes()
    assert others.keys() <= snapshot(home).keys()
    assert max(path.stat().st_mtime for path in home.rglob("*")) <= time.time()


def test_a_script_that_compiles_on_a_fixed_clock_leaves_the_users_cache_alone(
    project, home, toolchains, launch
):
    require("go")
    furnish(project, MODULE)
    before = snapshot(furnish(home, {".cache/go-build/00/00-a": ""}))
    app = launch(["sh", "-c", "go run ."], root=project, clock=CLOCK)
    app.wait_for("in 2040", timeout_ms=100_000)
    app.close()
    assert {name: data for name, data in snapshot(home).items() if "cache" in name} == {
        name: data for name, data in before.items() if "cache" in name
    }


@pytest.mark.parametrize(("tool", "files"), [("cargo", CRATE), ("go", MODULE)])
def test_init_builds_once_and_its_test_follows_the_source(project, toolchains, tool, files):
    counter = f'#!/bin/sh\necho >>{project.parent}/builds\nexec {require(tool)} "$@"\n'
    (furnish(project.parent, {f"bin/{tool}": counter}) / "bin" / tool).chmod(0o755)
    env = {"PATH": f"{project.parent}/bin:{os.environ['PATH']}"}
    furnish(project, files)
    run = textmcp("init", env=env)
    assert run.returncode == 0, run.stderr
    assert (project.parent / "builds").read_text() == "\n"
    assert_passes()
    furnish(project, {name: text.replace("done", "gone") for name, text in files.items()})
    assert textmcp("test").returncode == 1
