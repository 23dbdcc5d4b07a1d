"""The default limits on what a record may hold. docs/reference/limits.md lists them all."""

from tfpicpac import _core
from tfpicpac._base import arguments as check

MAX_RECORD_BYTES: int = _core.records.MAX_RECORD_BYTES
MAX_PIXELS = 2**29
MAX_STORED_BYTES = 2**32  # above the format's own limit, for copying whatever is stored


def check_limits(max_record_bytes: int, max_pixels: int = MAX_PIXELS) -> tuple[int, int]:
    most_bytes = check.integer("max_record_bytes", max_record_bytes, 1, 2**62)
    return most_bytes, check.integer("max_pixels", max_pixels, 1, 2**62)
