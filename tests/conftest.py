import os
from pathlib import Path

import pytest
from hypothesis import settings

from tfpicpac import _core

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data that lies beside a developer's checkout. Tests that ask for it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real data beside this checkout")
    return folder


@pytest.fixture(params=["simd", "portable"])
def each_simd_path(request):
    """Runs a test of tfpicpac._core once on each path."""
    before = _core.use_avx2()
    _core.allow_avx2(request.param == "simd")
    yield
    _core.allow_avx2(before)
