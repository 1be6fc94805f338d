"""This package presents the results of a test run or a diff.

Every report is written from the same `Outcome`, so all of them agree. `terminal_report` gives an
outcome's summary and details as text, and `findings` says in one line what went wrong.

The other modules build on those two. `junit` writes XML, `github` writes annotations and a job
summary, and `comparison_page` writes the HTML page with expected beside actual. `agent_replies`
runs tests for the `save` and `replay` tools, and words the replies.
"""
