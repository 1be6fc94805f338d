"""Keeps secrets out of journals, and out of all that is made from them.

- What is secret: `secrets.Secrets` holds what a session knows, and finds it in a text or a frame
  by the rules in `detection/`. `launch_secrets` fills it before the app starts. Typed passwords
  have no shape or name, so `password_entry/` spots them by how the app takes the keys.
- Where it is looked for: `in_streams` searches input and output, `clipboard` what the app copies,
  `in_screens` what only the screen shows, and `in_steps` arguments, logs, settings and fixtures.
- How it is removed: `star_out` puts a star of the same width in the place of each code point, so no
  offset moves. `redactor` does that to new events before they are stored. A secret that is known
  too late goes on the `backlog`, which has `scrub` edit the stored events, in `pausable_work`.
- On the way out: an export waits for that work in `unfinished_journal`, and `shareable_copy`
  searches a copy of the journal once more.
- On the way back: `secret_replay_names` gives each secret a name, and `secret_variables` reads its
  value for live replay from the variable of that name.
"""
