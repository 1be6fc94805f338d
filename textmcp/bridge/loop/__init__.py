"""This package tells the session what work an input has left pending in an app's event loop.

`tracker` wraps each callback that an asyncio loop is handed, so that it always knows which input
is behind the running code. It enters each timer in `pending_timers` with that input as its cause.
`asyncio_service` points the tracker at the loop that is running, and answers `state` from it.
A Textual app gets a subclass of the same tracker, from `textual_adapter/`.

urwid's own loop is not asyncio, and has only alarms, which `urwid_service` follows by itself.
"""
