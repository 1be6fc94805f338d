"""Tests: loading them, running them, and changing what they expect.

A `.steps` file and a journal both load as one `Test` (`model`): settings, and steps that each have
a call and its `assertions`. The `runner` makes the calls, `checking` judges each step, and `rules`
says when a step passes, how long a run waits, and what an update refuses.
"""
