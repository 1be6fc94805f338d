"""Run a terminal program headless, serve it over MCP, and replay every session."""

__version__ = "0.1.0"
