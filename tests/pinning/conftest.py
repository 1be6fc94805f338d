import re

import pytest

from textmcp.host import linux


@pytest.fixture
def traceable():
    if not linux.has_proc():
        pytest.skip("tracing needs Linux")


@pytest.fixture
def output(launch):
    """Give a function that runs a program to its end, and returns the words that it printed."""

    def run(command, **options):
        with launch(command, cols=200, **options) as session:
            reply = session.wait_for(exit=True, timeout_ms=60_000)
            assert reply.status == "exited 0", reply.text
            return re.split(r"\s+", reply.frame.text.strip())

    return run
