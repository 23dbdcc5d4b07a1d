"""Listing a folder, or the matches of a glob. The folders at the top are the classes."""

import fnmatch
import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import read_text
from tfpicpac._sources.class_names import ClassIndex, continue_classes, order_classes, tidy
from tfpicpac._sources.files import is_clutter, is_named_as_image
from tfpicpac._sources.listing import Listing, Options, number_labels
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.splits import ORDER, SPLITS, as_split, choose_split, same_split, split_kind
from tfpicpac._sources.walking import subfolders, walk

CLASS_ORDER = "classes.txt"  # beside the class folders, it lists them in the order of their labels


def list_folder(folder: str, options: Options) -> Listing:
    prefix, siblings = _find_classes(folder, options, options.split)
    names, passed_over = walk(folder, prefix)
    # An empty folder keeps its label.
    filled = {name[len(prefix) :].partition("/")[0] for name in [*names, *(file.name for file in passed_over)]}
    empty = set(subfolders(os.path.join(folder, prefix))) - filled

    def classes_of(split: str) -> list[str]:
        top = os.path.join(split, _find_classes(split, options, None)[0])
        return _in_order(top, [name for name in subfolders(top) if _is_class(top, name)], options)

    listing = _classify(folder, prefix, names, empty, options, siblings, classes_of)
    listing.passed_over = passed_over
    return listing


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
    return _classify(folder, prefix, names, (), options, siblings, classes_of)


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
        if chosen := _choose_split(here, tops, classes, split):
            prefix, siblings, split = f"{prefix}{chosen}/", _among(here, tops, chosen), None
        elif len(tops) == 1 and tops[0] not in classes and _only_wraps(here, tops[0], siblings):
            prefix += f"{tops[0]}/"
        else:
            return prefix, siblings


def _among(folder: str, tops: list[str], chosen: str) -> Siblings:
    """The splits beside one that was chosen by its name, which may be any, such as "holdout"."""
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
    rests = {name: rest for name, (word, rest) in zip(tops, map(as_split, tops), strict=True) if word}
    rests = {name: re.sub(r"[\W\d_]|images?|data|set", "", rest) for name, rest in rests.items()}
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
            f"split={example!r} (--split). If they are classes, list them in classes"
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
    return bool(images) or not others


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


def _in_inner_split(
    by_class: dict[str, list[str]], prefix: str, split: str | None, source: str
) -> dict[str, list[str]]:
    """For splits inside the class folders, as in cat/train and cat/test: each class's images of the chosen one."""

    def split_of(name: str) -> str:
        inside = name[len(prefix) :].split("/", 2)
        return SPLITS.get(inside[1].lower(), "") if len(inside) > 2 else ""

    splits = {split_of(name) for names in by_class.values() for name in names} - {""}
    if split is not None and not splits:
        raise ValueError(f"{source} has no folder for split {split!r}; it has {some(by_class) or 'no folders'}")
    if (chosen := choose_split(splits, split, source)) is None:
        return by_class
    return {top: [name for name in names if split_of(name) == chosen] for top, names in by_class.items()}


def _classify(
    folder: str,
    prefix: str,
    names: list[str],
    empty: Iterable[str],
    options: Options,
    siblings: Siblings,
    classes_of: Callable[[str], Sequence[str]],
) -> Listing:
    """`classes_of` gives the classes that the folder of another split has by itself."""
    by_class: dict[str, list[str]] = {}
    for name in names:
        top, slash, _ = name[len(prefix) :].partition("/")
        by_class.setdefault(top if slash else "", []).append(name)
    loose = sorted(by_class.pop("", []))
    base = os.path.join(folder, "")
    source = (base + prefix).rstrip("/")
    split = split_kind(options.split or "") or siblings.split
    if not any(part == options.split or same_split(part, options.split or "/") for part in prefix.split("/")):
        by_class = _in_inner_split(by_class, prefix, options.split, source)
    if not by_class:
        return Listing([base + name for name in loose], loose, split=split)
    found = sorted(by_class)
    if len(loose) > len(names) - len(loose):
        raise ValueError(
            f"{base}{prefix} has {len(loose):,} images beside the class folders {some(found)}; move them into class "
            f"folders, or take them alone with a pattern such as {base + prefix + '*' + Path(loose[0]).suffix!r}"
        )
    classes = options.classes
    if not classes:
        classes = continue_classes(_in_order(source, [*found, *empty], options), map(classes_of, siblings.earlier))
    labels, classes = number_labels(found, classes, source, lambda index: base + prefix + found[index])
    names = [name for top in found for name in sorted(by_class[top])]
    return Listing(
        [base + name for name in names],
        names,
        labels.repeat([len(by_class[top]) for top in found]),
        classes,
        loose=[base + name for name in loose],
        notes=[f"Every image is in {found[0]!r}, which was taken as its class."] if len(classes or ()) == 1 else [],
        split=split,
    )
