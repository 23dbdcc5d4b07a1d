"""Chooses between the AVX2 code and the portable code."""

import contextlib

import pytest

from tfpicpac import _core


@contextlib.contextmanager
def simd_path(name):
    """Runs a block on the path "avx2" or "portable". Without AVX2 the test is skipped, not run twice on one path."""
    before = _core.use_avx2()
    try:
        _core.allow_avx2(name == "avx2")
        if name == "avx2" and not _core.use_avx2():
            pytest.skip("this processor lacks AVX2")
        assert _core.use_avx2() == (name == "avx2")
        yield
    finally:
        _core.allow_avx2(before)


def on_both_paths(work):
    """Returns the results of `work()` with AVX2 and without."""
    with simd_path("avx2"):
        fast = work()
    with simd_path("portable"):
        return fast, work()
