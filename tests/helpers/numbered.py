"""Small databases whose pixels say which record they are, and ways to read a dataset back."""

import numpy as np
import tensorflow as tf

import tfpicpac as tp


def tile(number, size=4):
    """An image of one colour, from which `number_of` gets `number` back."""
    return np.full((size, size, 3), [number % 256, number // 256 % 256, number // 65536], np.uint8)


def number_of(images):
    return np.asarray(images)[..., 0, 0, :].astype(np.int64) @ [1, 256, 65536]


def numbered(path, labels, classes=None, first=0, **columns):
    """A database with a record for each label, or `labels` records of label 0. Ids count from `first`."""
    labels = [0] * labels if isinstance(labels, int) else labels
    with tp.Writer(path, classes=classes) as writer:
        for at, label in enumerate(labels):
            values = {name: column[at] for name, column in columns.items()}
            writer.append(tile(first + at), label, id=first + at, filename=f"{first + at}.png", **values)
    return str(path)


def joined(dataset):
    """One pass, with the batches of each output joined."""
    return tf.nest.map_structure(lambda *batches: np.concatenate(batches), *dataset.as_numpy_iterator())


def ids(source, steps=None, **options):
    dataset = tp.dataset(source, outputs="ids", **options)
    return joined(dataset if steps is None else dataset.take(steps)).tolist()
