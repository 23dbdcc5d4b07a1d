"""A sample's labels, scores and columns as text."""

import os

import numpy as np

from tfpicpac._looking.scene import Names

_MOST_LISTED = 20
_BEST = 3


def label_caption(label: np.ndarray, names: Names, holds_classes: bool | None) -> str:
    """`holds_classes` is None if nothing tells whether a vector has a number for each class, or is some amounts."""
    if label.dtype.kind in "OSU" or holds_classes is False:
        return value_caption(label)
    values = label.astype(np.float64).ravel()
    if len(values) == 1:
        if len(names.classes) != 2 or values[0] in (0, 1) or label.dtype.kind in "iu":
            return names.label(values[0])
        if not 0 <= values[0] <= 1:  # a binary model's logit
            return f"{names.label(int(values[0] > 0))} ({values[0]:.3g})"
        values = np.append(1 - values, values)
    if values.size and values.min() >= 0 and values.max() <= 1:
        return names.shares(dict(enumerate(values.tolist())))
    is_long = holds_classes is None and not names.classes and len(values) > 4
    if (
        label.dtype.kind not in "iu"
        and np.isfinite(values).all()
        and (holds_classes or is_long or len(values) == len(names.classes))
    ):
        # Logits are written as they are, since only the loss knows whether a softmax or a sigmoid is meant.
        return ", ".join(f"{names.label(best)} ({values[best]:.3g})" for best in np.argsort(-values)[:_BEST])
    return value_caption(label)


def value_caption(value: np.ndarray) -> str:
    items = value.ravel()[:_MOST_LISTED].tolist()
    return ", ".join(map(_as_text, items)) + ", …" * (value.size > _MOST_LISTED)


def _as_text(item: object) -> str:
    if isinstance(item, bytes):
        return os.fsdecode(item)
    return f"{item:.6g}" if isinstance(item, float) else str(item)
