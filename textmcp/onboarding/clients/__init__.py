"""MCP clients: their project files, and the entry by which they start textmcp."""
