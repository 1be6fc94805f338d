"""A machine that has none of the tests' programs gets them all, and no test hides a need."""

import shutil
import subprocess
import sys

import pytest

from tests.support import PACKAGES, REPOSITORY, require


def test_what_is_missing_is_installed(tmp_path):
    def program(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    for installer in ("apt-get", "brew"):
        program(installer, f"echo \"$@\" > '{tmp_path}/asked'")
    program("sudo", 'exec "$@"')
    program("vim", "")
    (tmp_path / "env").symlink_to(shutil.which("env"))
    (tmp_path / "python3").symlink_to(sys.executable)

    command = [require("bash"), REPOSITORY / ".ci/install"]
    subprocess.run(command, env={"PATH": str(tmp_path)}, check=True)

    asked = set((tmp_path / "asked").read_text().split())
    programs = {name for name in PACKAGES if not name.startswith("/")}
    assert {PACKAGES[name] for name in programs} - asked - {"-"} == {"vim"}


def test_a_program_that_is_not_listed_fails_even_where_it_is_installed():
    with pytest.raises(AssertionError, match=r"add sh to tests/programs\.txt"):
        require("sh")


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_an_absent_program_fails_ci_and_skips_elsewhere(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome.Exception, match="fzf is not installed"):
        require("fzf")
