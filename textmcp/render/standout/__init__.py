"""The evidence from which `highlights` chooses."""
