"""This module runs the HTTP handlers in route.py files in the app's process, with no server.

Starlette and httpx2 are imported where they are needed: an app without handlers needs neither.
"""

from __future__ import annotations

import asyncio
import base64
import inspect
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import responses
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from textmcp.bridge.channel import Message, RequestError
from textmcp.bridge.log_capture import Logs
from textmcp.core.installation import install_command
from textmcp.core.route_patterns import Location, Params

from .flexible_calls import call, resolve
from .route_files import AppDirectory, RouteFile

if TYPE_CHECKING:
    import httpx2

Headers = list[tuple[str, str]]
HOST = "localhost"
URL_PUNCTUATION = "%/?&=+:@,;$!*'()[]"


@dataclass
class Exchange:
    """An `Exchange` stands in for an ASGI server during one request to a route.py handler.

    It hands the request to the handler, and collects the response, with up to `max_bytes` of body.
    """

    method: str
    location: Location
    request_headers: Headers
    request_body: bytes | None
    max_bytes: int | None = None

    status: int | None = None
    headers: Headers = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    cut: str | None = None
    failure: str | None = None
    started: asyncio.Event = field(default_factory=asyncio.Event)
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    def __str__(self) -> str:
        return f"{self.method} {self.location}"

    def scope(self, params: Params) -> Message:
        defaults = {"host": HOST}
        if self.request_body:
            defaults["content-length"] = str(len(self.request_body))
        headers = [(name.lower(), value) for name, value in self.request_headers]
        headers += [pair for pair in defaults.items() if pair[0] not in dict(headers)]
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "scheme": "http",
            "server": (HOST, 80),
            "method": self.method,
            "path": unquote(self.location.path),
            "raw_path": quote(self.location.path, URL_PUNCTUATION).encode(),
            "query_string": quote(self.location.search, URL_PUNCTUATION).encode(),
            "headers": [(name.encode(), value.encode()) for name, value in headers],
            "path_params": params,
        }

    async def receive(self) -> Message:
        if self.request_body is None:
            await self.finished.wait()
            return {"type": "http.disconnect"}
        body, self.request_body = self.request_body, None
        return {"type": "http.request", "body": body}

    async def send(self, message: Any) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.headers = [
                (k.decode("latin-1"), v.decode("latin-1")) for k, v in message["headers"]
            ]
            self.started.set()
        elif not self.finished.is_set():
            if self.method != "HEAD":
                self.body += message.get("body", b"")
            if self.max_bytes is not None and len(self.body) > self.max_bytes:
                del self.body[self.max_bytes :]
                self.cut = "maxBytes"
            if self.cut or not message.get("more_body"):
                self.finished.set()
        await asyncio.sleep(0)  # A generator that never waits must not starve the app.

    def answer(self, status: int, text: str, *headers: tuple[str, str]) -> None:
        """Set the response to a status and plain text, such as a 404 when no handler matches."""
        self.status = status
        self.headers = [("content-type", "text/plain; charset=utf-8"), *headers]
        self.body[:] = b"" if self.method == "HEAD" else text.encode()


