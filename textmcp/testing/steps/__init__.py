"""This package reads, writes and rewrites `.steps` files, which hold a test as text.

`parser` reads a file into steps and their assertions, with `syntax` for the parts of a line.
`call_checks` then checks each call against its tool, and `launch_line` reads the test's settings.

`conversion` turns a journal into a file. It has `writer` write the steps, and `screen_lines` the
lines that expect a frame. `rewriting` changes single lines of a file for an update or for
`stabilize`, and leaves every other byte as it was.
"""
