"""This module pins the clock and random seed of a Python program by patching its modules.

It is used where textmcp can't intercept the program's system calls. A part that fails is left out
and reported, and the program runs all the same.
"""
# ruff: noqa: PTH110  (pathlib is slow to import)

from __future__ import annotations

import os

from . import hash_secret, process_tree, python_clock, python_seed
from .shared_folder import CLOCK, FAKETIME, reporting


def install(folder: str) -> None:
    """Apply the pins that textmcp has put into `folder` and the environment."""
    if description := os.environ.get(process_tree.VARIABLE):
        with reporting("The seed is not applied", folder):
            random = process_tree.inherit(description, folder)
            with reporting("The seed gives sets another order than on other machines", folder):
                hash_secret.pin_hashes(random, folder)
            python_seed.pin_seed(random, folder)
    with reporting("The clock is not applied", folder):
        if os.path.exists(f"{folder}/{CLOCK}"):
            python_clock.pin_clock(folder)
        if os.path.exists(f"{folder}/{FAKETIME}"):
            python_clock.replace_sleep()
