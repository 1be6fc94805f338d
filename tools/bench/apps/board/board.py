"""Prints the date, a relative time, a UUID and a shuffled list, again at each line of input.

The variable PLANT names one of them to get wrong. board.js and board.go do the same.
"""

import os
import random
import sys
import time
import uuid
from datetime import datetime

plant = os.environ.get("PLANT")
while True:
    cards = list(range(8))
    random.shuffle(cards)
    print(datetime.fromtimestamp(time.time() + 86_400 * (plant == "date")).ctime())
    print(int(time.time() - 1_893_553_265) // 60 + (plant == "age"), "min ago")
    print([uuid.uuid4(), uuid.uuid4()][plant == "id"])
    print(cards[::-1] if plant == "order" else cards)
    if not sys.stdin.readline():
        break
