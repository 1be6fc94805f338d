"""This package judges whether an app has settled, that is, finished reacting to its last input.

docs/settling.md has the rules in words.

Nothing here does I/O or reads a clock. The session's watcher looks at the app again and again, and
hands each look to `judge` as an `Observation`, which `evidence` defines. `screen_changes` supplies
its facts about the screen, less what `routine_motion` finds to move by itself. For each look:

1. `settling_state` learns the app's routine from it.
2. `readiness` says whether the app would take another key at once.
3. If so, `pending` lists what the input may have left: a request, a child, or a timer of its own
   (`input_timers`).
4. If nothing is left but the app wakes by itself, `watch` waits for its screen to stand still.
5. `judge` returns a verdict, and the memory for the next look.

`late_changes` notices when an idle verdict was wrong, and then has the app watched for longer.
`watch_trial` helps it where calls leave no pause in which to notice that.
`thresholds` has each time limit. `trace` writes looks as JSON, so that they can be judged again.
"""
