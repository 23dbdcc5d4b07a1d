"""Bytes that take an inflater down each of its paths, and the ways in which zlib can deflate them."""

import zlib

import numpy as np

STRATEGIES = [zlib.Z_DEFAULT_STRATEGY, zlib.Z_FILTERED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED]


def contents(size):
    random = np.random.default_rng(0)
    noise = random.integers(256, size=size)
    kinds = {
        "noise, which is stored": noise,
        "a photo's differences": random.laplace(0, 3, size).round(),
        "codes of every length": np.where(random.random(size) < 0.002, noise, random.geometric(0.5, size)),
        "codes of one length, which never fall into step": noise % 32,
        "a mask's runs": np.repeat(noise % 5, random.integers(1, 600, size))[:size],
        "every short period": np.concatenate([np.resize(noise[n:][: n % 40 + 1], 200) for n in range(size // 200)]),
        "distant matches": np.resize(noise[: min(size // 3, 32_000)], size),
        "zeros": np.zeros(size),
    }
    return {name: values.astype(int).astype(np.uint8).tobytes() for name, values in kinds.items()}


def streams(plain, window_bits=zlib.MAX_WBITS):
    for level, memory in [(0, 8), (1, 8), (6, 1), (9, 9)]:  # less memory makes shorter blocks
        yield zlib_stream([plain], level, window_bits, memory, zlib.Z_DEFAULT_STRATEGY)
    pieces = [plain[at : at + 7001] for at in range(0, len(plain), 7001)]
    for strategy in STRATEGIES:
        yield zlib_stream(pieces, 6, window_bits, 8, strategy)


def zlib_stream(pieces, level, window_bits, memory, strategy):
    """An empty stored block follows each piece."""
    packer = zlib.compressobj(level, zlib.DEFLATED, window_bits, memory, strategy)
    return b"".join(packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces) + packer.flush()
