"""Comparing batches of any structure."""

import numpy as np


def leaves(value, path=""):
    """Returns {path: array} for a nest of dicts, tuples, lists and ragged tensors."""
    if hasattr(value, "nested_row_splits"):
        value = list(value)
    if not isinstance(value, dict | tuple | list):
        return {path: np.asarray(value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: leaf for key, item in items for inner, leaf in leaves(item, f"{path}/{key}").items()}


def assert_same(found, expected):
    """Bit for bit, with the same types and shapes."""
    found, expected = leaves(found), leaves(expected)
    assert expected
    assert found.keys() == expected.keys()
    for path, value in expected.items():
        np.testing.assert_array_equal(found[path], value, path, strict=True)
