"""The actions are the tools. MCP, the Python API and tests all run these same definitions.

Each tool is one class, whose fields are its arguments and whose docstring is the description that
agents read. `base` has the classes to derive from, and `registry` lists every tool once.

`dispatch` makes a call: it waits for the session's turn, opens a step, checks the arguments, and
runs the action. The action does its work through the session, and fills in a `Response`. Once the
step is journaled, `reply` turns that response into text.
"""
