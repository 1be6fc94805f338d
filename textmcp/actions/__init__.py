"""The tools. MCP, the Python API and live replay all run these definitions."""
