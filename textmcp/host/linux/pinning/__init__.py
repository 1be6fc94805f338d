"""This package gives any program a fixed wall clock and random seed, by tracing it with ptrace.

It runs in the app's parent process, the keeper.

1. `tracer` follows every thread with `ptrace`. A `seccomp` filter stops a thread only at the few
   system calls that matter.
2. Each stop is a `trapped_call`, which `wall_clock` or `entropy` answers or amends. Random bytes
   come from `bridge/pins/seeded_random.py`, which the hooks use too.
3. What takes no system call is patched in memory after each exec, with the addresses that
   `initial_stack` finds: the kernel's `vdso`, and the generators in `go_random` and `bash_random`.
"""
