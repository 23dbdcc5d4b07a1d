"""Transforms that hold other transforms."""

import itertools
from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Transform, as_steps

Steps = Transform | Sequence[Transform]


def _lists(name: str, value: Sequence[Steps]) -> tuple[tuple[Transform, ...], ...]:
    if not isinstance(value, list | tuple) or not value:
        check.refuse(name, "a list whose items are transforms, or lists of transforms", value)
    return tuple(as_steps(name, steps) for steps in value)


class RandomApply(Transform):
    """Applies a transform, or a list of them, with probability `p`."""

    _moves = False

    def __init__(self, transforms: Steps, p: float = 0.5) -> None:
        super().__init__(transforms=as_steps("transforms", transforms), p=check.number("p", p, 0, 1))

    def _branches(self) -> Sequence[Sequence[Transform]]:
        return [self._arguments["transforms"]]

    def _alternatives(self) -> Sequence[Sequence[Transform]]:
        chance = self._arguments["p"]
        return [steps for steps, share in ((self._arguments["transforms"], chance), ((), 1 - chance)) if share]


class OneOf(Transform):
    """Applies one of `choices`, each a transform or a list of them: all equally often, or by `weights`."""

    _moves = False

    def __init__(self, choices: Sequence[Steps], weights: Sequence[float] | None = None) -> None:
        lists = _lists("choices", choices)
        weights = [1] * len(lists) if weights is None else weights
        super().__init__(choices=lists, weights=check.weights("weights", weights, len(lists), "choices"))

    def _branches(self) -> Sequence[Sequence[Transform]]:
        return self._arguments["choices"]

    def _alternatives(self) -> Sequence[Sequence[Transform]]:
        return list(itertools.compress(self._arguments["choices"], self._arguments["weights"]))


class Views(Transform):
    """Makes several images from one decode, each through its own transform or list of them.

    `images` and `matrices` become tuples with a batch for each view. Transforms before `Views` are drawn once for all
    views, and those after it for each.

        T.Views([[T.RandomResizedCrop(224), T.RandomFlip()]] * 2)
    """

    _moves = False
    _random = False
    _forks = True

    def __init__(self, views: Sequence[Steps]) -> None:
        super().__init__(views=_lists("views", views))

    def _branches(self) -> Sequence[Sequence[Transform]]:
        return self._arguments["views"]
