"""What a batch tells of its records."""

from typing import Any, NamedTuple


class Meta(NamedTuple):
    """A batch's int32 ids and float32 labels, and `raw[i][sample]`: the bytes of the i-th field in `raw`."""

    ids: Any
    labels: Any
    raw: Any
