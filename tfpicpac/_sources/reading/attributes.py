"""Finding the attribute that holds the class, and keeping an image's other attributes as columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tfpicpac._base.csv_files import fold
from tfpicpac._base.terminal import some
from tfpicpac._sources.reading.projects import Attributes

_CLASS_NAMES = {"class", "classes", "classname", "label", "labels", "category"}
_TICKS = {"yes", "true", "y", "x"}


class ClassRule(NamedTuple):
    names: Sequence[str]  # of the attributes that hold the class
    by_name: bool = False  # each attribute stands for a class, and its value only ticks it

    def classes(self, attributes: Attributes) -> list[str]:
        for name in (*attributes.choices, *attributes.texts):
            if name in self.names:
                return [name] if self.by_name else attributes.values(name)
        return []

    def declared(self, options: Iterable[Mapping[str, list[str]]]) -> list[str]:
        """The classes that projects list, in order."""
        lists = [values for own in options for name, values in own.items() if name in self.names]
        return [] if self.by_name else [value for values in lists for value in values]


def names_in(all_attributes: Iterable[Attributes]) -> list[str]:
    return sorted({name for attributes in all_attributes for name in (*attributes.choices, *attributes.texts)})


def find_class(all_attributes: Sequence[Attributes], owners: str, source: str) -> ClassRule:
    """Raises unless the attributes leave no doubt. `owners` is "regions" or "images"."""
    names = sorted({name for attributes in all_attributes for name in attributes.choices})
    plain = [name for name in names if fold(name) in _CLASS_NAMES]
    # Attributes that repeat each other, or of which each region has only one, give it one class.
    if all(len(set(map(tuple, attributes.choices.values()))) < 2 for attributes in all_attributes):
        values = {value for attributes in all_attributes for own in attributes.choices.values() for value in own}
        are_ticks = all(value.isdigit() or value.lower() in _TICKS for value in values)
        one_each = all(len(attributes.choices) < 2 for attributes in all_attributes)
        return ClassRule(names, by_name=len(names) > 1 and not plain and are_ticks and one_each)
    if len(plain) == 1:
        return ClassRule(plain)
    uses = Counter(name for attributes in all_attributes for name, own in attributes.choices.items() if len(own) == 1)
    example = max(plain or names, key=uses.__getitem__)
    raise ValueError(
        f"the {owners} of {source} have the attributes {some(names)}; name the one that is the class, as in "
        f"label_column={example!r} (--label-column)"
    )


def as_columns(all_attributes: Sequence[Attributes], but: Sequence[str]) -> Callable[[Attributes], dict[str, object]]:
    """An attribute becomes a column of text or, if any image has several values for it, a bool column for each."""
    names = [name for name in names_in(all_attributes) if name not in but]
    several = {name for attributes in all_attributes for name, own in attributes.choices.items() if len(own) > 1}
    several -= set(but)
    single = [name for name in names if name not in several]
    chosen = (item for attributes in all_attributes for item in attributes.choices.items())
    flags = sorted({(name, value) for name, values in chosen if name in several for value in values})
    uses = Counter([*single, *(value for _, value in flags)])

    def columns(attributes: Attributes) -> dict[str, object]:
        found: dict[str, object] = {name: "".join(attributes.values(name)) for name in single}
        for name, value in flags:
            found[value if uses[value] == 1 else f"{name}: {value}"] = value in attributes.values(name)
        return found

    return columns
