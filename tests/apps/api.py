"""Serves a fake API on the port that it is given. It counts requests, and tells its process id."""

import itertools
import os
import socket
import sys

numbers = itertools.count(1)
with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as server:
    print("\x1b[32mlistening\x1b[m as", os.getpid())
    while True:
        with server.accept()[0] as client:
            if request := client.recv(4096).decode():
                print(request.partition(" HTTP")[0], *["padding"] * 20_000 * ("/loud" in request))
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\nrequest %d" % next(numbers))
