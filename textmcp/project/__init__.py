"""A project on disk: its config, how its app is launched, its fixture, routes and recordings."""
