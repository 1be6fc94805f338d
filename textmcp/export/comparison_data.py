"""What the page of a comparison reads: runs, each of pairs of steps."""

from collections.abc import Sequence

from textmcp.export.gallery import Gallery, excerpt
from textmcp.journal.model import Json
from textmcp.render.words import one_line
from textmcp.replay.outcome import Outcome, Pair


def comparison_data(outcomes: Sequence[Outcome], theme: str) -> Json:
    gallery = Gallery(theme)
    return {"runs": [_run(outcome, gallery) for outcome in outcomes]} | gallery.to_dict()


def _run(outcome: Outcome, gallery: Gallery) -> Json:
    return {
        "name": one_line(outcome.name),
        "pairs": [_pair(pair, gallery) for pair in outcome.pairs],
        "failed": not outcome.same,
        "error": excerpt(outcome.error or ""),
        "notes": [excerpt(note) for note in outcome.notes],
    }


def _pair(pair: Pair, gallery: Gallery) -> Json:
    return {
        "sides": [step and gallery.add_step(step) for step in (pair.expected, pair.actual)],
        "differences": [excerpt(difference) for difference in pair.differences],
        "cells": sorted(pair.cells),
    }
