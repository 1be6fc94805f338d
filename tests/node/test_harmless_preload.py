"""The preloads, of the bridge and of a seed, leave every JavaScript program as it is."""

import json
import re
import shlex
import subprocess

import pytest

from tests.node.support import runtime
from textmcp.host.javascript_preload import BRIDGE, with_javascript_preload, with_preload_route

APP = """
process.stdout.on("resize", () => {});
setTimeout(() => console.log("ran with", process.argv.slice(2).join()));
"""
FREEZE = "for (const each of [console, Error, WeakMap.prototype]) Object.freeze(each);"
NODE, BUN = "NODE_OPTIONS", "BUN_OPTIONS"


@pytest.fixture
def run(launch, tmp_path):
    """Give a function that runs a program with a seed, and returns its screen and its logs."""
    (tmp_path / "app.cjs").write_text(APP)

    def run(*command):
        session = launch(list(command), seed=1, cols=200)
        reply = session.wait_for(exit=True, timeout_ms=60_000)
        assert reply.status == "exited 0", reply.text
        return reply.frame.text, session.logs().text

    return run


def write_program(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(0o755)


def write_executable(path, start, end=""):
    """Write a file as large as a small runtime, with the marks by which a real one is known."""
    write_program(path, f"\0{start}")
    with path.open("r+b") as file:
        file.seek(file.truncate(2**23))
        file.write(end.encode())


def write_compiled_bun(path, version):
    write_executable(path, f"Bun/{version}\0", "\n---- Bun! ----\n")


def variables_for(command, folder, **env):
    """Return which of the variables that a program may mind are given a preload."""
    before = {"PATH": str(folder / "bin"), **env}
    after = with_preload_route(before, shlex.split(command), folder)
    after = with_javascript_preload(after, BRIDGE / "node/preload.cjs")
    return {name for name in (NODE, BUN) if after.get(name) != before.get(name)}


@pytest.mark.parametrize("flag", ["--frozen-intrinsics", "--disable-proto=throw"])
def test_a_hardened_node(run, flag):
    assert run(runtime("node"), "--no-warnings", flag, "app.cjs", "x")[0] == "ran with x"


@pytest.mark.parametrize("name", ["node", "bun"])
def test_an_app_that_freezes_what_the_bridge_wraps(run, tmp_path, name):
    (tmp_path / "app.cjs").write_text(FREEZE + APP)
    assert run(runtime(name), "app.cjs", "x")[0] == "ran with x"


def permission_flag():
    usage = subprocess.check_output([runtime("node"), "--help"], text=True)
    return re.search(r"--(experimental-)?permission\b", usage)[0]


def test_the_permission_model_in_the_children_of_a_library(run, tmp_path):
    (tmp_path / "app.cjs").write_text('require("./sandbox.cjs"); console.log("parent")')
    (tmp_path / "sandbox.cjs").write_text(f"""
        const children = require("node:child_process");
        const args = ["--no-warnings", "{permission_flag()}", "-p", "'child'"];
        for (const name of ["spawnSync", "execFileSync", "spawn"]) {{
          children[name](process.execPath, args, {{ stdio: "inherit" }});
        }}
    """)
    screen, logs = run(runtime("node"), "app.cjs")
    assert sorted(screen.split()) == ["child"] * 3 + ["parent"] and "[console]: parent" in logs


def test_the_permission_model_behind_a_wrapper(run, tmp_path):
    line = f'exec node --no-warnings {permission_flag()} --allow-fs-read="$PWD" app.cjs "$@"'
    write_program(tmp_path / "start", f"#!/bin/sh\n{line}\n")
    screen, logs = run("./start", "x")
    assert screen == "ran with x" and "do not reach Node here" in logs


def test_buns_own_preload_runs_beside_ours(launch, tmp_path):
    (tmp_path / "own.cjs").write_text('console.log("own")')
    (tmp_path / "app.cjs").write_text("console.log(Math.random())")
    screens = [
        launch([runtime("bun"), "app.cjs"], seed=1, env=env).wait_for(exit=True).frame.text
        for env in ({}, {"BUN_INSPECT_PRELOAD": "./own.cjs"})
    ]
    assert screens[1] == f"own\n{screens[0]}"


def test_a_compiled_bun_program_has_the_bridge_and_passes_no_flag_on(run, tmp_path):
    (tmp_path / "app.cjs").write_text("""
        const child = Bun.spawnSync(["sh", "-c", "printf [$BUN_OPTIONS]"]);
        console.log([...process.execArgv, ...process.argv.slice(2), child.stdout].join());
    """)
    build = [runtime("bun"), "build", "--compile", "app.cjs", "--outfile", "app"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    screen, logs = run("./app", "x")
    (tmp_path / "app").unlink()  # It is as large as Bun.
    assert screen == "x,[]" and "[console]: x,[]" in logs


def test_a_child_gets_nothing_that_deno_or_an_older_compiled_bun_obeys(run):
    words = run("sh", "-c", 'printf "%s\\n" $NODE_OPTIONS $BUN_OPTIONS')[0].split()
    assert len(words) == 2 and all(word.startswith("--require=") for word in words)


def test_a_deno_that_loads_them_anyway_is_asked_for_nothing(run, tmp_path):
    (tmp_path / "deno.cjs").write_text("""
        const ask = () => console.log("asked");
        const process = new Proxy({}, { get: ask });
        for (const script of globalThis.process.argv.slice(2)) {
          const source = require("fs").readFileSync(script, "utf8");
          require("vm").runInNewContext(source, { Deno: {}, process, require: ask });
        }
    """)
    scripts = [BRIDGE / "node/preload.cjs", BRIDGE / "pins/hook.cjs"]
    assert run(runtime("node"), "deno.cjs", *scripts)[0] == ""


@pytest.mark.parametrize(
    ("version", "arguments", "is_preloaded"),
    [
        ("20.20.2", "--experimental-permission --allow-fs-read=. app.js", False),
        ("20.20.2", "--experimental-permission '--allow-fs-read=*' app.js", True),
        ("20.20.2", f"--experimental-permission --allow-fs-read={BRIDGE} app.js", True),
        ("20.20.2", "--experimental-policy=policy.json app.js", False),
        ("20.20.2", "app.js --permission write", True),
        ("22.13.0", "--permission --allow-fs-read=. app.js", False),
        ("26.1.0", "--permission app.js", True),
        ("26.1.0", "--permission -e 'import(\"./app.js\")'", False),
        ("26.1.0", "--permission", False),
    ],
)
def test_which_nodes_may_read_a_preload(tmp_path, version, arguments, is_preloaded):
    write_executable(tmp_path / "bin/node", f"/release/v{version}/")
    assert (NODE in variables_for(f"node {arguments}", tmp_path)) == is_preloaded


def test_where_a_restriction_is_found(tmp_path):
    strict = "node --experimental-permission app.js"
    scripts = {"start": "npm run strict", "strict": strict, "plain": "node app.js"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / "Makefile").write_text(f"run: strict\nplain:\n\tnode app.js\nstrict:\n\t{strict}\n")
    (tmp_path / "remarks.js").write_text(f"// Try {strict}\nrun(); /* or\n{strict} */")
    (tmp_path / "parent.js").write_text('spawn(process.execPath, ["--permission", "-e", code])')
    (tmp_path / "notes.md").write_text(strict)
    write_program(tmp_path / "bin/tool", "#!/usr/bin/env -S node --experimental-permission\n")
    write_program(tmp_path / "commented", f"#!/bin/sh\n# {strict}\nnode app.js\n")
    for command in ("npm start", "make run", "node parent.js", "env A=1 tool", f"sh -c '{strict}'"):
        assert variables_for(command, tmp_path) == set(), command
    for command in (
        "npm run plain",
        "make -s plain",
        "node remarks.js",
        "shop --permission write",
        "node app.js notes.md",
        "./commented",
    ):
        assert variables_for(command, tmp_path) == {NODE}, command
    assert variables_for("node app.js", tmp_path, NODE_OPTIONS="--permission") == set()


@pytest.mark.parametrize(("version", "expected"), [("1.3.6", {NODE}), ("1.3.7", {NODE, BUN})])
def test_which_compiled_bun_programs_get_options(tmp_path, version, expected):
    packages = tmp_path / "node_modules"
    write_compiled_bun(packages / "shop-linux/bin/shop", version)
    write_program(packages / "shop/bin/cli.js", "#!/usr/bin/env node\n")
    (packages / "shop/package.json").write_text('{"optionalDependencies": {"shop-linux": "1"}}')
    write_program(packages / "shop-linux/run", '#!/bin/sh\nexec "$(dirname "$0")/bin/shop"\n')
    for command in ("shop-linux/bin/shop", "shop-linux/run", "shop/bin/cli.js"):
        assert variables_for(f"node_modules/{command}", tmp_path) == expected, command


def test_packaged_programs(tmp_path):
    for name, ignores_options in (("old", "false"), ("new", "true")):
        setting = f'"node_without_node_options": {ignores_options}'
        write_executable(tmp_path / name, setting, "PKG_EXECPATH")
    write_executable(tmp_path / "electron/shop", "")
    write_program(tmp_path / "electron/resources/app.asar", "")
    found = [variables_for(command, tmp_path) for command in ("./old", "./new", "electron/shop")]
    assert found == [set(), {NODE}, set()]


@pytest.mark.parametrize("manifest", ["", "[]", '{"scripts": 1}', '{"scripts": {"a": "npm a"}}'])
def test_an_odd_manifest_or_word_does_not_stop_the_launch(tmp_path, manifest):
    (tmp_path / "package.json").write_text(manifest)
    (tmp_path / "loop").symlink_to("loop")
    assert variables_for(f"npm a loop {'x' * 5000} node {'-a' * 99}", tmp_path) == {NODE}
