"""A project, and how one run of its app is set up.

`settings` declares every launch setting and who may set it, `config` reads the project's file, and
`resolve` merges the file with a profile, a test and flags. The result is a `Launch`, which gives
the app's command and environment. A `Workspace` then provides what the run needs: a build, a
throw-away copy of the project, a fixture, a home and services.
"""
