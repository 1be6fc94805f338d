import platform
import subprocess

import pytest

from tests.support import TEXTMCP, furnish, python, require

PYTHON = """import os, random, uuid
def show():
    print(random.random(), uuid.uuid4(), os.urandom(8).hex(), random.Random().random(), flush=True)
print("".join(set("abcdefghijklmnop")))
show()
if os.fork():
    os.wait()
show()
"""
THREADS = """import os, threading
drawn = {}
threads = [threading.Thread(target=lambda n=n: drawn.update({n: os.urandom(8)})) for n in range(8)]
for step in (threading.Thread.start, threading.Thread.join):
    list(map(step, threads))
print(*(drawn[n].hex() for n in range(8)))
"""
NODE = """import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { execFileSync } from "node:child_process";
console.log(Math.random(), randomUUID(), crypto.randomUUID(), randomInt(2 ** 40));
console.log(crypto.getRandomValues(new Uint32Array(2)).join());
execFileSync("node", ["-p", "Math.random()"], { stdio: "inherit" });
randomBytes(8, (_, bytes) => console.log(bytes.toString("hex")));
"""
BASH = """echo $RANDOM$RANDOM $SRANDOM $(cat /proc/sys/kernel/random/uuid)
for _ in 1 2; do head -c 200000 /dev/urandom | cksum | cut -d' ' -f1; done"""
# This runs a command under a filter that lets `personality` only be queried, much as in Docker.
IN_DOCKER = """import ctypes, os, platform, struct, sys
number = {"x86_64": 135, "aarch64": 92}[platform.machine()]
load, jump_if, give, allow, refuse = 0x20, 0x15, 6, 0x7FFF0000, 0x50001
steps = [(load, 0, 0, 0), (jump_if, 0, 3, number), (load, 0, 0, 16), (jump_if, 1, 0, 2**32 - 1)]
steps += [(give, 0, 0, refuse), (give, 0, 0, allow)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert not prctl(38, 1, 0, 0, 0)
assert not prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)))
os.execv(sys.argv[1], sys.argv[1:])
"""


def command_for(language):
    return {
        "python": lambda: python(PYTHON),
        "threads": lambda: python(THREADS),
        "node": lambda: [require("node"), "--input-type=module", "-e", NODE],
        "bash": lambda: [require("bash"), "-c", BASH],
    }[language]()


def assert_follows_the_seed(output, command):
    first, again, other = (output(command, seed=seed) for seed in (0, 0, 1))
    assert first == again
    assert len({*first, *other}) == 2 * len(first) > 8


@pytest.mark.usefixtures("traceable")
@pytest.mark.parametrize("language", ["python", "threads", "node", "bash"])
def test_values_repeat_with_the_seed_and_never_within_a_run(output, language, tmp_path):
    (tmp_path / "textmcp.toml").write_text("bridge = false")
    assert_follows_the_seed(output, command_for(language))


@pytest.mark.usefixtures("traceable")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="Bash is patched on x86-64 only")
def test_the_seed_fixes_subshells_and_a_bash_that_reads_no_hook(output):
    script = "r() { echo $RANDOM$RANDOM; }; r; (r); echo $(r) $(r); r | cat"
    assert_follows_the_seed(output, [require("bash"), "--posix", "-c", script])


@pytest.mark.usefixtures("traceable")
def test_a_random_device_gives_the_same_bytes_while_the_tracer_is_busy(output):
    script = "for _ in $(seq 30); do head -c 200000 /dev/urandom | cat | cksum; done"
    command = [require("bash"), "-c", script]
    assert output(command, seed=0) == output(command, seed=0)


@pytest.mark.parametrize("language", ["python", "node"])
def test_values_repeat_with_the_seed_without_tracing(output, language, monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    assert_follows_the_seed(output, command_for(language))


@pytest.mark.usefixtures("traceable")
def test_a_failure_names_a_system_that_will_not_fix_addresses(tmp_path):
    config = 'command = ["echo", "here"]\nseed = 1'
    furnish(
        tmp_path,
        {"textmcp.toml": config, "a.steps": "launch\n| here\n", "b.steps": "launch\n| gone\n"},
    )
    command = [*python(IN_DOCKER), TEXTMCP, "test", "a.steps", "b.steps", "--yes"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.count("ADDR_NO_RANDOMIZE")) == (1, 1), run
