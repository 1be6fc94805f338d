"""A module a section. Its docstring is its method, and `measure(run)` yields its rows."""

NAMES = (
    "latency",
    "settling",
    "emulator",
    "flood",
    "record",
    "startup",
    "sizes",
    "layout",
    "journal",
    "viewer",
    "idle",
    "replay",
    "suite",
    "isolation",
    "clock",
    "faults",
)
