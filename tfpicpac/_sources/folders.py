"""Listing a folder, or the matches of a glob. The folders at the top are the classes.

- A folder that only wraps the real one, as archives do, is looked through.
- Hidden files, `Thumbs.db`, `__MACOSX` and the like are ignored. A file without an image's suffix is taken if its
  content is an image; after 1000 files of one suffix that are not, the rest of that suffix stay unopened.
- An empty class folder keeps its label. Images beside the class folders have no class, and count as lost.
- A class folder with only images of an unreadable type, such as DICOM, counts as lost. Beside readable images, such
  files are passed over.
- Links are followed, except in circles. A link to a folder that is gone, such as an unmounted disk, is an error.
- A folder with label files or masks is not taken for class folders: import reads those labels, and `tp.dataset` refuses
  it.
"""

import errno
import fnmatch
import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import read_text
from tfpicpac._sources.class_names import ClassIndex, order_classes, tidy
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_clutter, is_named_as_image, is_unreadable_original
from tfpicpac._sources.listing import Listing, Options, Skipped, number_labels
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.split_lists import choose_lists, find_lists, read_lists
from tfpicpac._sources.splits import ALL, ORDER, SPLITS, choose_split, same_split, split_kind, without_split
from tfpicpac._sources.walking import subfolders, walk

CLASS_ORDER = "classes.txt"  # beside the class folders, it lists them in the order of their labels
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")


def list_folder(folder: str, options: Options) -> Listing:
    prefix, siblings = _find_classes(folder, options, options.split)
    names, passed_over = walk(folder, prefix)
    if lost := _unreadable_classes(names, passed_over, prefix):
        names, passed_over = names + sorted(lost), [file for file in passed_over if file.name not in lost]
    others = [file.name for file in passed_over]
    if names and (link := next((name for name in others if _is_lost_folder(folder, name)), None)):
        link = os.path.join(folder, link)
        raise DataError(
            f"{link} is a link to {os.readlink(link)}, which does not exist; restore that, or remove the link"
        )
    # An empty folder keeps its label.
    filled = {name[len(prefix) :].partition("/")[0] for name in names + others}
    empty = set(subfolders(os.path.join(folder, prefix))) - filled

    export = Export(folder, options.text_encoding, listed=(names, others + (os.listdir(folder) if prefix else [])))
    chosen, missing = _in_listed_split(export, prefix, options.split)
    listing = _classify(folder, prefix, names, chosen, empty, options, siblings, lambda s: classes_in(s, options))
    listing.passed_over, listing.rejected = passed_over, missing
    return listing


def classes_in(split: str, options: Options) -> list[str]:
    """The classes that the folder of another split has by itself."""
    top = os.path.join(split, _find_classes(split, options, None)[0])
    lost = [name for name in os.listdir(top) if _is_lost_folder(top, name)]
    return _in_order(top, [name for name in subfolders(top) if _is_class(top, name)] + lost, options)


def _unreadable_classes(images: list[str], others: list[Skipped], prefix: str) -> set[str]:
    """The unreadable originals in class folders without any image. They are listed, so that their loss is seen."""
    originals = [file.name for file in others if is_unreadable_original(file.name) and "/" in file.name[len(prefix) :]]
    tops = {name[len(prefix) :].partition("/")[0] for name in images if originals and "/" in name[len(prefix) :]}
    return {name for name in originals if tops and name[len(prefix) :].partition("/")[0] not in tops}


def _is_lost_folder(folder: str, name: str) -> bool:
    """Whether it is a link to what is gone, such as a disk that is not mounted, and is not named as a file is."""
    if is_clutter(name) or _FILE_SUFFIX.search(name):
        return False
    try:
        os.stat(os.path.join(folder, name))
    except OSError as error:
        return error.errno == errno.ENOENT  # a link that leads to itself never had images
    return False


def _in_listed_split(export: Export, prefix: str, split: str | None) -> tuple[set[str] | None, list[Skipped]]:
    """Returns the images that the split's list names, or None if no list chooses; and its lines that name none."""
    names = export.images
    lists = [] if _is_split_folder(prefix, split) else find_lists(export, names, plain=True)
    if not lists or any(_inner_split(name, prefix) for name in names):
        return None, []
    if not (chosen := choose_lists(lists, split, "", export.source)):
        return set(names) if split == ALL else None, []
    lines = read_lists(export, chosen, [(name, None) for name in names])
    for line in lines:
        if len({os.path.dirname(names[position]) for position in line.positions}) > 1:
            raise DataError(
                f"{export.path(line.place)}: {line.entry!r} could be any of "
                f"{some((names[position] for position in line.positions), 3)}; list each image with its folder"
            )
    if not (found := {names[position] for line in lines for position in line.positions}):
        raise DataError(f"{export.path(chosen[0][0])} lists none of the images in {export.folder}; correct its paths")
    return found, [Skipped(line.place, f"{line.entry!r} is missing") for line in lines if not line.positions]


