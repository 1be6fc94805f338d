"""This module runs `textmcp serve`, from the app's start to the process's exit.

The app starts first, and mcp loads meanwhile on the transport's thread. The main thread only waits,
so a signal is obeyed at once, whatever the SDK is doing.
"""

import gc
import os
import signal
import socket
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import NoReturn

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.exit_codes import BAD_USAGE, COULD_NOT_START
from textmcp.core.formatting import printable
from textmcp.session.hub import MAIN, Hub

LOOPBACK = "127.0.0.1"


def serve(hub: Hub, port: int | None = None) -> NoReturn:
    listener = None if port is None else _listen(port)
    ending: SimpleQueue[int] = SimpleQueue()  # Unlike an Event, it is safe in a signal handler.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: ending.put(128 + received))

    def transport() -> None:
        status = 1
        try:
            from textmcp.server import transports

            gc.freeze()  # What was imported stays, so collections need not walk it.
            if listener:
                transports.serve_http(hub, listener, os.environ["TEXTMCP_TOKEN"])
            else:
                transports.serve_stdio(hub)
            status = 0
        except Exception:
            traceback.print_exc()
        finally:
            ending.put(status)

    hub.hold()
    threading.Thread(target=transport, name="textmcp-transport", daemon=True).start()
    status = ending.get()
    main = hub.sessions.get(MAIN)
    hub.close()
    if hub.bad_config:
        _report(hub.bad_config.error)
        status = status or BAD_USAGE
    elif main and not main.lifecycle.has_run and main.steps.first.error:
        _report(main.steps.first.error)
        status = status or COULD_NOT_START
    sys.stderr.flush()
    os._exit(status)  # An abandoned call's thread could block an ordinary exit.


def _report(error: TextmcpError) -> None:
    print(f"textmcp: {printable(str(error))}", file=sys.stderr)


def _listen(port: int) -> socket.socket:
    if not os.environ.get("TEXTMCP_TOKEN", "").strip():
        raise TextmcpError(
            Code.BAD_CONFIG,
            "--http needs a bearer token, since this server runs programs."
            " Set TEXTMCP_TOKEN to a long random value.",
        )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise TextmcpError(Code.BAD_CONFIG, f"Cannot listen on port {port}: {reason}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving http://{LOOPBACK}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    return listener
