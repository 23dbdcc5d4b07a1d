"""The part of an engine's spec that says where records come from, and how much memory they may take."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from tfpicpac._base.limits import MAX_RECORD_BYTES

INDEX_MEMORY = 64 * 2**20


def plain_files(paths: Sequence[bytes]) -> dict[str, Any]:
    """The paths themselves reach the batch op as a tensor."""
    return {"file_count": len(paths), "paths": hashlib.sha256(b"\0".join(paths)).hexdigest()}


def source_spec(
    records: dict[str, Any],
    *,
    max_record_bytes: int = MAX_RECORD_BYTES,
    pixel_budget: int = 0,
    index_budget: int = INDEX_MEMORY,
    owner: str = "",
) -> dict[str, Any]:
    """`records` is `plain_files(...)` or {"databases": [...]}.

    Ops whose specs have one token share their open files and caches. An `owner` shares only with itself.
    """
    spec = records | {"max_record_bytes": max_record_bytes, "pixel_budget": pixel_budget, "index_budget": index_budget}
    return spec | {"token": owner + hashlib.sha256(json.dumps(spec).encode()).hexdigest()}
