"""Shows, line by line, all that is around the app: its files, its home and its API."""

import getpass
import os
import sys
from pathlib import Path
from urllib.request import urlopen


def append(path, line):
    with path.open("a") as file:
        print(line, file=file)


def words(path):
    return path.read_text().split() if path.exists() else []


basket, history = Path("basket.txt"), Path.home() / ".till_history"
print("till", os.environ.get("MODE", "plain"), *sys.argv[1:])
print("basket:", *words(basket))
while True:
    match input("> ").split(maxsplit=1):
        case ["add", item]:
            append(basket, item)
            print("basket:", *words(basket))
        case ["note", text]:
            append(history, text)
            print(f"{history}:", *words(history))
        case ["log", text]:
            append(Path("till.log"), text)
        case ["get", path]:
            print(os.environ["API"], "says", urlopen(os.environ["API"] + path).read().decode())
        case ["count", last]:
            print(*(f"line {number}" for number in range(int(last))), sep="\n")
        case ["login"]:
            print("welcome" if getpass.getpass() else "refused")
        case ["quit", code]:
            sys.exit(int(code))
