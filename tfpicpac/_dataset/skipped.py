"""The records that `on_error="skip"` has passed over.

A dataset is for training if it is shuffled, and has `repeat=True`, a random transform, `balance`, `source_weights`, a
sampler that repeats records or `subset="training"`. There a bad record gets a stand-in. Any other dataset may be
scored, so it leaves bad records out. A failed read that might succeed next time always raises, since skipping it would
make runs differ.
"""

import os
from typing import NamedTuple

from tfpicpac import _core


class SkippedRecord(NamedTuple):
    """A bad record: its file, its position in that database or None for a plain file, and what was wrong."""

    path: str
    position: int | None
    reason: str


def skipped_records() -> list[SkippedRecord]:
    """Every bad record that this process's datasets have met and skipped, once each, as (path, position, reason)."""
    return [
        SkippedRecord(os.fsdecode(path), None if position < 0 else position, os.fsdecode(reason))
        for path, position, reason in _core.engine.skipped()
    ]
