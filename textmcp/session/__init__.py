"""One running app: its process, settling, logs and routes."""
