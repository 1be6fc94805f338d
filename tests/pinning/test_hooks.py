"""Where an app can't be traced, the hooks give it what the tracer would, or say that they can't."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import furnish, python, require
from textmcp.host import pinning_hooks
from textmcp.host.pinning_hooks import PinningHooks, traced_environment
from textmcp.host.pins import Clock, Pins

CLOCK = "2030-01-02T03:04:05.9996Z"
PINS = Pins(Clock(1_893_553_445 * 10**9, runs=False), seed=1)
PYTHON_FAMILY = """import os, random, secrets, subprocess, sys, threading, uuid
def show():
    numbers = random.randrange(1000), random.Random().randrange(1000), secrets.token_hex(4)
    print(*numbers, uuid.uuid4(), os.urandom(3).hex(), "".join(set("abcdefghij")), flush=True)
show()
if not sys.argv[1:]:
    child = [sys.executable, __file__, "child"]
    thread = threading.Thread(target=lambda: (show(), subprocess.run(child)))
    thread.start()
    thread.join()
    subprocess.run(["true"])
    if not os.fork():
        show()
        os.execv(sys.executable, child)
    os.wait()
    subprocess.run(child, env=dict(os.environ), close_fds=False)
    os.system("node -p 'Math.random()'; node -p 'Math.random()'; true")
"""
NODE_FAMILY = """const { randomBytes, randomUUID } = require("crypto");
const { fork, spawnSync } = require("child_process");
const { isMainThread, Worker } = require("worker_threads");
console.log(Math.random(), randomUUID(), randomBytes(4).toString("hex"));
if (isMainThread && !process.argv[2]) {
  spawnSync("true");
  spawnSync("node", [__filename, "child"], { stdio: "inherit", env: { ...process.env } });
  fork(__filename, ["child"]).on("exit", () => new Worker(__filename));
}
"""
PYTHON_DATES = """import logging, pickle, sqlite3, time, uuid
from datetime import date, datetime, timezone
print(time.time(), time.clock_gettime_ns(time.CLOCK_REALTIME), time.clock_gettime(0), time.ctime())
print(date.today(), datetime.today(), datetime.now(timezone.utc), uuid.uuid1().time)
print(logging.Formatter("%(asctime)s").format(logging.makeLogRecord({})))
print(pickle.loads(pickle.dumps(time.time_ns))())
print(*sqlite3.Connection(":memory:").execute("select current_timestamp").fetchone())
"""
NODE_DATES = """const format = new Intl.DateTimeFormat("en", { dateStyle: "short" });
console.log(Date.now(), Date(), new Date(), format.format(), format.formatToParts()[4].value);
console.log(Math.floor(performance.timeOrigin), new File([], "a").lastModified);
console.log(require("vm").runInNewContext("Date.now() + Intl.DateTimeFormat().format()"));
console.log(`${globalThis.Temporal?.Now.instant()} ${globalThis.Temporal?.Now.plainDateISO()}`);
"""


@pytest.fixture
def both_ways(output, tmp_path, monkeypatch):
    """Give a function that returns what a script prints, once it is the same with and without
    tracing.
    """

    def run(name, source, **pins):
        furnish(tmp_path, {name: source})
        runtime = [sys.executable] if name.endswith(".py") else [require("node"), "--no-warnings"]
        command = [*runtime, str(tmp_path / name)]
        first = output(command, **pins)
        monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
        assert output(command, **pins) == first
        return first

    return run


def run_hooked(command, folder, before=lambda hooks: None):
    """Return what `command` prints under the hooks, and the problems that they report."""
    with closing(PinningHooks(PINS, "of a test", command, folder, dict(os.environ))) as hooks:
        before(hooks)
        run = subprocess.run(hooks.command, env=hooks.env, capture_output=True, check=True)
        assert not run.stderr
        return run.stdout.decode().split(), hooks.take_problems()


def test_python_draws_what_saved_tests_hold(both_ways):
    require("gcc"), require("node")
    words = both_ways("app.py", PYTHON_FAMILY, seed=1)
    assert (words[0], words[2], words[5]) == ("625", "7201bb29", "acfdbgehij")
    assert words[3].startswith("1284c4f2")


def test_node_draws_what_saved_tests_hold(both_ways):
    assert both_ways("app.cjs", NODE_FAMILY, seed=1)[0] == "0.6057404645823142"


@pytest.mark.parametrize(
    ("name", "source"), [("a.py", PYTHON_DATES), ("a.cjs", NODE_DATES)], ids=["python", "node"]
)
def test_the_real_date_does_not_show(both_ways, name, source):
    require("gcc")
    assert both_ways(name, source, clock=CLOCK)[0].startswith("1893553445")


def test_a_library_that_edits_the_real_functions_gets_them(tmp_path):
    (tmp_path / "_time_machine.py").write_text("""import datetime, time
print(type(time.time).__name__, type(datetime.datetime.now).__name__)""")
    source = f"import sys; sys.path.append({str(tmp_path)!r}); import _time_machine"
    words, [problem] = run_hooked(python(source), tmp_path)
    assert words == ["builtin_function_or_method"] * 2 and "time-machine" in problem


def test_a_method_pickles_by_its_function_as_in_cloudpickle(tmp_path):
    source = """import datetime, pickle
