"""The `.steps` format: reading it, writing it, and rewriting some of its lines."""
