"""Making a description's batches as NumPy arrays."""

from collections.abc import Generator
from typing import Any

import numpy as np

from tfpicpac import _core, _machine
from tfpicpac._base import custom_ops
from tfpicpac._base.parallel import map_in_order
from tfpicpac._dataset.description import Description
from tfpicpac._dataset.request import Part, map_parts


class Runner:
    """Threads may share one."""

    def __init__(self, description: Description, seed: int) -> None:
        self._sampler = _core.engine.Sampler(custom_ops.spec(**description.sampler))
        prefetch = description.prefetch
        self._prefetcher = _core.engine.Prefetcher(custom_ops.spec(prefetch=prefetch)) if prefetch else None
        self._engine = _core.engine.Engine(custom_ops.spec(**description.engine), description.files)
        self._seed, self._pool, self._draws_candidates = seed, description.pool, description.candidate_count > 0
        self._structure, self._batched = description.structure, description.order.batched
        self._dtypes = [output["dtype"] for output in description.engine["outputs"]]
        self.threads = description.parallel_calls if description.parallel_calls > 0 else _machine.cores()

    def load(self, pass_key: int, step: int) -> Any:
        positions, keys = self._sampler.picks(self._seed, pass_key, step, self._pool)
        candidates = self._pool
        if self._draws_candidates:
            candidates = self._sampler.candidates(self._seed, pass_key, step, self._pool)
        if self._prefetcher:
            self._prefetcher.look_ahead(self._sampler, self._seed, pass_key, step, self._pool)
        arrays = self._engine.records(positions, keys, candidates, step)

        def value_of(part: Part) -> Any:
            value = arrays[part.index]
            if self._dtypes[part.index] == "bfloat16":
                import ml_dtypes  # only now, since few need it

                value = value.view(ml_dtypes.bfloat16)
            if part.lengths:
                value = np.split(value, np.cumsum(arrays[part.lengths.index])[:-1])
            return value if self._batched else value[0]

        return map_parts(self._structure, value_of)

    def stream(self, pass_key: int, steps: range) -> Generator[Any, None, None]:
        """Yields the steps' batches, while threads make the next few. Closing or dropping it ends the threads."""
        return map_in_order(lambda step: self.load(pass_key, step), steps, self.threads, ahead=1)
