"""The server speaks MCP over stdio, or over HTTP on loopback with a bearer token."""

import hmac
import socket
from typing import cast

import anyio
import uvicorn
from mcp.server import NotificationOptions
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from textmcp.server.pipes import Pipes
from textmcp.server.protocol import build_server
from textmcp.session.hub import Hub


def serve_stdio(hub: Hub) -> None:
    async def main() -> None:
        server = build_server(hub)
        pipes = cast(anyio.AsyncFile[str], Pipes())
        async with stdio_server(pipes, pipes) as (incoming, outgoing):
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            await server.run(incoming, outgoing, options)

    anyio.run(main)


def serve_http(hub: Hub, listener: socket.socket, token: str) -> None:
    # On a loopback host, the SDK checks Host and Origin.
    app = build_server(hub).streamable_http_app(host=listener.getsockname()[0])
    config = uvicorn.Config(_requiring(token, app), log_level="warning", ws="none")
    uvicorn.Server(config).run([listener])


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        target = app
        if scope["type"] == "http":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            matches = hmac.compare_digest(given.encode("latin-1"), token.strip().encode())
            if scheme.lower() != "bearer" or not matches:
                message = "Send Authorization: Bearer, with the value of TEXTMCP_TOKEN."
                target = PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})
        await target(scope, receive, send)

    return guarded
