"""Whether an app has finished with its input. Nothing here does I/O or reads a clock."""
