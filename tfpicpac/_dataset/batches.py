"""`tp.batches`: the front end that gives NumPy arrays."""

import itertools
import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfpicpac._dataset.builder import describe, front_end
from tfpicpac._dataset.description import Description
from tfpicpac._dataset.running import Runner


class Batches:
    """What `tp.batches` returns. Each iteration is a new pass. `len` counts its batches, unless it is endless.

    Attributes:
        class_names: By label, or None.
    """

    def __init__(self, description: Description) -> None:
        seed = description.order.seed
        self._runner = Runner(description, int(np.random.randint(2**63 - 1, dtype=np.int64)) if seed is None else seed)
        self._description, self._order, self._appearance = description, description.order, description.appearance
        self._pass_keys = itertools.count() if self._order.varies else itertools.repeat(0)
        self.class_names = description.appearance.classes
        # The rest is for Keras. It shuffles the indices of a pass, so there its own threads must work ahead.
        self._indexed_pass = next(self._pass_keys)
        self._stream: Iterator[Any] = iter(())
        self._next_index = -1  # of that stream
        self.num_batches = None if self._order.repeat else len(description.steps)
        self.workers = 1 if self._order.repeat else self._runner.threads
        self.use_multiprocessing, self.max_queue_size = False, self.workers + 2

    def __len__(self) -> int:
        if self.num_batches is None:
            raise TypeError("batches with repeat=True are endless, so they have no length")
        return self.num_batches

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return self._runner.stream(next(self._pass_keys), self._description.steps)

    def _preview(self) -> Iterator[Any]:
        """For `tp.show`, which must use up no pass."""
        return self._runner.stream(self._indexed_pass, self._description.steps)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Keras takes only instances of its own `PyDataset`, but importing it to inherit from that takes seconds."""
        keras = sys.modules.get("keras")
        return keras.utils.PyDataset if keras else Batches

    def __getitem__(self, index: int) -> Any:
        """For Keras: returns a batch of the current epoch."""
        steps, index = self._description.steps, operator.index(index)
        if not self._order.repeat:
            if (streaming := self._description.streaming) and self._order.shuffle and not streaming.fits:
                raise ValueError(
                    "Keras takes these batches in an order of its own, but the data is larger than its cache; "
                    "pass repeat=True, and give fit steps_per_epoch"
                )
            return self._runner.load(self._indexed_pass, steps[index])
        if index == 0:
            self._indexed_pass = next(self._pass_keys)
        if index != self._next_index:
            self._stream = self._runner.stream(self._indexed_pass, steps[index:])
        self._next_index = -1  # in case the stream ends with an error
        batch = next(self._stream)
        self._next_index = index + 1
        return batch

    def on_epoch_begin(self) -> None:
        """For Keras."""

    def on_epoch_end(self) -> None:
        """For Keras: goes on to the next pass."""
        if not self._order.repeat:
            self._indexed_pass = next(self._pass_keys)


@front_end(describe)
def batches(description: Description) -> Batches:
    """Gives the batches of `tp.dataset` as NumPy arrays, made ahead on threads, without loading TensorFlow.

        for images, labels in tp.batches("photos.db", [T.RandomResizedCrop(224), T.RandomFlip()], batch_size=64): ...
        model.fit(tp.batches("photos.db", augment), epochs=10)  # Keras, on any backend

    It takes the arguments of `tp.dataset`. A ragged output is a list with an array for each sample, and a string is
    bytes. Without `seed`, one is drawn from NumPy's global generator.
    """
    return Batches(description)
