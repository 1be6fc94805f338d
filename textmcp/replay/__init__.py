"""Checking a journal: offline, live, or against another journal."""
