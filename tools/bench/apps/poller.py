"""This app counts the polls that it has made, one a minute."""

import itertools
import time

for count in itertools.count():
    print(f"\rpolls: {count}", end="", flush=True)
    time.sleep(60)
