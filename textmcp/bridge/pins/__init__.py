"""This package pins an app's clock or random seed from inside Python, Node, Bun or Bash.

It is for cases where intercepting the app's system calls is impossible or not enough. A hook gives
the values that the tracer gives, so both draw from `seeded_random`. `host/pinning_hooks.py` names
the hooks in the app's environment, and fills the `shared_folder`.

- `hook.py` runs as a Python starts that can't be traced. `process_tree` finds the process's
  generator, `hash_secret` fixes the order of its sets, and `python_seed` and `python_clock` replace
  functions by `patching`.
- `hook.cjs` is preloaded into Node and Bun, whose generators need it even when they are traced.
- `hook.bash` seeds RANDOM before a Bash script.
"""