def list_matches(folder: str, pattern: str, names: list[str], options: Options) -> Listing:
    """Lists `names`, which are relative to `folder` and match `pattern` there, as if it held nothing else."""
    tops = sorted({name.partition("/")[0] for name in names if "/" in name})
    chosen = _choose_split(folder, tops, options.classes or _declared(folder, options), options.split)
    prefix, siblings = (f"{chosen}/", _among(folder, tops, chosen)) if chosen else ("", find_siblings(folder))
    class_pattern, file_pattern = _take_part(_take_part(pattern)[1] if chosen else pattern)

    def has_match(top: str) -> bool:
        return any(map(is_named_as_image, glob.iglob(file_pattern, root_dir=top, recursive=True)))

    def classes_of(split: str) -> list[str]:
        candidates = fnmatch.filter(subfolders(split), class_pattern)
        return _in_order(split, [name for name in candidates if has_match(os.path.join(split, name))], options)

    names = [name for name in names if name.startswith(prefix)]
    return _classify(folder, prefix, names, None, (), options, siblings, classes_of)


def _take_part(pattern: str) -> tuple[str, str]:
    """Returns what a pattern asks of the top folder's name, and what it asks of the paths inside that folder."""
    first, _, rest = pattern.partition("/")
    return ("*", pattern) if first == "**" else (first, rest)


def _find_classes(folder: str, options: Options, split: str | None) -> tuple[str, Siblings]:
    """Returns the prefix of the paths that start with a class folder, and the splits beside the one that it is in."""
    prefix, siblings = "", find_siblings(folder)
    while True:
        here = os.path.join(folder, prefix).rstrip("/") or "/"
        tops, classes = subfolders(here), options.classes or _declared(here, options)
        is_class = split is not None and _is_listed_class(folder, here, tops)
        if chosen := _choose_split(here, tops, classes, None if is_class else split):
            prefix, siblings, split = f"{prefix}{chosen}/", _among(here, tops, chosen), None
        elif len(tops) == 1 and tops[0] not in classes and _only_wraps(here, tops[0], siblings):
            prefix += f"{tops[0]}/"
        else:
            return prefix, siblings


def _is_listed_class(source: str, folder: str, tops: list[str]) -> bool:
    """Whether the only folder that is named as a split is a class, as "train" is beside "bus" and two lists."""
    named = list(filter(split_kind, tops))
    if len(named) != 1 or len(tops) == 1 or _holds_only_folders(os.path.join(folder, named[0])):
        return False
    lists = {split_kind(name) for place in {source, folder} for name in os.listdir(place) if name.endswith(".txt")}
    return len(lists - {""}) > 1


def _among(folder: str, tops: list[str], chosen: str) -> Siblings:
    """The splits beside one that was chosen by its name, which may be any, such as "spare"."""
    path = os.path.join(folder, chosen)
    if (found := find_siblings(path)).split:
        return found
    others = {split_kind(name): os.path.join(folder, name) for name in reversed(tops) if name != chosen}
    return Siblings(split_kind(chosen), {split: others[split] for split in ORDER if split in others})


def _choose_split(folder: str, tops: list[str], classes: Collection[str], split: str | None) -> str | None:
    if split is not None:
        matches = [split] if split in tops else [name for name in tops if same_split(name, split)]
        if len(matches) > 1:
            raise ValueError(f"split {split!r} could be any of {some(matches)} in {folder}; give the whole name")
        return matches[0] if matches else None
    # Splits are named alike, unlike "bullet train" and "test tube". A lone "train" may hold pictures of trains.
    rests = {name: re.sub(r"[\W\d_]|images?|data|set", "", without_split(name)) for name in tops if split_kind(name)}
    alike = Counter(rests.values())
    splits = [
        name
        for name, rest in rests.items()
        if alike[rest] > 1 or (name.lower() in SPLITS and _holds_only_folders(os.path.join(folder, name)))
    ]
    if not set(splits) <= set(classes):
        example = next((name for name in splits if same_split(name, "train")), splits[0])
        raise ValueError(
            f"{folder} holds the splits {some(splits)}; name one of those folders, or import with "
            f"split={example!r} (--split). If they are classes, list every folder in classes (--classes)"
            + (f", as in {tops}" if len(tops) <= 20 else "")
        )
    return None


