"""This package pins an app's clock or random seed from inside Python, Node, Bun or Bash.

It is for cases where intercepting the app's system calls is impossible or not enough.

Nothing imports these files: `host/pinning_hooks.py` names them in the app's environment.
`hook.py` runs from the bridge's `sitecustomize` in a Python that can't be traced, and reads its
clock and seed from the folder in TEXTMCP_PINS. `hook.cjs` is preloaded into Node and Bun, whose
generators need it even when they are traced. `hook.bash` seeds RANDOM before a Bash script.
"""
