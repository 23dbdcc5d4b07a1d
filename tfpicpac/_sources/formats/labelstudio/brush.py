"""Label Studio's run lengths: a stream of bits that holds an RGBA image, whose opacity is the mask.

header   32 bits: the count of values   5: the bits of a value, less 1   4 x 4: the bits of a length, less 1
each run 1 bit: whether it repeats      2: which size of length follows  the length, less 1   one value, or all
"""

import numpy as np

from tfpicpac._base.errors import DataError

_LENGTH_BITS = (3, 4, 8, 16)


def decode(rle: object, width: int, height: int) -> np.ndarray:
    """Returns the pixels, counted by rows, at which the mask's runs start and end."""
    try:
        data = bytes(rle if isinstance(rle, list) else [-1])
    except (TypeError, ValueError):
        raise DataError("its rle is not a list of bytes") from None
    bits, position = (np.unpackbits(np.frombuffer(data, np.uint8)) + ord("0")).tobytes(), 0

    def read(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise DataError("its rle ends early")
        return int(bits[position - count : position], 2)

    if (total := read(32)) != 4 * width * height:
        raise DataError(f"its rle has {total // 4:,} pixels, not {width}x{height}")
    value_bits, length_bits = read(5) + 1, [read(4) + 1 for _ in range(4)]
    done, ends, values = 0, [], []
    while done < total:
        repeats, size = divmod(read(3), 4)
        length = read(length_bits[size]) + 1
        for step in [length] if repeats else [1] * length:
            done += step
            ends.append(done)
            values.append(read(value_bits))
    # Opacity is each fourth value, so a run that ends after n values has covered n // 4 pixels.
    pixel_ends = np.minimum(ends, total) // 4
    has_pixels = np.diff(pixel_ends, prepend=0) > 0
    pixel_ends, opacity = pixel_ends[has_pixels], np.array(values)[has_pixels]
    is_inside = 2 * opacity > opacity.max()  # a stroke's edges are smoothed
    return np.append(0, pixel_ends)[np.diff(is_inside, prepend=False, append=False)]


def encode(mask: np.ndarray) -> list[int]:
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    parts = [f"{4 * mask.size:032b}{7:05b}", *(f"{count - 1:04b}" for count in _LENGTH_BITS)]
    for index, pixels in enumerate(np.diff(edges, prepend=0, append=mask.size).tolist()):
        for rest in range(4 * pixels, 0, -(2**16)):
            parts.append(f"111{min(rest, 2**16) - 1:016b}{255 * (index % 2):08b}")
    return np.packbits(np.frombuffer("".join(parts).encode(), np.uint8) - ord("0")).tolist()
