"""The operating system: pseudo-terminals, and what a process is doing."""
