"""`timed_verify.py JOURNAL`: the seconds and memory that an offline replay takes, as JSON."""

import json
import sys

import psutil

from textmcp import Journal
from textmcp.replay.verify import verify

process = psutil.Process()
before = process.memory_info().rss
with Journal(sys.argv[1]) as journal:
    outcome = verify(journal)
    growth = process.memory_info().rss - before
if not outcome.same or outcome.unchecked:
    sys.exit(f"{sys.argv[1]} does not replay in full")
print(json.dumps([outcome.seconds, growth]))
