"""Spots passwords as they are typed, by what a prompt says and what it does with the keys.

1. `password_tracker` gets each key with the `InputContext` that the key meets: the frame, the
   terminal's modes and the bridge's focus. It collects the keys in a `typed_line.Line`.
2. `password_prompts` has the signs that it goes by, such as a label, a row of dots or a missing
   echo. Once a line is known to be a password, it is redacted from its first key on.
3. A line that is typed before its prompt meets no such sign. `session/type_ahead.py` follows it
   until the program takes it, and `typed_before_prompt` then judges it.
4. A call that fails may never send its text. `unsent_text` redacts that in the call's arguments.
"""
