"""Text for people to read."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def printable(text: str) -> str:
    """Spells out control characters, so that a name can neither steer a terminal nor fake a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def some(names: Iterable[object], limit: int = 8) -> str:
    """The first few names, quoted, for a message."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(map(repr, listed[:limit])) + more


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that was most likely meant: one spelt much alike, or else the shortest that holds it."""
    by_lower = {choice.lower(): choice for choice in choices}
    word = word[:80].lower()
    holding = sorted((choice for choice in by_lower if len(word) > 2 and word in choice), key=len)
    close = difflib.get_close_matches(word, by_lower, 1, 0.8) or holding or difflib.get_close_matches(word, by_lower, 1)
    return by_lower[close[0]] if close else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def class_table(images: Mapping[str, int], objects: Mapping[str, int] | None = None) -> list[str]:
    """Lines that give each class's label, its counts and its name."""
    rows = [
        f"  {label:>5} {count:>10,}" + (f" {objects[name]:>10,}" if objects else "") + f"  {name}"
        for label, (name, count) in enumerate(images.items())
    ]
    return [f"  {'label':>5} {'images':>10}" + (f" {'boxes':>10}" if objects else "") + "  class", *rows]


def mask_table(images: Mapping[int, int], names: Sequence[str] | None) -> list[str]:
    """Lines that give each value in the masks, how many images have it, and its name."""
    name_of = {255: "(ignored)", 65535: "(ignored)"} | dict(enumerate(names or ()))
    rows = [f"  {value:>5} {count:>10,}  {name_of.get(value, '')}".rstrip() for value, count in images.items()]
    return [f"  {'mask':>5} {'images':>10}  class", *rows]


def with_progress(items: Iterable[T], total: int | None, unit: str, wanted: bool) -> Iterable[T]:
    """Draws a bar in a terminal or notebook, and never in a log."""
    if not wanted or not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", leave=False)
