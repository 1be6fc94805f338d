"""This module follows the bytes of an HTTP/1 response, to tell when all of it has come."""

import re

MAX_HEAD_BYTES = 2**16
LAST_CHUNK = b"\r\n0\r\n\r\n"
WITHOUT_BODY = (b"204", b"304")
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
CHUNKED = re.compile(rb"\r\ntransfer-encoding:[^\r]*chunked", re.IGNORECASE)


class HttpAnswer:
    """An `HttpAnswer` takes what a client reads after one request, which need not be HTTP."""

    def __init__(self) -> None:
        self._head = b""
        self._body_bytes: int | None = None  # It is None until the head is whole.
        self._tail = b""

    @property
    def is_complete(self) -> bool | None:
        """Tell whether the response is whole, or return None if these bytes don't say."""
        status = self._head[9:12]
        if not self._head.startswith(b"HTTP/1.") or status.startswith(b"1"):
            return None
        if self._body_bytes is None:
            return False
        if status in WITHOUT_BODY:
            return True
        if CHUNKED.search(self._head):
            return self._tail == LAST_CHUNK
        length = CONTENT_LENGTH.search(self._head)
        return bool(length and self._body_bytes >= int(length[1]))  # Or it ends with the stream.

    def add(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-len(LAST_CHUNK) :]
        if self._body_bytes is not None:
            self._body_bytes += len(data)
        elif len(self._head) < MAX_HEAD_BYTES:
            self._head, is_whole, body = (self._head + data).partition(b"\r\n\r\n")
            self._body_bytes = len(body) if is_whole else None
