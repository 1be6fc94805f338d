"""This package encodes keys, pastes and mouse events as input bytes, and decodes such bytes.

`modes` holds what the app has asked for, as the screen reports it. `key_names` parses a name such
as `ctrl+k`, or a text, into `Key`s, and encodes pastes. `key_encoding` turns a `Key` into bytes
under those modes, and `mouse` does the same for clicks, drags and the wheel. Where the modes have
no bytes for an event, both raise an error that says what to do instead.

`decoder` is the inverse, for recording: it reads what a person's terminal sent as events.
"""
