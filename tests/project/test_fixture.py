import stat

import pytest

from textmcp import TextmcpError
from textmcp.core.stored_file import StoredFile
from textmcp.project.fixture import MAX_BYTES, read_fixture, unpack

FILE, LINK = stat.S_IFREG | 0o644, stat.S_IFLNK | 0o777


def test_a_folder_comes_back_as_it_was(tmp_path):
    source, copy = tmp_path / "source", tmp_path / "copy"
    (source / "empty").mkdir(parents=True)
    (source / "run.sh").write_bytes(b"\xff\0")
    (source / "run.sh").chmod(0o755)
    (source / "link").symlink_to(source / "run.sh")
    copy.mkdir()
    unpack(read_fixture(source), copy)
    assert read_fixture(copy) == read_fixture(source)
    assert (copy / "link").resolve() == copy / "run.sh"


@pytest.mark.parametrize(
    "files",
    [
        [("../escaped", FILE, b"x")],
        [("{outside}/escaped", FILE, b"x")],
        [("link", LINK, b".."), ("link/escaped", FILE, b"x")],
        [("link", LINK, b".."), ("link/escaped", LINK, b"x")],
        [("link", LINK, b"../escaped")],
    ],
)
def test_unpacking_stays_in_its_folder(tmp_path, files):
    (tmp_path / "inside").mkdir()
    stored = [StoredFile(path.format(outside=tmp_path), *rest) for path, *rest in files]
    with pytest.raises(TextmcpError, match="TX115 Cannot unpack"):
        unpack(stored, tmp_path / "inside")
    assert [path.name for path in tmp_path.iterdir()] == ["inside"]


def test_the_size_limit(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(TextmcpError, match=r"TX117 .* 10 MiB"):
        read_fixture(tmp_path)


def test_a_program_inside_the_fixture_is_warned_of(launch, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/shop.sh").write_text("cat")
    inside = launch(["sh", "shop.sh"], fixture=tmp_path / "shop")
    assert "warning [textmcp]: shop.sh lies inside the fixture" in inside.logs().text
    assert "warning" not in launch(["cat", "shop.sh"], fixture=tmp_path / "shop").logs().text
