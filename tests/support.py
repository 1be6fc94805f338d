import os
import shutil

import pytest


def require(program):
    """The path of a system program. Its absence skips a user's test and fails CI's."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path
