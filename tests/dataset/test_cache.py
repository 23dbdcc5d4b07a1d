"""What a dataset remembers of its images changes speed, never pixels, and stays within its budgets."""

import ctypes
import gc

import numpy as np
import pytest
from engine import encode, noise, smooth

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac.loaders import picpac

CHAINS = {
    "resized crop": [T.RandomResizedCrop(24), T.RandomFlip()],  # shrinks the JPEGs by 1 to 8
    "exact crop": [T.RandomCrop(40), T.RandomFlip()],
    "warp": [T.Resize(64), T.RandomAffine(rotation=30), T.ColorJitter(0.3, 0.3)],
}


def epochs(source, steps, count=3, **options):
    options["value_range"] = (0, 255)  # one of the kinds has 16 bits
    batches = tp.dataset(source, steps, outputs="images", batch_size=len(KINDS), seed=1, repeat=True, **options)
    return np.stack(list(batches.take(count).as_numpy_iterator()))


def photo(height, width):
    return smooth(height, width) // 2 + noise(height, width) // 2


KINDS = {
    "444.jpg": lambda: encode(photo(301, 403), "JPEG", subsampling=0),
    "420.jpg": lambda: encode(photo(600, 811), "JPEG", subsampling=2),
    "422.jpg": lambda: encode(photo(203, 157), "JPEG", subsampling=1, orientation=6),
    "grey.jpg": lambda: encode(photo(150, 210)[..., 0], "JPEG"),
    "progressive.jpg": lambda: encode(photo(260, 330), "JPEG", progressive=True),
    "small.jpg": lambda: encode(photo(9, 17), "JPEG"),
    "rgba.png": lambda: encode(noise(70, 50, 4)),
    "deep.png": lambda: encode(noise(60, 80)[..., 0] * np.uint16(257)),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    for name, make in KINDS.items():
        (folder / name).write_bytes(make())
    return [str(folder / name) for name in KINDS]


@pytest.fixture(scope="module")
def database(files, tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "kinds.db"
    tp.import_data(files, path)
    return path


@pytest.mark.parametrize(("chain", "channels"), [*((chain, 3) for chain in CHAINS), ("resized crop", 1)])
def test_a_hit_equals_a_miss(database, chain, channels):
    expected = epochs(database, CHAINS[chain], 6, channels=channels)
    cache = 300_000 if chain == "warp" else True  # some of them, or all
    assert np.array_equal(epochs(database, CHAINS[chain], 6, channels=channels, cache=cache), expected)


@pytest.mark.parametrize("chain", ["resized crop", "exact crop"])
def test_pixels_are_the_same_with_the_index_stored_built_or_absent(files, database, chain):
    assert _core.records.SEEK_INDEX in tp.Database(database)._store.file.read(0, 0, 2**30)["extras"]
    absent = epochs(files, CHAINS[chain], index_memory=0)
    assert np.array_equal(epochs(files, CHAINS[chain]), absent)
    assert np.array_equal(epochs(database, CHAINS[chain]), absent)


def test_raw_storage_holds_the_decoded_pixels(files, database, tmp_path):
    tp.import_data(files, tmp_path / "raw.db", encoding="raw")
    formats = [_core.codecs.probe(record.fields[0]).format for record in tp.Database(tmp_path / "raw.db")]
    assert formats == ["png" if name == "rgba.png" else "raw" for name in KINDS]  # a raw array has no opacity
    assert np.array_equal(epochs(tmp_path / "raw.db", CHAINS["exact crop"]), epochs(database, CHAINS["exact crop"]))


def test_a_file_that_changes_is_decoded_again(tmp_path):
    path = tmp_path / "one.png"
    path.write_bytes(encode(noise(8, 8)))
    batches = tp.dataset([str(path)], outputs="images", cache=True)
    assert np.array_equal(next(iter(batches))[0], noise(8, 8))
    path.write_bytes(encode(np.full((8, 8, 3), 7, np.uint8)))
    assert np.all(next(iter(batches)) == 7)


class _Heap(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in ("a", "b", "c", "d", "mapped", "e", "f", "used", "g", "h")]


def held_after_an_epoch(paths, **budget):
    """The bytes of heap that go when the dataset does."""
    if not hasattr(libc := ctypes.CDLL(None), "mallinfo2"):
        pytest.skip("needs glibc's account of the heap")
    libc.mallinfo2.restype = _Heap

    def in_use():
        gc.collect()
        heap = libc.mallinfo2()
        return heap.used + heap.mapped

    batches = tp.dataset(paths, T.CenterCrop(8), outputs="images", batch_size=4, num_parallel_calls=8, **budget)
    assert sum(len(batch) for batch in batches) == len(paths)
    before = in_use()
    del batches
    return before - in_use()


@pytest.fixture
def quick_collections():
    """The collector passes over all that exists already."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("quick_collections")
@pytest.mark.parametrize(("option", "copies", "budget"), [("cache", 40, 3e6), ("index_memory", 400, 6e5)])
def test_a_budget_is_used_and_kept(tmp_path, option, copies, budget):
    """Without a limit, the copies would take over twice as much. The margin is for TensorFlow's own memory."""
    (tmp_path / "tall.jpg").write_bytes(jpeg := encode(noise(2400, 32), "JPEG", quality=95, subsampling=0))
    assert copies * (len(_core.jpeg.build_seek_index(jpeg)) if option == "index_memory" else 2400 * 32 * 3) > 2 * budget
    paths, nothing = [str(tmp_path / "tall.jpg")] * copies, {"cache": 0, "index_memory": 0}
    held = held_after_an_epoch(paths, **nothing | {option: budget}) - held_after_an_epoch(paths, **nothing)
    assert 0.7 * budget < held < budget + 1e5


def test_the_cache_outlasts_an_append(tmp_path):
    """A record without a checksum is altered on the disk, so that only the cache has its first pixels."""
    with picpac.Writer(path := tmp_path / "a.db", 0) as writer:
        writer.append(0, encode(noise(70, 70), "BMP"))
    batches = tp.dataset(path, outputs="images", cache=True)
    first = next(iter(batches))
    with tp.Writer(path, append=True) as appender:
        appender.append(noise(8, 8))
    with open(path, "r+b") as file:
        file.seek(8192 + 10_000)
        file.write(bytes(100))
    assert np.array_equal(next(iter(batches)), first)


def test_a_record_that_is_written_over_is_decoded_again(tmp_path):
    for name, odd in (("a.db", 0), ("b.db", 9)):
        with tp.Writer(tmp_path / name) as writer:
            for number in range(40):
                writer.append(encode(np.full((4, 4, 3), odd * (number == 1), np.uint8), "BMP"))
    batches = tp.dataset(tmp_path / "a.db", outputs="images", batch_size=40, shuffle=False, cache=True)
    assert np.max(next(iter(batches))) == 0
    with open(tmp_path / "a.db", "r+b") as file:  # only the one record, which no sample of the file includes
        start, end = tp.Database(tmp_path / "b.db")._store.file.offsets()[1:3]
        file.seek(start)
        file.write((tmp_path / "b.db").read_bytes()[start:end])
    assert np.max(next(iter(batches))) == 9
