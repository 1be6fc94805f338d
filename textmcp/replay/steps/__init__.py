"""Tests as text: reading, writing and revising `.steps` files. docs/steps.md has the format."""
