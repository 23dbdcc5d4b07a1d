"""Renaming, joining, dropping and ordering classes."""

import copy
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import some
from tfpicpac._labels.names import MAX_INTEGER_LABEL, check_classes, ignored_value
from tfpicpac._records.record import Record, naming
from tfpicpac.tools import _editing as editing
from tfpicpac.tools._output import Path, Report, check_file, save
from tfpicpac.tools._source import Source


def relabel(
    source: Any,
    destination: Path,
    mapping: Mapping[Any, str | int | None] | None = None,
    *,
    classes: Iterable[str] | None = None,
    masks: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """Renames, joins, drops or orders classes, in the records' labels and their objects, or else in their masks.

    >>> tp.tools.relabel("pets.db", "tidy.db", {"puppy": "dog", "blurry": None})

    A dropped class's pixels become 255, or 65535 with over 255 classes.

    An object's class is PicPac's shape label less 1. In PicPac's files a record's own label is often numbered apart
    from its objects'. Then only the objects change, and `--classes` is refused. So is a shape with a label for each
    channel.

    Args:
        mapping: From old names to new ones, or from numbers to numbers if the classes have no names. A class that it
            leaves out stays. None drops a class: its objects go, its pixels become ignored, and a record that has it as
            its own label goes.
        classes: The resulting names in label order, or names for the resulting numbers. By default the order stays.
        masks: Changes the masks' classes instead, which is the default if the source has no others.
    """
    order = check_classes(classes)
    if not mapping and not order:
        raise ValueError("give a mapping (--rename or --drop), or classes (--classes)")
    opened = Source(source, progress)
    if masks and not opened.has_masks:
        raise ValueError(f"{opened} has no masks; leave out masks=True (--masks)")
    schema = copy.deepcopy(opened.schema)
    masks = masks or opened.has_only_masks
    before = schema.mask_classes if masks else schema.classes
    if before:
        renamed = _renamed(before, mapping or {})
        after: list[str] | None = _ordered(renamed, order)
        renumber = editing.by_name(renamed, editing.labels_by_name(after))
        if not masks and "category_ids" in schema.other:
            schema.other["category_ids"] = _category_ids(schema.other["category_ids"], before, renamed, after or [])
    else:
        after, renumber = order, _by_number(mapping or {}, order, 65535 if masks else MAX_INTEGER_LABEL - 1)
    path = check_file(opened, destination, overwrite)
    if masks:
        schema.other |= {"mask_classes": after} if after else {}
        ignored = ignored_value(before or after)
        if not before and ignored in (find_class(old, None) for old in mapping or ()):
            ignored = 65535  # the mapping says that it is a class, as white is in a black and white mask
        records = _with_masks(opened, renumber, ignored, ignored_value(after))
    else:
        _refuse_unclassed(opened, after)
        schema.classes = after
        if opened.has_masks:
            opened.notes.append("The masks have their own classes, which change only with masks=True (--masks).")
        records = _with_labels(opened, renumber)
    if after and opened.by_label2:
        raise ValueError(f"{opened} is indexed by label2, and such a file cannot hold names; leave out classes")
    return save(opened, records, path, overwrite, schema)


def find_class(name: object, labels: dict[str, int] | None) -> int:
    """The label that a user means. A number may be text, as it is on a command line."""
    if not labels:
        if isinstance(name, str) and re.fullmatch(r"-?[0-9]{1,9}", name):
            return int(name)
        return check.integer("a class, since they have no names,", name, -MAX_INTEGER_LABEL, MAX_INTEGER_LABEL)
    if not isinstance(name, str) or name not in labels:
        raise ValueError(f"there is no class {name!r}; the classes are {some(list(labels), 20)}")
    return labels[name]


def _renamed(names: list[str], mapping: Mapping[Any, Any]) -> list[str | None]:
    renamed: list[str | None] = list(names)
    labels = editing.labels_by_name(names)
    for old, new in mapping.items():
        if new is not None and not (isinstance(new, str) and new):
            check.refuse(f"the new name of {old!r}", "a name, or None to drop the class", new)
        renamed[find_class(old, labels)] = new
    return renamed


def _ordered(renamed: list[str | None], order: list[str] | None) -> list[str]:
    left = [name for name in dict.fromkeys(renamed) if name is not None]
    if not left:
        raise ValueError("that would drop every class")
    if order and (missing := sorted(set(left) - set(order))):
        raise ValueError(f"classes lacks {some(missing)}; list them too, or drop them in the mapping")
    return order or left


def _category_ids(ids: list[Any], before: list[str], renamed: list[str | None], after: list[str]) -> list[Any]:
    """A renamed class keeps its id. Joined classes have the id of the one that kept its name, if any did."""
    members: dict[str | None, Json] = {name: {} for name in [*after, None]}
    for id, old, new in zip(ids, before, renamed, strict=False):
        members[new][old] = id
    return [
        next(iter(members[name].values())) if len(members[name]) == 1 else members[name].get(name) for name in after
    ]


def _by_number(mapping: Mapping[Any, Any], names: list[str] | None, highest: int) -> editing.Renumbering:
    table: dict[float, int | None] = {
        find_class(old, None): None if new is None else check.integer("a new label", find_class(new, None), 0, highest)
        for old, new in mapping.items()
    }
    named = range(len(names or ()))

    def renumber(label: float) -> float | None:
        new = table.get(label, label)
        if names and new is not None and not (new == int(new) and int(new) in named):
            raise DataError(f"it has the label or mask value {new:g}, but classes names only 0 to {len(names) - 1}")
        return new

    return renumber


def _refuse_unclassed(source: Source, names: list[str] | None) -> None:
    if not source.schema.labelled and not source.has_objects:
        raise ValueError(f"{source} has no labels; import it from class folders or a table")
    if names and _has_two_numberings(source):
        raise ValueError(
            f"the records of {source} have labels apart from their objects', so one list cannot name both; "
            "leave out classes"
        )


def _has_two_numberings(source: Source) -> bool:
    """As in PicPac's files, where a record's label may only say whether it has objects."""
    return source.has_objects and not source.schema.classes and not source.labels_follow_objects


def _with_labels(source: Source, renumber: editing.Renumbering) -> Iterator[Record]:
    follows = source.labels_follow_objects
    if apart := _has_two_numberings(source):
        source.notes.append("Only the objects were changed, since the records' own labels are numbered apart.")
    for record in source.records():
        with naming(record):
            changed = editing.renumber_objects(record, renumber)
            label = record.label if apart else editing.implied_label(changed) if follows else renumber(record.label)
        if label is not None:
            yield dataclasses.replace(changed, label=label)


def _with_masks(source: Source, renumber: editing.Renumbering, ignored_before: int, ignored: int) -> Iterator[Record]:
    for record in source.records():
        with naming(record):
            changed = editing.renumber_mask(record, renumber, ignored_before, ignored)
        yield changed
