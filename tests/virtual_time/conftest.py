import pytest

from textmcp.host import linux


@pytest.fixture(autouse=True)
def traceable():
    if not linux.has_proc():
        pytest.skip("virtual time needs Linux")
