"""This package serves running apps to an agent over the Model Context Protocol (MCP).

It is the only one that imports the `mcp` library.

`serving` is the life of `textmcp serve`. It starts the app, and meanwhile loads `transports`, which
speaks over stdio (through `pipes`) or HTTP. `embedded_server` is for a program with its own
transport.

`protocol` answers each request. It describes the tools from their registry, and hands each call to
its session's thread in `workers`, since the rest of textmcp blocks. `long_replies` cuts what a
client would not take whole, and keeps the rest as resources.
"""
