"""This package spots passwords as they are typed, by a prompt's text and its reaction to keys.

1. `password_tracker` gets each key with an `InputContext`: the screen, the terminal's modes and
   the kind of widget that has the focus. It collects the keys in a `typed_line.Line`.
2. `password_prompts` tests for the signs of a password, such as a label, a row of dots or a missing
   echo. Once a line is known to be a password, it is redacted from its first key on.
3. A line that is typed before its prompt appears shows no such sign. `session/type_ahead.py` tracks
   it until the program reads it, and `typed_before_prompt` then decides if it was a password.
4. A call that fails may never send its text. `unsent_text` redacts that in the call's arguments.
"""
