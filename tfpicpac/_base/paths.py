"""What a path that a user gives means. Sources and destinations all go through here, so that they agree."""

import os
from pathlib import Path
from typing import TypeGuard

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def is_path(value: object) -> TypeGuard[AnyPath]:
    return isinstance(value, str | bytes | os.PathLike)


def absolute(path: AnyPath) -> str:
    """Expands `~`, and follows the links that stand before a `..`, as opening the path would. Other links stay."""
    parts = Path(os.path.expanduser(os.fsdecode(path))).parts
    end = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return os.path.join(os.path.realpath(Path(*parts[:end])), *parts[end:])
