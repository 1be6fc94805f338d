"""The advice for a missing extra fits the way in which textmcp was installed."""

import importlib.metadata
import json
import sys

import pytest

from textmcp.core import installation

SOURCE = "'textmcp[app,images] @ git+file:///src@main'"


@pytest.mark.parametrize(
    ("marker", "modules", "command"),
    [
        ("env/uv-receipt.toml", {"textual"}, f"uv tool install {SOURCE}"),
        ("env/pipx_metadata.json", {"textual"}, f"pipx install --force {SOURCE}"),
        ("CACHEDIR.TAG", {"textual"}, f"uvx --from {SOURCE} textmcp"),
        ("env/CACHEDIR.TAG", set(), "uv pip install 'textmcp[images]' --python '/my env/python'"),
        ("env/pyvenv.cfg", {"pip"}, "'/my env/python' -m pip install 'textmcp[images]'"),
    ],
)
def test_the_command_that_adds_an_extra(tmp_path, monkeypatch, marker, modules, command):
    (tmp_path / "env").mkdir()
    (tmp_path / marker).touch()
    vcs = {"vcs": "git", "commit_id": "abc", "requested_revision": "main"}
    (tmp_path / "direct_url.json").write_text(json.dumps({"url": "file:///src", "vcs_info": vcs}))
    installed = importlib.metadata.Distribution.at(tmp_path)
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: installed)
    monkeypatch.setattr(installation, "find_spec", modules.__contains__)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setenv("UV", "uv")
    assert installation.needs_extra("images") == f"needs the images extra: {command}"