def _only_wraps(folder: str, child: str, siblings: Siblings) -> bool:
    """An archive often unpacks into one folder that holds the real ones. But a split may have only one class."""
    inner = os.path.join(folder, child)
    if os.path.islink(inner) and Path(folder).resolve().is_relative_to(Path(inner).resolve()):
        return False
    if any(is_named_as_image(name) and not is_clutter(name) for name in os.listdir(folder)):
        return False
    for other in siblings.earlier:
        if child in (theirs := subfolders(other)) and len(theirs) > 1:
            return False
    return child.lower() in SPLITS or _holds_only_folders(inner)


def _holds_only_folders(folder: str) -> bool:
    images = (name for name in os.listdir(folder) if is_named_as_image(name) and not is_clutter(name))
    return not any(images) and len(subfolders(folder)) > 1


def _is_class(folder: str, name: str) -> bool:
    """Whether listing `folder` would make a class of this folder in it."""
    with os.scandir(os.path.join(folder, name)) as entries:
        if any(is_named_as_image(entry.name) and not is_clutter(entry.name) for entry in entries):
            return True
    images, others = walk(folder, f"{name}/")
    return bool(images) or not others or any(is_unreadable_original(file.name) for file in others)


def _declared(folder: str, options: Options) -> list[str]:
    """The names in the folder's CLASS_ORDER, if it has one."""
    if not os.path.isfile(path := os.path.join(folder, CLASS_ORDER)):
        return []
    lines = read_text(path, options.text_encoding).split("\n")
    return list(dict.fromkeys(tidy(line) for line in lines if line.strip()))


def _in_order(folder: str, found: Collection[str], options: Options) -> list[str]:
    """The classes in the order that is declared beside them. A list that names none is about something else."""
    declared = _declared(folder, options)
    index = ClassIndex(declared)
    is_about_them = any(index.find(name) is not None for name in found)
    return order_classes(found, folder, declared if is_about_them else ())


def _is_split_folder(prefix: str, split: str | None) -> bool:
    return split is not None and any(same_split(part, split) for part in prefix.split("/") if part)


def _inner_split(name: str, prefix: str) -> str:
    """The split that an image lies in inside its class folder, as in cat/train. It is empty if there is none."""
    inside = name[len(prefix) :].split("/", 2)
    return SPLITS.get(inside[1].lower(), "") if len(inside) > 2 else ""


def _in_inner_split(names: list[str], prefix: str, split: str | None, source: str) -> set[str] | None:
    """Returns the images in the chosen one of the splits inside the class folders, or None for all."""
    splits = {_inner_split(name, prefix) for name in names} - {""}
    if split is not None and not splits:
        raise ValueError(
            f"{source} has no folder for split {split!r}; it has {some(subfolders(source)) or 'no folders'}"
        )
    if (chosen := choose_split(splits, split, source)) is None:
        return None
    return {name for name in names if _inner_split(name, prefix) == chosen or "/" not in name[len(prefix) :]}


def _classify(
    folder: str,
    prefix: str,
    names: list[str],
    chosen: set[str] | None,
    empty: Iterable[str],
    options: Options,
    siblings: Siblings,
    classes_of: Callable[[str], Sequence[str]],
) -> Listing:
    """`chosen` are those of `names` that a list picked. `classes_of` gives another split's classes, by its folder."""
    base = os.path.join(folder, "")
    source = (base + prefix).rstrip("/") or "/"
    if chosen is None and not _is_split_folder(prefix, options.split):
        chosen = _in_inner_split(names, prefix, options.split, source)
    by_class: dict[str, list[str]] = {}
    for name in names:
        top, slash, _ = name[len(prefix) :].partition("/")
        members = by_class.setdefault(top if slash else "", [])  # a class keeps its label in a split that lacks it
        if chosen is None or name in chosen:
            members.append(name)
    loose = sorted(by_class.pop("", []))
    asked, split = split_kind(options.split or ""), siblings.split
    if not by_class:
        return Listing([base + name for name in loose], loose, split=asked or split)
    found = sorted(by_class)
    if len(loose) > len(names) - len(loose):
        raise ValueError(
            f"{base}{prefix} has {len(loose):,} images beside the class folders {some(found)}; move them into class "
            f"folders, or take them alone with a pattern such as {base + prefix + '*' + Path(loose[0]).suffix!r}"
        )
    classes = options.classes
    if not classes:
        classes, split = siblings.keep_labels(_in_order(source, [*found, *empty], options), classes_of)
    labels, classes = number_labels(found, classes, source, lambda index: base + prefix + found[index])
    names = [name for top in found for name in sorted(by_class[top])]
    return Listing(
        [base + name for name in names],
        names,
        labels.repeat([len(by_class[top]) for top in found]),
        classes,
        loose=[base + name for name in loose],
        notes=[f"Every image is in {found[0]!r}, which was taken as its class."] if len(classes or ()) == 1 else [],
        split=asked or split,
    )
