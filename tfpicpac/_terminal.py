"""Text for people to read."""

import sys
from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def printable(text: str) -> str:
    """Spells out control characters, so that a name can neither steer a terminal nor fake a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def class_table(counts: Mapping[str, int]) -> list[str]:
    """Lines that give each class's label, image count and name."""
    rows = [f"  {label:>5} {count:>10,}  {name}" for label, (name, count) in enumerate(counts.items())]
    return [f"  {'label':>5} {'images':>10}  class", *rows]


def with_progress(items: Iterable[T], total: int | None, unit: str, wanted: bool) -> Iterable[T]:
    """Draws a bar in a terminal or notebook, and never in a log."""
    if not wanted or not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", leave=False)
