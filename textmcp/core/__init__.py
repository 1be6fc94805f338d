"""The core has the values and small helpers that all other packages use. It imports none of them.

A `frame` is a screen at one moment, whose characters are measured by `widths`, and a `step` is one
call with the frame after it. `errors` has the one exception that textmcp raises on purpose.

Every file that textmcp makes for its user goes through `output_files`, which replaces only an
earlier output, as `output_signatures` recognises it. `descriptor_locks` marks a journal that is in
use. Throw-away work goes in `scratch_folders`.
`formatting`, `times` and `validation` turn values into text for people, and back.
"""
