"""Run a terminal program headless, serve it over MCP, and replay every session."""

from importlib import import_module

TYPE_CHECKING = False  # importing typing would slow down every app that loads textmcp.app
if TYPE_CHECKING:
    from textmcp.api import Reply, Session
    from textmcp.errors import TextmcpError
    from textmcp.journal.reader import Journal
    from textmcp.server.embedding import create_server
    from textmcp.terminal.emulator import Terminal
    from textmcp.terminal.frame import Frame

__version__ = "0.1.0"
__all__ = ["Frame", "Journal", "Reply", "Session", "Terminal", "TextmcpError", "create_server"]

_HOMES = {
    "Frame": "terminal.frame",
    "Journal": "journal.reader",
    "Reply": "api",
    "Session": "api",
    "Terminal": "terminal.emulator",
    "TextmcpError": "errors",
    "create_server": "server.embedding",
}


def __getattr__(name: str) -> object:
    """Import on first use: the server alone takes over a second."""
    if name not in _HOMES:
        raise AttributeError(f"module 'textmcp' has no attribute {name!r}")
    return getattr(import_module(f"textmcp.{_HOMES[name]}"), name)
