"""Comparing what two runs showed, with no I/O.

`masks` finds the values that may differ, and `cells`, `text` and `errors` compare all the rest.
Masks are learned from `variations` between runs and from `motion` within one, and `values` tells
both what kind of value they have seen.
"""
