"""Runs the real agent clients against textmcp and a scripted model: `make clients`."""
