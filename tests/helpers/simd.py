"""Chooses the instruction set that the native code runs in."""

import contextlib

import pytest

from tfpicpac import _core

TARGETS = ["portable", "sse4", "avx2", "avx512"]


def _supported():
    before, found = _core.simd_target(), []
    for name in TARGETS:
        _core.limit_simd_target(name)
        if _core.simd_target() == name:
            found.append(name)
    _core.limit_simd_target(before)
    return found


SUPPORTED = _supported()
# Vectors of 16 bytes, and the widest that the processor has. On Arm, "portable" is NEON.
NARROW = "sse4" if "sse4" in SUPPORTED else "portable"
WIDEST = SUPPORTED[-1]


@contextlib.contextmanager
def simd_path(name):
    """Runs a block on one of TARGETS. If the processor lacks it the test is skipped, not run twice on another."""
    if name not in SUPPORTED:
        pytest.skip(f"this processor lacks {name}")
    before = _core.simd_target()
    try:
        _core.limit_simd_target(name)
        yield
    finally:
        _core.limit_simd_target(before)


def on_both_paths(work):
    """Returns the results of `work()` with the widest vectors and with narrow ones."""
    with simd_path(WIDEST):
        wide = work()
    with simd_path(NARROW):
        return wide, work()
