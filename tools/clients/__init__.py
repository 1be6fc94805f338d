"""Checks textmcp under the real agent clients, with a scripted model: `make clients`.

1. `__main__` makes a small project in a throw-away home, and runs `textmcp setup` there.
2. `agent_clients` says how to run each client unattended, pointed at a model on loopback.
3. `scripted_model` is that model. It makes a fixed list of tool calls in the vendor's protocol.
4. `__main__` then checks that each result reached the model, and that the saved test passes.
"""
