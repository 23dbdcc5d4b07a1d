"""`tp.Resume`."""

import math
from typing import Any

import keras

from tfpicpac._base import arguments as check
from tfpicpac._dataset.order import MovingStart


class Resume(keras.callbacks.Callback, MovingStart):
    """Starts a dataset's stream where the first epoch that `fit` runs would have begun in an unbroken run.

    Pass it both as the dataset's `start_step` and as a callback. That epoch is the one that `BackupAndRestore` has
    restored, or `initial_epoch`.

        resume = tp.Resume()
        train = tp.dataset("photos.db", augment, repeat=True, seed=0, start_step=resume)
        model.fit(train, epochs=90, steps_per_epoch=500, callbacks=[keras.callbacks.BackupAndRestore("backup"), resume])

    Args:
        batches_per_step: How many of the stream's batches one training step takes, over all workers.
    """

    def __init__(self, batches_per_step: int = 1) -> None:
        keras.callbacks.Callback.__init__(self)
        MovingStart.__init__(self)
        self._batches_per_step = check.integer("batches_per_step", batches_per_step, 1)
        self._begun = False

    def on_train_begin(self, logs: Any = None) -> None:
        """For Keras: checks that a dataset has this as its `start_step`."""
        if not self._has_dataset:
            raise ValueError(
                "this Resume belongs to no dataset; pass it to tp.dataset or tp.batches as start_step as well"
            )
        self._begun = False

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """For Keras: the first call sets the start, just before Keras makes its one iterator."""
        if self._begun:
            return
        if not self.params["steps"]:
            raise ValueError("Resume needs to know an epoch's length; pass steps_per_epoch to fit")
        together = self.model.steps_per_execution
        steps = math.ceil(self.params["steps"] / together) * together
        self._move_to(epoch * steps * self._batches_per_step)
        self._begun = True
