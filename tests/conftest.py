from contextlib import ExitStack

import pytest

from textmcp import Session


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def launch(tmp_path):
    """Start a session in the test's own folder, and close it afterwards."""
    with ExitStack() as sessions:

        def start(command=None, **options):
            return sessions.enter_context(Session.launch(command, **{"root": tmp_path} | options))

        yield start
