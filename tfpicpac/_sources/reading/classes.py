"""Numbering the classes of objects.

Labels count from 0. Their order is the one that the export declares (COCO's ids, `data.yaml`, `classes.txt`,
`labels.txt`, `labelmap.txt`), or else sorted over all of its splits. The splits agree even if each is imported from its
own folder or file; where they declare different orders, the training split's holds.

`classes=["dog", "cat"]` sets the order instead, and a name in use that it lacks is an error. Where the labels are bare
ids, they keep their values and `classes` names them. Some tools count a blank line in a list of names as a class, and
others skip it: the ids in use decide, and if they fit both ways the list is refused. Spellings are treated as in class
folders.
"""

from collections.abc import Collection, Iterable, Sequence
from posixpath import basename

from tfpicpac._base.errors import DataError, located
from tfpicpac._labels.names import unknown_class
from tfpicpac._sources.class_names import ClassIndex, order_classes
from tfpicpac._sources.documents import MAX_CONFIG_BYTES, class_name, read_lines
from tfpicpac._sources.reading.model import Drawing

MAX_CLASS_ID = 100_000
# The likeliest first.
NAME_FILES = ["classes.txt", "classes.names", "obj.names", "_darknet.labels", "class_names.txt", "labels.txt"]
NAME_FILES += ["predefined_classes.txt", "label_list.txt", "_classes.txt"]


class Vocabulary:
    """Gives names numbers as they are met, to be replaced by labels once all are known."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def number(self, name: object) -> int:
        return self._numbers.setdefault(class_name(name), len(self._numbers))

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    def in_order(self, source: str, declared: Sequence[str] = ()) -> list[str]:
        """The declared names, then any others, sorted."""
        return order_classes(self._numbers, source, list(dict.fromkeys(declared)))


def relabel(drawings: Iterable[Drawing], names: Sequence[str], classes: Sequence[str]) -> None:
    """Shapes' labels are positions in `names`, and become positions in `classes`."""
    labels = list(map(ClassIndex(classes).find, names))
    for drawing in drawings:
        for shape in drawing.shapes:
            if (label := labels[shape.label]) is None:
                raise ValueError(f"{drawing.file} {shape.place}: {unknown_class(names[shape.label], classes)}")
            shape.label = label


def distinct(names: Sequence[str], ids: Sequence[object]) -> list[str]:
    """A name that several ids share gets the id after it, from its second use on."""
    seen: set[str] = set()
    result = []
    for name, id in zip(names, ids, strict=True):
        result.append(f"{name} ({id})" if name in seen else name)
        seen.add(name)
    return result


def find_name_file(files: Iterable[str]) -> str | None:
    """The likeliest list of class names, and of those the nearest to the top."""
    rank = {name: index for index, name in enumerate(NAME_FILES)}
    found = [name for name in files if basename(name).lower() in rank or name.lower().endswith(".names")]
    return min(found, key=lambda name: (rank.get(basename(name).lower(), 1), name.count("/"), name), default=None)


def read_names(path: str, text_encoding: str) -> list[str]:
    return list(_names_by_line(path, text_encoding).values())


def positions_of_ids(path: str, text_encoding: str, ids: Collection[int]) -> dict[int, int]:
    """Returns the position in `read_names` of each id in use.

    Darknet counts a blank line as a class, and Datumaro skips it. The ids may fit only one of the two readings.
    """
    counted = {line: position for position, line in enumerate(_names_by_line(path, text_encoding))}
    skipped = {id: id for id in ids}
    if not counted.keys() >= set(ids) or _is_evenly_spaced(counted) or all(counted[id] == id for id in ids):
        return skipped
    if max(ids) < len(counted):
        raise _blank_line(path)
    return counted


def read_value_names(path: str, text_encoding: str) -> list[str]:
    """Returns the names of the masks' values, which are not known yet and so cannot settle a blank line."""
    names = _names_by_line(path, text_encoding)
    if not _is_evenly_spaced(names):
        raise _blank_line(path)
    return [name for name in names.values() if name != "__ignore__"]


def _names_by_line(path: str, text_encoding: str) -> dict[int, str]:
    """Lines count from 0. One such as "# my classes" is a comment and does not count, but a lone "#" is a class."""
    names: dict[int, str] = {}
    comments = 0
    with located(path):
        for number, line in read_lines(path, text_encoding, MAX_CONFIG_BYTES):
            if line.startswith("# "):
                comments += 1
            else:
                names[number - 1 - comments] = class_name(line)
    return names


def _is_evenly_spaced(lines: Collection[int]) -> bool:
    """Whether no line is blank, or every second one is, as when line endings were converted twice."""
    return all(line == index for index, line in enumerate(lines)) or (
        len(lines) > 2 and all(line == 2 * index for index, line in enumerate(lines))
    )


def _blank_line(path: str) -> DataError:
    return DataError(
        f"{path} has a blank line above a name, which some tools count as a class and others skip; delete it, or write "
        "a name on it"
    )
