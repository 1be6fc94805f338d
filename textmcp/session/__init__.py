"""A session runs one app, makes calls to it one at a time, and journals all that happens.

`live_session` puts the parts together. `lifecycle` starts and restarts the app, `step_log` turns
each call into a step, and `deadline` decides when a call's waits end. `supervisor` gives out the
turns, and reads the app's output between calls. `hub` holds the sessions of one server.

`running_app` is one run of the program: its process, its screen and its `bridge_link`. The
`keyboard` sends it input, paced by `key_timing`, and `idle_watcher` looks at it until `settle/`
judges that it has finished. The app tells each `listener` what happens. `journal_listener` passes
that to the `recorder`, which redacts it and writes it to the journal.
"""
