"""What a screen means."""
