"""`tp.Resume`."""

import math
from typing import Any

import keras
import tensorflow as tf

from tfpicpac._base import arguments as check


class Resume(keras.callbacks.Callback):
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
        super().__init__()
        self._batches_per_step = check.integer("batches_per_step", batches_per_step, 1)
        # A table, since under a distribution strategy a variable would be mirrored onto the accelerators.
        with tf.init_scope(), tf.device("CPU"):
            self._start = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, 0, checkpoint=False)
        self._in_dataset = self._begun = False

    def on_train_begin(self, logs: Any = None) -> None:
        """For Keras: checks that a dataset has this as its `start_step`."""
        if not self._in_dataset:
            raise ValueError("this Resume belongs to no dataset; pass it to tp.dataset as start_step as well")
        self._begun = False

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """For Keras: the first call sets the start, just before Keras makes its one iterator."""
        if self._begun:
            return
        if not self.params["steps"]:
            raise ValueError("Resume needs to know an epoch's length; pass steps_per_epoch to fit")
        together = self.model.steps_per_execution
        steps = math.ceil(self.params["steps"] / together) * together
        self._start.insert(tf.constant(0, tf.int64), tf.constant(epoch * steps * self._batches_per_step, tf.int64))
        self._begun = True

    def _first_step(self) -> tf.data.Dataset:
        """One element, which is looked up when an iterator starts."""
        self._in_dataset = True
        return tf.data.Dataset.range(1).map(self._start.lookup)
