"""Refusing an import that would lose more than a few stray images or labels.

An import fails if it would lose:

- Over 5 images and over 1% of them, or else half of them. What counts: Those that are damaged or missing, or lack a
  class, label file or mask.
- As many labels. What counts: Objects, outlines and masks that are dropped.
- A whole class, or most of one and over 5 images. What counts: Images with one label each. A whole number is a class
  too, unless only one image has it.
"""

import re
from collections import Counter
from collections.abc import Sequence

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import counted
from tfpicpac._sources import Skipped
from tfpicpac._sources.losses import FEW, is_too_much

_CAUSES = 3  # that a message lists


class LossError(DataError):
    """The import could go on, but what is left is not the set that was given."""


def check_images(skipped: Sequence[Skipped], total: int, is_final: bool) -> None:
    """The count is final once every image has been tried."""
    if is_too_much(len(skipped), total):
        count = f"{'' if is_final else 'at least '}{len(skipped):,}"
        raise _refusal(f"the import would lose {count} of {counted(total, 'image')}", skipped)


def check_class(name: str, lost: int, kept: int, examples: Sequence[Skipped]) -> None:
    """A small class can vanish from a large set that has lost little."""
    if lost > max(FEW, kept) or (lost and not kept):
        raise _refusal(f"class {name!r} would lose {lost:,} of its {counted(lost + kept, 'image')}", examples)


def check_labels(lost: int, kept: int, examples: Sequence[Skipped]) -> None:
    if is_too_much(lost, lost + kept):
        raise _refusal(f"the import would lose {lost:,} of {counted(lost + kept, 'label')}", examples)


def check_backgrounds(unlabelled: Sequence[Skipped], total: int) -> None:
    """YOLO lets some images have no label file. If most have none, the labels are unfinished or elsewhere."""
    if len(unlabelled) > max(FEW, total / 2):
        raise _refusal(f"{len(unlabelled):,} of {counted(total, 'image')} would have no labels", unlabelled)


def _refusal(loss: str, entries: Sequence[Skipped]) -> LossError:
    return LossError(
        f"{loss}, so nothing was written. {_by_cause(entries)}. "
        "Mend these, or import what is left with allow_losses=True (--allow-losses), whose report lists them all"
    )


def _by_cause(entries: Sequence[Skipped]) -> str:
    """One example of each of the commonest causes. Reasons that differ only in names and numbers are one cause."""
    causes = [re.sub(r"'[^']*'|\S*[\d/]\S*|\S+\.\w+", "", entry.reason[:300]) for entry in entries]
    examples = dict(zip(reversed(causes), reversed(entries), strict=True))
    lines = []
    for cause, count in Counter(causes).most_common(_CAUSES):
        more = f" (and {count - 1:,} more like it)" if count > 1 else ""
        lines.append(f"{examples[cause].name}: {examples[cause].reason}{more}")
    return ". ".join(lines)
