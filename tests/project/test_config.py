import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textmcp import TextmcpError
from textmcp.project.config import has_config, load_config
from textmcp.project.launch import Launch
from textmcp.project.settings import Config, parse_config

CLEAN = """\
command = "python '{root}/my shop.py'"
cols = 120
theme = "dark"
env = { SHOP_MODE = "demo" }
log_files = ["shop.log"]

[routes."/orders/[id]"]
args = ["--order", "{id}"]
"""


def load(folder, text, name="textmcp.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(folder)


def test_a_config(tmp_path):
    config = load(tmp_path, CLEAN)
    assert config.command == ["python", "{root}/my shop.py"]
    assert (config.cols, config.rows, config.env) == (120, 32, {"SHOP_MODE": "demo"})
    assert config.routes["/orders/[id]"].args == ["--order", "{id}"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("cols", "Cols").replace("dark", "Dark").replace("log_files", "LOG-FILES"),
        "[tool.textmcp]\n" + CLEAN.replace("[routes", "[tool.textmcp.routes"),
    ],
)
def test_as_people_save_it(tmp_path, text):
    assert load(tmp_path, text) == load(tmp_path, CLEAN)


def test_pyproject_and_flags(tmp_path):
    load(tmp_path, "[project]\nname = 'x'\n[tool.textmcp]\ncols = 50\nrows = 9", "pyproject.toml")
    config = Launch.of(tmp_path, cols=70, rows=None).config
    assert (config.cols, config.rows) == (70, 9)
    assert Launch.of(tmp_path, use_config=False).config == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("comand = 'vim'", "unknown key 'comand'. Did you mean 'command'"),
        ("cols = 5", "cols: should be greater than or equal to 10"),
        ("cols = 50\nCOLS = 60", "cols is set twice"),
        ("masks = ['(']", "masks.0: Bad regex"),
        ("base_url = 'localhost:80'", "base_url: should be like http://"),
        ("[routes.orders]", "routes.orders: should start with /"),
        ("[routes.'/a']\nkeys = 'entr'", "entr"),
        ("[routes.'/a']\nshow = 'x'", "Did you mean 'shows'"),
        ('command = "vim \'x"', "No closing quotation"),
        ("cols = ", r"line 1|end of document"),
        ("cols = 50".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(TextmcpError, match=f"TX110 .*textmcp.toml.*({message})"):
        load(tmp_path, text)


VALUES = st.recursive(
    st.one_of(st.integers(), st.booleans(), st.floats(), st.text(max_size=8)),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.dictionaries(st.sampled_from(list(Config.model_fields)), VALUES, max_size=3))
def test_any_table_is_taken_whole_or_refused(values):
    with contextlib.suppress(TextmcpError):
        config = parse_config(values, "test")
        assert parse_config(config.model_dump(), "again") == config


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("# See [tool.textmcp]\n[project]", False),
        ('[project]\nreadme = """\n[tool.textmcp]\n"""', False),
        ("[tool.textmcp-extras]", False),
        ("# [tool.textmcp]\nbroken =", False),
        ("[tool.textmcp]", True),
        ("[tool]\ntextmcp.cols = 50", True),
        ('[tool."textmcp".env]', True),
        ("[tool.textmcp]\nbroken =", True),
    ],
)
def test_only_a_real_table_makes_a_pyproject_a_config(tmp_path, text, counts):
    (tmp_path / "pyproject.toml").write_text(text)
    assert has_config(tmp_path) == counts
