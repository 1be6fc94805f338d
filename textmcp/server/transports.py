"""The server speaks MCP over stdio, or over HTTP on loopback with a bearer token."""

import hmac
import socket
from typing import cast

import anyio
import uvicorn
from mcp import types
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from textmcp.actions.send_input import MAX_PASTE_CHARS
from textmcp.core.errors import Code, TextmcpError
from textmcp.server.pipes import Pipes
from textmcp.server.protocol import build_server
from textmcp.session.hub import Hub

# JSON may spell a character in 12 bytes, so the longest paste takes 24 MB.
MAX_REQUEST_BYTES = 32 * 2**20


def serve_stdio(hub: Hub) -> None:
    async def main() -> None:
        server = build_server(hub)
        pipes = cast(anyio.AsyncFile[str], Pipes())
        async with stdio_server(pipes, pipes) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(main)


def serve_http(hub: Hub, listener: socket.socket, token: str) -> None:
    # On a loopback host, the SDK checks Host and Origin.
    app = build_server(hub).streamable_http_app(
        host=listener.getsockname()[0], max_request_body_size=MAX_REQUEST_BYTES
    )
    config = uvicorn.Config(_guarded(app, token), log_level="warning", ws="none")
    uvicorn.Server(config).run([listener])


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Headers(scope=scope), token) if scope["type"] == "http" else None
        await (refusal or app)(scope, receive, send)

    return guard


def _refusal(headers: Headers, token: str) -> ASGIApp | None:
    """Return the response to a request that lacks the token or is too large, or else None."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    matches = hmac.compare_digest(given.encode("latin-1"), token.strip().encode())
    if scheme.lower() != "bearer" or not matches:
        message = "Send Authorization: Bearer, with the value of TEXTMCP_TOKEN."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        limits = f"{MAX_REQUEST_BYTES >> 20} MiB, and a paste {MAX_PASTE_CHARS:,} characters"
        cause = TextmcpError(Code.BAD_ARGUMENT, f"A request may have up to {limits}.")
        error = {"code": types.INVALID_REQUEST, "message": str(cause)}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 413)
    return None
