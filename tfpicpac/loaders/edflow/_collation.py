"""From a list of nested examples to one nest of arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def deep_lod2dol(list_of_nested_things: list[dict[Any, Any]]) -> dict[Any, Any]:
    """Stacks each leaf of the examples on a new first axis. Dicts and lists are structure, and all else is a leaf.

    >>> deep_lod2dol([{"a": 1, "b": [2, (3, 4)]}, {"a": 5, "b": [6, (7, 8)]}])
    {'a': array([1, 5]), 'b': [array([2, 6]), array([[3, 4], [7, 8]])]}
    """
    return collate(list_of_nested_things, lambda place: f"example {place}")


def collate(examples: Any, name: Callable[[int], str]) -> dict[Any, Any]:
    """`name` gives the words for an example, by its place in the list."""
    if not isinstance(examples, list):
        raise TypeError(f"expected a list of dicts, but got {examples!r:.80}")
    if not examples:
        raise ValueError("there are no examples to stack")
    for place, example in enumerate(examples):
        if not isinstance(example, dict):
            raise TypeError(f"{name(place)} must be a dict, but is {example!r:.80}")
    return _stack(examples, "", name)


def _stack(items: list[Any], path: str, name: Callable[[int], str]) -> Any:
    first = items[0]

    def refuse(place: int, complaint: str) -> ValueError:
        return ValueError(f"{name(place)} differs from {name(0)} at {complaint}; give all examples one structure")

    if not isinstance(first, dict | list):
        arrays = [np.asanyarray(item) for item in items]
        for place, array in enumerate(arrays):
            if isinstance(items[place], dict):
                raise refuse(place, f"{path}: it has a dict in place of a value")
            if array.shape != arrays[0].shape:
                raise refuse(place, f"{path}: its shape is {array.shape}, not {arrays[0].shape}")
        return np.stack(arrays)
    kind = dict if isinstance(first, dict) else list
    for place, item in enumerate(items):
        if not isinstance(item, kind):
            raise refuse(place, f"{path}: it has a {type(item).__name__} in place of a {kind.__name__}")
        for key in set(_keys(item)) ^ set(_keys(first)):
            raise refuse(place, f"{path}[{key!r}], which only one of them has")
    stacked = {key: _stack([item[key] for item in items], f"{path}[{key!r}]", name) for key in _keys(first)}
    return stacked if kind is dict else list(stacked.values())


def _keys(container: Any) -> Any:
    return container.keys() if isinstance(container, dict) else range(len(container))


def leaves(nest: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """With their paths, such as "['pose'][0]"."""
    if not isinstance(nest, dict | list):
        yield path, nest
        return
    for key in _keys(nest):
        yield from leaves(nest[key], f"{path}[{key!r}]")


def rebuild(nest: Any, values: Iterator[Any]) -> Any:
    """The nest with other leaves, and with tuples for lists, which tf.data would stack."""
    if isinstance(nest, dict):
        return {key: rebuild(item, values) for key, item in nest.items()}
    return tuple(rebuild(item, values) for item in nest) if isinstance(nest, list) else next(values)
