"""This module reserves free TCP ports on loopback, for programs that are yet to start."""

import random
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager

# No system hands these out by itself, so none is taken between our look and the program's bind.
# The range is narrow, so that a comparison can ignore a port and hardly any other number.
PORTS = range(28_000, 29_000)
ANY_PORT = r"(?<!\d)28\d{3}(?!\d)"
SERVICE_PORT = re.compile(r"\{([\w-]+)\.port\}")  # A config names a service's port so.
LOOPBACKS = ("127.0.0.1", "::1")


@contextmanager
def reserved_port() -> Iterator[int]:
    """Yield a free TCP port, which no other textmcp process will pick during the `with` block.

    To mark the port as reserved, we bind the UDP port with the same number.
    """
    with socket.socket(type=socket.SOCK_DGRAM) as token:
        for port in [*random.SystemRandom().sample(PORTS, len(PORTS)), 0]:
            try:
                with socket.socket() as trial:
                    trial.bind((LOOPBACKS[0], port))
                    token.bind(trial.getsockname())
                break
            except OSError:
                if not port:
                    raise
        yield token.getsockname()[1]


def accepts(port: int) -> bool:
    """Tell whether something accepts connections on this port of loopback."""
    for host in LOOPBACKS:
        try:
            with socket.create_connection((host, port), timeout=1):
                return True
        except OSError:
            continue
    return False
