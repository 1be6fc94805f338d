"""This package turns a project's config into the command, environment and folders with which its
app starts.

A "run" here is one use of the app, by a test or a live session.

1. `project_root` finds the project's folder, and `config` reads its file. `settings` declares each
   setting and who may set it, and `resolve_settings` merges the file with a profile, a test and
   flags.
2. The result is a `Launch`, in `launch`. `isolation` says how far its run is kept from the user's
   files, and `launch_warnings` what looks wrong with it.
3. `workspace` provides what the launch needs: a `build`, a `project_copy` with what `copy_contents`
   lists, a `fixture`, a `home` with its `home_files`, `write_limits` and `services`. The runs of
   one command share their builds and copies through `shared_builds_and_copies`.
4. The launch then gives the app's command, and `environment` gives its variables.

`routes` maps a path to the arguments and keys that reach a screen. `recordings` says where journals
and tests lie, apart from the `fixture_folders` among them. `portable_settings` and
`paths_on_screen` let a test that was recorded here run on another machine.
"""
