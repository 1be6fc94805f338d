"""This runs a command so that file modes bind it, even where the tests run as root."""

import os

from tests.support import require


def without_privileges(command):
    if os.getuid():
        return command
    return [require("setpriv"), "--bounding-set=-dac_override,-dac_read_search,-fowner", *command]
