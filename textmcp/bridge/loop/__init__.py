"""Tell the session what an input has left pending in any program's asyncio or urwid event loop."""
