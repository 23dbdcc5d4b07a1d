"""What a path that a user gives means. Sources and destinations all go through here, so that they agree."""

import os
import re
from pathlib import Path
from typing import TypeGuard

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_ESCAPED = re.compile("[\udc80-\udcff]+")


def is_path(value: object) -> TypeGuard[AnyPath]:
    return isinstance(value, str | bytes | os.PathLike)


def is_url(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and re.match(r"[A-Za-z0-9]+://", value) is not None


def as_utf8(name: str) -> str:
    """Returns a file's name as label files spell it. Under an ASCII locale, Python leaves its other bytes escaped."""
    return _ESCAPED.sub(lambda run: os.fsencode(run[0]).decode("utf-8", "surrogateescape"), name)


def absolute(path: AnyPath) -> str:
    """Expands `~`, and follows the links that stand before a `..`, as opening the path would. Other links stay."""
    if is_url(path):  # which is not shown, as it may hold a secret
        raise ValueError(
            f"a local path is needed here, not a {path.partition(':')[0]}:// URL; buckets are only read, and only as "
            "databases, so work on a local copy or a mount, and upload the result"
        )
    parts = Path(os.path.expanduser(os.fsdecode(path))).parts
    end = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return os.path.join(os.path.realpath(Path(*parts[:end])), *parts[end:])
