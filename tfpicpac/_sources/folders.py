"""Listing a folder, or the matches of a glob. The folders at the top are the classes."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tfpicpac._labels import some
from tfpicpac._sources.files import is_clutter, is_named_as_image, starts_as_image
from tfpicpac._sources.listing import Listing, Skipped, number_labels, sorted_classes
from tfpicpac._sources.splits import SPLITS, as_split, same_split

NO_CLASS = "it lies outside the class folders; move it into one"
# Once this many files with one suffix have proved not to be images, the rest are not opened.
_MAX_MISSES = 1000


def list_folder(folder: str, classes: list[str] | None, split: str | None) -> Listing:
    chosen = _choose_split(folder, _subfolders(folder), classes, split)
    prefix = f"{chosen}/" if chosen else ""
    tops = _subfolders(os.path.join(folder, prefix))
    # An archive often unpacks into one folder that holds the real ones.
    if len(tops) == 1 and not chosen and tops[0] not in (classes or ()) and _only_wraps(folder, tops[0]):
        listing = list_folder(os.path.join(folder, tops[0]), classes, split)
        listing.filenames = [f"{tops[0]}/{name}" for name in listing.filenames]
        listing.notes.append(f"Read the only folder, {tops[0]!r}, as the source.")
        return listing
    if split is not None and not chosen:
        raise ValueError(f"{folder} has no folder for split {split!r}; it has {some(tops) or 'no folders'}")

    names, passed_over = walk(folder, prefix)
    # An empty folder keeps its label, and so does a class that only the training split has: splits then agree.
    empty = set(tops) - {name[len(prefix) :].partition("/")[0] for name in [*names, *(s.name for s in passed_over)]}
    training = next((name for name in _subfolders(folder) if chosen and same_split(name, "train")), None)
    if training and training != chosen and classes is None and tops:
        known = [name for name in _subfolders(os.path.join(folder, training)) if _is_class(folder, training, name)]
        if set(tops) <= set(known):
            classes = sorted_classes(known)
    listing = _classify(folder, prefix, names, classes, empty)
    listing.passed_over += passed_over
    return listing


def list_matches(folder: str, names: list[str], classes: list[str] | None, split: str | None) -> Listing:
    """Lists `names`, which are relative to `folder`, as if it held nothing else."""
    tops = sorted({name.partition("/")[0] for name in names if "/" in name})
    chosen = _choose_split(folder, tops, classes, split)
    if split is not None and not chosen:
        raise ValueError(f"the pattern matches no folder for split {split!r} in {folder}")
    prefix = f"{chosen}/" if chosen else ""
    return _classify(folder, prefix, [name for name in names if name.startswith(prefix)], classes, ())


def _choose_split(folder: str, tops: list[str], classes: list[str] | None, split: str | None) -> str | None:
    if split is not None:
        matches = [split] if split in tops else [name for name in tops if same_split(name, split)]
        if len(matches) > 1:
            raise ValueError(f"split {split!r} could be any of {some(matches)} in {folder}; give the whole name")
        return matches[0] if matches else None
    # Splits are named alike, unlike "bullet train" and "test tube". A lone "train" may hold pictures of trains.
    rests = {name: rest for name, (word, rest) in zip(tops, map(as_split, tops), strict=True) if word}
    alike = Counter(rests.values())
    splits = [
        name
        for name, rest in rests.items()
        if alike[rest] > 1 or (not rest and _holds_only_folders(os.path.join(folder, name)))
    ]
    if not set(splits) <= set(classes or ()):
        example = next((name for name in splits if same_split(name, "train")), splits[0])
        raise ValueError(
            f"{folder} holds the splits {some(splits)}; name one of those folders, or import with "
            f"split={example!r} (--split). If they are classes, list them in classes"
        )
    return None


def _subfolders(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if _is_folder(entry) and not is_clutter(entry.name))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads back to itself
        return False


def _only_wraps(folder: str, child: str) -> bool:
    inner = os.path.join(folder, child)
    if os.path.islink(inner) and Path(folder).resolve().is_relative_to(Path(inner).resolve()):
        return False
    if any(is_named_as_image(name) and not is_clutter(name) for name in os.listdir(folder)):
        return False
    return child.lower() in SPLITS or _holds_only_folders(inner)


def _holds_only_folders(folder: str) -> bool:
    images = (name for name in os.listdir(folder) if is_named_as_image(name) and not is_clutter(name))
    return not any(images) and len(_subfolders(folder)) > 1


def _is_class(folder: str, split: str, name: str) -> bool:
    """Whether listing the split would make a class of this folder in it."""
    with os.scandir(os.path.join(folder, split, name)) as entries:
        if any(is_named_as_image(entry.name) and not is_clutter(entry.name) for entry in entries):
            return True
    images, others = walk(folder, f"{split}/{name}/")
    return bool(images) or not others


def walk(folder: str, prefix: str) -> tuple[list[str], list[Skipped]]:
    """The images under folder/prefix, named relative to `folder`, and what else lies there."""
    images: list[str] = []
    others: list[Skipped] = []
    misses: Counter[str] = Counter()
    hits: set[str] = set()

    def is_unmarked_image(name: str) -> bool:
        suffix = os.path.splitext(name)[1]
        if (suffix in hits or misses[suffix] < _MAX_MISSES) and starts_as_image(os.path.join(folder, name)):
            hits.add(suffix)
            return True
        misses[suffix] += 1
        return False

    start = Path(folder, prefix).resolve()
    above = {_identity(path) for path in (start, *start.parents)}
    visited: set[tuple[str, tuple[int, int]]] = set()  # links may share a folder between classes, not within one
    pending = [prefix]
    while pending:
        inside = pending.pop()
        with os.scandir(os.path.join(folder, inside)) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            name = inside + entry.name
            if is_clutter(entry.name):
                continue
            if _is_folder(entry):
                visit = (name[len(prefix) :].partition("/")[0], _identity(entry.path))
                if visit[1] in above or visit in visited:
                    others.append(Skipped(name, "a link to a folder that is already listed"))
                else:
                    visited.add(visit)
                    pending.append(name + "/")
            elif is_named_as_image(name) or is_unmarked_image(name):
                images.append(name)
            else:
                others.append(Skipped(name, "not an image"))
    return images, sorted(others)


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _classify(folder: str, prefix: str, names: list[str], classes: list[str] | None, empty: Iterable[str]) -> Listing:
    by_class: dict[str, list[str]] = {}
    for name in names:
        top, slash, _ = name[len(prefix) :].partition("/")
        by_class.setdefault(top if slash else "", []).append(name)
    loose = sorted(by_class.pop("", []))
    base = os.path.join(folder, "")
    if not by_class:
        return Listing([base + name for name in loose], loose)
    found = sorted(by_class)
    if len(loose) > len(names) - len(loose):
        raise ValueError(
            f"{base}{prefix} has {len(loose):,} images beside the class folders {some(found)}; move them into class "
            f"folders, or take them alone with a pattern such as {base + prefix + '*' + Path(loose[0]).suffix!r}"
        )
    labels, classes = number_labels(
        found, classes or sorted_classes([*found, *empty]), lambda i: base + prefix + found[i]
    )
    names = [name for top in found for name in sorted(by_class[top])]
    return Listing(
        [base + name for name in names],
        names,
        labels.repeat([len(by_class[top]) for top in found]),
        classes,
        passed_over=[Skipped(name, NO_CLASS) for name in loose],
        notes=[f"Every image is in {found[0]!r}, which was taken as its class."] if len(found) == 1 else [],
    )
