"""This package runs sessions. A session runs one app, takes tool calls for it, and journals both.

`live_session` puts the parts together. `lifecycle` starts and restarts the app, `step_log` journals
each call as a step, and `deadline` decides when a call's waits end. `supervisor` lets one call run
at a time, and reads the app's output between calls. `hub` holds the sessions of one server.

`running_app` is the started program: its process, its screen and its `bridge_link`, the socket to
textmcp's helper code inside the app. `keyboard` sends input, paced by `key_timing`. `idle_watcher`
observes the app until `settle/` judges it idle. The app reports each event to every `listener`.
`journal_listener` passes the events to the `recorder`, which redacts them and writes the journal.
`kept_screen` puts an inline app's screen back after a trial of other sizes.

In virtual time, `time_stepper` and `step_pacer` take the place of the watcher and of `key_timing`.
"""
