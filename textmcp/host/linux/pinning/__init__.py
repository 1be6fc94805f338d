"""A fixed clock and seed for any program, by tracing it. This runs in the app's keeper.

A seccomp filter stops a thread at the few system calls that matter, and the tracer answers or
amends them. What needs no system call is patched in the process's memory, after each exec.
"""