class Handlers:
    def __init__(self, directory: AppDirectory, logs: Logs) -> None:
        self._directory = directory
        self._logs = logs
        self._tasks: set[asyncio.Task[None]] = set()
        self.in_flight: list[str] = []

    async def fetch_for_tool(self, location: Location, request: Message) -> Message:
        """Run the route.py handler for a call of the MCP `fetch` tool.

        Return a dict of the response's status, reason, headers and base64 body. Its `cut` names the
        limit that cut the body short, if one did.
        """
        exchange = Exchange(
            (request.get("method") or "GET").upper(),
            location,
            list((request.get("headers") or {}).items()),
            (request.get("body") or "").encode(),
            request.get("maxBytes"),
        )
        timeout, stream = _seconds(request.get("timeoutMs")), _seconds(request.get("streamMs"))
        try:
            status = await self._complete(exchange, timeout, stream)
        except TimeoutError as error:
            raise RequestError(
                "timeout", f"{error} Raise timeoutMs, or check its handler."
            ) from None
        except ConnectionError as error:
            raise RequestError("fetch", str(error)) from None
        return {
            "status": status,
            "reason": responses.get(status, ""),
            "headers": exchange.headers,
            "body": base64.b64encode(exchange.body).decode(),
            "cut": exchange.cut,
        }

    async def fetch_for_page(
        self, location: Location, method: str, timeout: float, options: dict[str, Any]
    ) -> httpx2.Response:
        """Run the route.py handler for a page's call of `fetch`, and return an httpx2 response."""
        try:
            import httpx2
        except ImportError as error:
            remedy = f"Install it: {install_command('httpx2')}"
            raise ImportError(f"fetch needs httpx2. {remedy}") from error

        if "body" in options:  # The fetch tool and a browser use this name.
            options["content"] = options.pop("body")
        url = httpx2.URL(f"http://{HOST}{location}").copy_merge_params(options.pop("params", None))
        request = httpx2.Request(method, url, **options)
        location = Location(location.path, url.query.decode())
        exchange = Exchange(
            request.method, location, request.headers.multi_items(), await request.aread()
        )
        status = await self._complete(exchange, timeout, None)
        body = bytes(exchange.body)
        return httpx2.Response(status, headers=exchange.headers, content=body, request=request)

    async def _complete(
        self, exchange: Exchange, timeout: float | None, stream: float | None
    ) -> int:
        """Run the handler for the request in `exchange`, and return the HTTP status code.

        `timeout` is the seconds allowed for the whole response. If `stream` is given, `timeout`
        covers only the headers, and the body is cut off `stream` seconds after them.
        """
        # The task may outlive the exchange, to run the response's background work.
        task = asyncio.create_task(self._respond(exchange))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self.in_flight.append(str(exchange))
        try:
            first = exchange.finished if stream is None else exchange.started
            if not await _wait(first, timeout):
                raise TimeoutError(f"{exchange} did not answer within {timeout:g} s.")
            if not await _wait(exchange.finished, stream):
                exchange.cut = "streamMs"
        finally:
            self.in_flight.remove(str(exchange))
            if exchange.cut or not exchange.finished.is_set():
                task.cancel()
        if exchange.failure or exchange.status is None:
            raise ConnectionError(f"{exchange} broke off: {exchange.failure or 'no response'}")
        return exchange.status

    async def _respond(self, exchange: Exchange) -> None:
        found = self._directory.match("route", exchange.location)
        try:
            if found is None:
                known = ", ".join(str(file.pattern) for file in self._directory.files("route"))
                hint = f"The handlers are {known}." if known else "Add a route.py under app/."
                exchange.answer(404, f"No route handler matches {exchange.location.path}. {hint}")
            else:
                await _run_handler(*found, exchange)
        except Exception as error:
            self._logs.exception(error, f"{exchange} failed")
            explanation = self._directory.explain(error, found[0].path if found else None)
            if exchange.status is None:
                exchange.answer(500, explanation)
            elif not exchange.finished.is_set():
                exchange.failure = explanation
        finally:
            exchange.started.set()
            exchange.finished.set()


async def _run_handler(file: RouteFile, params: Params, exchange: Exchange) -> None:
    from starlette.concurrency import run_in_threadpool
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import Response

    method = "GET" if exchange.method == "HEAD" and "HEAD" not in file.exports else exchange.method
    if method not in file.exports:
        allowed = ", ".join(file.exports)
        text = f"{file.path} handles {allowed}, not {exchange.method}."
        exchange.answer(405, text, ("allow", allowed))
        return

    handler, scope = getattr(file.module, method), exchange.scope(params)
    offered = {"request": Request(scope, exchange.receive), "params": params}
    try:
        if inspect.iscoroutinefunction(handler):
            response = await call(handler, **offered)
        else:
            response = await resolve(await run_in_threadpool(call, handler, **offered))
    except HTTPException as error:
        exchange.answer(error.status_code, str(error.detail), *(error.headers or {}).items())
        return
    if not isinstance(response, Response):
        raise TypeError(
            f"{method} returned {type(response).__name__}. "
            "Return a Starlette response, such as JSONResponse(...)."
        )
    await response(scope, exchange.receive, exchange.send)


async def _wait(event: asyncio.Event, seconds: float | None) -> bool:
    """Wait for an event for at most `seconds`, and return whether it is set."""
    if not event.is_set():
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000
