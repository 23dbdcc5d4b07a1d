"""Transforms that depend on the batch that a sample is in."""

from collections.abc import Mapping, Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Transform, as_steps, outside, walk
from tfpicpac.transforms._combinators import Steps


class Schedule(Transform):
    """Changes the transforms as training goes on. It needs `repeat=True`.

        T.Schedule({0: T.Mosaic(640), 90 * steps_per_epoch: T.Resize(640, letterbox=True)})

    Args:
        stages: For step 0 and later ones, the transform or list of them that runs from there until the next. A step is
            a batch of the stream, counted over all shards, as `start_step` is. (step, transforms) pairs also serve.
    """

    _moves = False
    _random = False
    _needs_step = True

    def __init__(self, stages: Mapping[int, Steps] | Sequence[tuple[int, Steps]]) -> None:
        form = "a dict such as {0: transforms, 5000: transforms}"
        pairs = list(stages.items()) if isinstance(stages, Mapping) else stages
        if not check.is_list(pairs) or not all(check.is_list(pair) and len(pair) == 2 for pair in pairs):
            check.refuse("stages", form, stages)
        by_step = {check.integer("a stage's step", step, 0, 2**52): as_steps("stages", steps) for step, steps in pairs}
        if len(by_step) < len(pairs):
            check.refuse("stages", "for different steps", stages)
        if 0 not in by_step:
            raise ValueError("Schedule needs a stage for step 0; for no transforms at first, add 0: []")
        if any(step._needs_step for steps in by_step.values() for step in walk(steps)):
            raise ValueError("a Schedule holds another; list all their steps in one, or put them side by side")
        super().__init__(stages=tuple(sorted(by_step.items())))

    def _branches(self) -> Sequence[Sequence[Transform]]:
        return [steps for _, steps in self._arguments["stages"]]


class PerBatch(Transform):
    """Draws a transform, or a list of them, once for a whole batch. Each sample still has partners of its own.

    T.PerBatch(T.OneOf([T.Resize(side) for side in range(480, 801, 32)]))
    """

    _moves = False
    _random = False
    _shares_draws = True

    def __init__(self, transforms: Steps) -> None:
        steps = as_steps("transforms", transforms)
        for step in walk(steps):
            if step._needs_objects:
                raise ValueError(f"{step._type} draws by each image's objects, so it cannot stand in PerBatch")
        super().__init__(transforms=steps)

    def _branches(self) -> Sequence[Sequence[Transform]]:
        return [self._arguments["transforms"]]


class PadToBatch(Transform):
    """Pads on the right and below, to the greatest height and width in the batch, rounded up to `multiple`.

    The output "padding_masks" is True on the image and False on the padding. The other arguments are `Pad`'s.
    """

    _random = False
    _pads_to_batch = True

    def __init__(self, multiple: int = 1, *, fill: Fill = 0, border: str = "constant") -> None:
        super().__init__(multiple=check.integer("multiple", multiple, 1, check.MAX_SIDE), **outside(fill, border))
