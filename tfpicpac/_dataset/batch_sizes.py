"""Whether the images of one batch come out with one size, when batches may differ from each other."""

from collections.abc import Sequence

from tfpicpac._dataset.pipeline import Size, fixed_size
from tfpicpac.transforms._base import Transform

_MOST_SIZES = 64  # that are followed through later steps
_SOME_SIZE = (1024, 2048)


def batch_sizes(steps: Sequence[Transform], size: Size | None, shared: bool = False) -> set[Size | None]:
    """Returns the sizes that a batch may have after the steps, if all its images had `size` before.

    None, given or returned, means that they differ. Where a size is drawn for the batch, one stands for all.
    `shared` says whether the steps draw once for the batch.
    """
    sizes = {size}
    for step in steps:
        sizes = {after for before in sizes for after in _after(step, before, shared)}
        if len(sizes) > _MOST_SIZES:
            sizes = {None} if None in sizes else {min(filter(None, sizes))}
    return sizes


def _after(step: Transform, size: Size | None, shared: bool) -> set[Size | None]:
    if fixed := fixed_size([step], size):
        return {fixed}
    if step._pads_to_batch:
        return {_SOME_SIZE}
    shared = shared or step._shares_draws
    alternatives = step._alternatives()
    if not alternatives:
        return {size if shared else None}
    if shared or step._needs_step or len(alternatives) == 1:
        return {after for steps in alternatives for after in batch_sizes(steps, size, shared)}
    return {None}
