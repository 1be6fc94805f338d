"""This package is the bridge: code that runs inside an app and reports what the app is doing.

It reports to the session, the part of textmcp that started the app. docs/bridge.md describes it for
users.

The session puts `inject/` first on PYTHONPATH, so each Python runs its `sitecustomize`, and that
runs `python_startup`. This waits for the program to import a framework, and then loads
`textual_adapter/` for Textual, or `loop/` for any other asyncio or urwid program. Each wraps the
framework's functions with `patches`, and answers the session's requests over `channel`.
`log_capture` copies the app's logs to the session, `route_history` keeps back and forward, and
`time_limits` has the limits on what counts as work. `node/` does the same for Node and Bun,
starting from `preload.cjs`.

`python_startup` also loads two more things: `pins/` fixes a clock or seed that tracing does not
reach, and `import_redirects` makes an editable install import from a test's copy of the project.

This package is loaded by path into other people's environments. So it runs on Python 3.9, uses
relative imports, and needs only the standard library and any Textual that the app has imported.
"""