print(pickle.loads(pickle.dumps(datetime.date.today.__func__))(datetime.date).year)"""
    assert run_hooked(python(source), tmp_path) == (["2030"], [])


def test_the_users_hash_seed_is_kept(both_ways):
    require("gcc")
    both_ways("a.py", "print(hash('a'))", seed=1, env={"PYTHONHASHSEED": "2"})


def test_the_restart_leaves_no_trace(tmp_path):
    require("gcc")
    source = "import os; print(*os.environ.values(), *os.environ)"
    words, problems = run_hooked(python(source), tmp_path)
    assert not problems
    assert not [word for word in words if "hooks.so" in word or word == "TEXTMCP_RESTARTED"]


@pytest.mark.parametrize("library", ["missing", "ignored"])
def test_without_the_library_sets_keep_an_order_and_the_cause_is_told(tmp_path, library):
    def spoil(hooks):
        (path := hooks.folder / "hooks.so").unlink()
        if library == "ignored":
            subprocess.run(["gcc", "-shared", "-xc", os.devnull, "-o", path], check=True)

    require("gcc")
    command = python("import random; print(random.randrange(1000), hash('a'))")
    (words, [problem]), (again, _) = (run_hooked(command, tmp_path, spoil) for _ in range(2))
    assert words == again and words[0] == "625"
    assert {"missing": "no C compiler", "ignored": "ignores a preloaded"}[library] in problem


def test_the_logs_tell_what_a_hook_could_not_do(launch, monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    monkeypatch.setattr(pinning_hooks, "_compiled_hooks", lambda: None)
    session = launch(python("input('ready')"), seed=1)
    session.wait_for("ready", timeout_ms=30_000)
    assert "there is no C compiler" in session.logs().text


def test_an_app_outlives_the_loss_of_the_clocks_file(tmp_path):
    source = "import os, time; os.unlink(os.environ['TEXTMCP_PINS'] + '/clock'); print(time.time())"
    assert run_hooked(python(source), tmp_path)[0] == ["1893553445.0"]


@pytest.mark.parametrize("is_traced", [True, False])
def test_node_gets_its_values_though_it_may_open_no_file(tmp_path, is_traced):
    denial = "for (const name of ['openSync', 'readFileSync', 'mkdirSync']) {"
    denial += "const fs = require('fs'), real = fs[name];"
    denial += "fs[name] = (path, ...rest) => /js$/.test(path) ? real(path, ...rest) : denied(); }"
    furnish(tmp_path, {"deny.cjs": denial})
    env = traced_environment(dict(os.environ), PINS)
    command = [require("node"), "-p", "Math.random() + ' ' + Date.now()"]
    with closing(PinningHooks(PINS, "of a test", command, tmp_path, dict(os.environ))) as hooks:
        env = env if is_traced else hooks.env
        env["NODE_OPTIONS"] = f"--require {tmp_path}/deny.cjs {env['NODE_OPTIONS']}"
        number, now = subprocess.check_output(command, env=env, text=True).split()
    assert number == "0.6057404645823142"
    assert is_traced or now == "1893553445000"


def test_node_runs_on_and_says_so_if_it_cannot_be_seeded(tmp_path):
    def freeze(hooks):
        furnish(tmp_path, {"freeze.cjs": "Object.freeze(Math)"})
        hooks.env["NODE_OPTIONS"] = f"--require {tmp_path}/freeze.cjs {hooks.env['NODE_OPTIONS']}"

    words, [problem] = run_hooked([require("node"), "-p", "Date.now()"], tmp_path, freeze)
    assert words == ["1893553445000"] and problem.startswith("The seed is not applied in Node")


@pytest.mark.skipif(sys.platform != "linux", reason="it imitates macOS with LD_PRELOAD")
@pytest.mark.parametrize("command", [["./script"], ["./env", "A=1", "./env", "./script"]])
def test_libfaketime_outlives_an_env_that_drops_it_as_on_macos(tmp_path, monkeypatch, command):
    variable, real_env = pinning_hooks.PRELOAD, shutil.which("env")
    files = {
        "env": f'#!/bin/sh\nunset {variable}\nexec {real_env} "$@"\n',
        "script": f"#!{tmp_path}/env {require('bash')}\necho ${variable}\n",
    }
    furnish(tmp_path, files)
    for name in files:
        (tmp_path / name).chmod(0o755)
    if not (library := require("faketime") and pinning_hooks.find_libfaketime()):
        pytest.skip("libfaketime is in no usual folder")
    with monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        mac.setattr(pinning_hooks, "PROTECTED_ON_MACOS", re.compile("/System"))
        hooks = PinningHooks(
            PINS._replace(seed=None), "of a test", command, tmp_path, dict(os.environ)
        )
    with closing(hooks):
        shown = subprocess.check_output(hooks.command, cwd=tmp_path, env=hooks.env, text=True)
    assert shown.strip() == str(library)
