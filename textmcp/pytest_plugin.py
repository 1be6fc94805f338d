"""Journals as pytest tests."""
