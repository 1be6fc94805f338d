"""Settling, highlights and live replay, measured on programs that other people wrote."""
