"""`tp.dataset`: steps -> map(sampler op, batch op) -> prefetch."""

from tfpicpac._dataset.builder import dataset
from tfpicpac._dataset.resume import Resume
from tfpicpac._dataset.skipped import skipped_records

__all__ = ["Resume", "dataset", "skipped_records"]
