"""`timed_verify.py JOURNAL` prints an offline replay's processor time and memory, as JSON."""

import json
import sys
import time

import psutil

from textmcp import Journal
from textmcp.testing.verify import verify

process = psutil.Process()
before, began = process.memory_info().rss, time.process_time()
with Journal(sys.argv[1]) as journal:
    outcome = verify(journal)
    growth, seconds = process.memory_info().rss - before, time.process_time() - began
if not outcome.same or outcome.unchecked:
    sys.exit(f"{sys.argv[1]} does not replay in full")
print(json.dumps([seconds, growth]))
