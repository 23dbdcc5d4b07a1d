import os
from pathlib import Path

import pytest
from hypothesis import settings
from simd import NARROW, WIDEST, simd_path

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


@pytest.fixture(params=sorted({WIDEST, NARROW}))
def each_simd_path(request):
    """Runs a test once for each width of vectors. tests/processors compares all targets."""
    with simd_path(request.param):
        yield


@pytest.fixture
def imported(tmp_path):
    """Writes {name: content} into a new folder, and imports it, or the `source` in it."""
    from exports import Imported, write

    def imported(files, source="", **options):
        folder = write(tmp_path / f"export{len(os.listdir(tmp_path))}", files)
        paths = {name: folder / options[name] for name in ("root", "masks", "targets") if name in options}
        return Imported(folder / source, tmp_path / "imported.db", **options | paths)

    return imported
