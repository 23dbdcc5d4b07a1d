"""tp.Writer, read back by tp.Database."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tfpicpac as tp
from tfpicpac._records import appender
from tfpicpac._records.columns import keys_of
from tfpicpac._records.images import as_pixels, encode_raw, swap_red_and_blue
from tfpicpac.loaders import picpac

PIXEL = np.zeros((1, 1, 3), np.uint8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.db"


def test_arrays_keep_their_values(path):
    rng = np.random.default_rng(0)
    dtypes = ["u1", "i1", "u2", ">u2", "i2", "i4", "i8", "u4", "f2", "f4", "f8", "?"]
    arrays = [(rng.random((3, 5, c)) * 100).astype(dtype)[:, ::-1] for dtype in dtypes for c in (1, 2, 3, 4, 13)]
    with tp.Writer(path) as writer:
        for array in arrays:
            writer.append(array)
    for record, array in zip(tp.Database(path), arrays, strict=True):
        np.testing.assert_array_equal(record.image, array)


def test_raw_arrays_are_encoded_as_picpac_does():
    golden = np.load(Path(__file__).parents[1] / "golden" / "picpac" / "encode_raw.npz")
    names = [key.removesuffix(".array") for key in golden if key.endswith(".array")]
    assert names
    for name in names:
        assert encode_raw(swap_red_and_blue(as_pixels(golden[f"{name}.array"]))) == golden[f"{name}.bytes"].tobytes()
    assert encode_raw(np.array([[[1, 2, 3, 4]]], np.uint8))[16:] == bytes([3, 2, 1, 4])


def test_bytes_are_kept_and_decode_upright(path):
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.new("RGB", (40, 20), "red").save(file, "JPEG", exif=exif)
    with tp.Writer(path) as writer:
        writer.append(file.getvalue(), 0.5, filename=Path("é/\udcff.jpg"), id=2**32 - 1)
    record = pickle.loads(pickle.dumps(tp.Database(path)))[-1]
    assert (record.id, record.label, record.filename) == (2**32 - 1, 0.5, "é/\udcff.jpg")
    assert record.fields == (file.getvalue(),)
    assert record.image.shape == (40, 20, 3) and record.image[0, 0, 0] > 250


def test_columns_round_trip(path):
    with tp.Writer(path) as writer:
        writer.append(PIXEL, n=2**62 + 1, w=0.1, s="ü", b=True, v=np.float32([[1, 2]]))
        writer.append(PIXEL, v=[[3, 4.5]], b=False, s="", w=None, n=3.0)
    db = tp.Database(path)
    assert list(map(str, db.columns.values())) == ["int64", "float64", "string", "bool", "float32[1, 2]"]
    np.testing.assert_equal(db[0].columns, {"n": 2**62 + 1, "w": 0.1, "s": "ü", "b": True, "v": [[1, 2]]})
    np.testing.assert_equal(db[1].columns, {"n": 3, "w": np.nan, "s": "", "b": False, "v": [[3, 4.5]]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": 1.5}, "int64.*cannot hold 1.5"),
        ({"n": float("nan")}, "cannot hold nan"),
        ({"n": 2**63}, "cannot hold"),
        ({"n": None}, "missing"),
        ({"n": "1"}, "same type"),
        ({"n": [1]}, "shape"),
        ({"w": 2**53 + 1}, "cannot hold"),
        ({"other": 1}, "columns of the first"),
        ({"label": 2**24 + 1}, "rounded"),
        ({"label": float("nan")}, "finite"),
        ({"label": [0, 1]}, "vector in a column"),
        ({"label": "cat"}, "mixes"),
        ({"id": -1}, "id must"),
        ({"image": b"not an image"}, "a.db record 1"),
        ({"image": "cat.jpg"}, "read_bytes"),
        ({"image": np.zeros((2, 4, 4, 3))}, "height, width"),
        ({"image": np.zeros((99, 99))}, "max_record_bytes"),
    ],
)
def test_a_refused_record_changes_nothing(path, change, message):
    good = {"image": PIXEL, "label": 1, "n": 1, "w": 1.0}
    with tp.Writer(path, max_record_bytes=1000) as writer:
        writer.append(**good)
        with pytest.raises(ValueError, match=message):
            writer.append(**good | change)
        writer.append(**good)
    db = tp.Database(path)
    assert [record.id for record in db] == [0, 1] and db._store.keys("n").tolist() == [1, 1]


def test_string_labels_make_classes_in_sorted_order(path):
    names = [f"class number {i}" for i in range(1500, 0, -1)]
    with tp.Writer(path) as writer:
        for name in names + names[:1]:
            writer.append(PIXEL, name, filename=name, size=len(name))
    db = tp.Database(path)
    assert db.classes == sorted(names)
    assert [db.classes[record.label] for record in db] == [record.filename for record in db] == names + names[:1]
    assert db._store.keys("size").tolist() == [len(name) for name in names + names[:1]]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("names", [["cat", "dog"], ["dog", "cat"]])
def test_classes_are_sorted_by_the_writer_that_completes_the_file_and_never_again(path, names):
    with pytest.raises(KeyboardInterrupt), tp.Writer(path) as writer:
        writer.append(PIXEL, names[0])
        raise KeyboardInterrupt
    with tp.Writer(path, append=True) as writer:
        writer.append(PIXEL, names[1])
    assert tp.Database(path).classes == ["cat", "dog"]
    with tp.Writer(path, append=True, classes=["cat", "dog", "ant"]) as writer:
        writer.append(PIXEL, "ant")
    with tp.Writer(path, append=True) as writer, pytest.raises(ValueError, match="add it to classes"):
        writer.append(PIXEL, "bee")
    db = tp.Database(path)
    assert db.classes == ["cat", "dog", "ant"]
    assert [db.classes[record.label] for record in db] == [*names, "ant"]


BOXED = {"objects": [tp.Object(1, xyxy=(0, 0, 1, 1))]}


@pytest.mark.parametrize(
    ("records", "labelled"),
    [
        ([{"label": 0}, {"label": 0} | BOXED], True),
        ([{}, {}], False),
        ([BOXED, {}], None),
        ([{}, BOXED], None),
        ([{"mask": [[1]]}], None),
    ],
)
def test_the_schema_says_whether_records_were_given_labels(path, records, labelled):
    with tp.Writer(path) as writer:
        for record in records:
            writer.append(PIXEL, **record)
    assert tp.Database(path)._store.schema.other.get("labelled") is labelled


@pytest.mark.parametrize(("first", "second"), [(0, None), (None, 1), ("cat", None)])
def test_records_with_and_without_labels_do_not_mix(path, first, second):
    with tp.Writer(path) as writer:
        writer.append(PIXEL, first)
        with pytest.raises(ValueError, match=r"a\.db record 1: .*would pass for class 0"):
            writer.append(PIXEL, second)
    with tp.Writer(path, append=True) as writer, pytest.raises(ValueError, match="would pass for class 0"):
        writer.append(PIXEL, second)
    assert len(tp.Database(path)) == 1


@pytest.mark.parametrize(("stored", "label", "taken"), [(0, None, True), (0, 1, True), (1, 0, True), (1, None, False)])
def test_a_file_that_does_not_say_whether_it_has_labels_is_judged_by_them(path, stored, label, taken):
    with picpac.Writer(path, 0) as old:
        old.append(stored, encode_raw(PIXEL))
    with tp.Writer(path, append=True) as writer, suppress(tp.DataError):
        writer.append(PIXEL, label)
    assert len(tp.Database(path)) == 1 + taken


def test_given_classes_are_enforced(path):
    with tp.Writer(path, classes=["dog", "cat"]) as writer:
        writer.append(PIXEL, "cat")
        writer.append(PIXEL, np.int64(0))
        for label, message in [("cats", "did you mean 'cat'"), (2, "none of the 2 classes")]:
            with pytest.raises(ValueError, match=message):
                writer.append(PIXEL, label)
    assert [record.label for record in tp.Database(path)] == [1, 0]


def test_keys_come_from_metadata_alone(path, monkeypatch):
    monkeypatch.setattr(appender, "_KEYS_PER_BLOCK", 2000)
    with tp.Writer(path) as writer:
        for i in range(2500):
            writer.append(PIXEL, v=[i], patient=f"p{i % 50}", day=i % 9 / 2)
    monkeypatch.delattr(tp.Database, "__getitem__")
    db = tp.Database(path)
    patients = db._store.keys("patient")
    assert len(set(patients[:50])) == 50 and np.array_equal(patients, np.tile(patients[:50], 50))
    np.testing.assert_array_equal(db._store.keys("day"), keys_of(np.float32(np.arange(2500) % 9 / 2)))
    assert db._store.keys("day")[4] == keys_of(np.array([2]))[0]
    with pytest.raises(ValueError, match="'patient', 'day'"):
        db._store.keys("v")


def test_an_existing_file_survives_until_its_replacement_is_complete(path):
    tp.Writer(path).append(PIXEL, 1)  # dropping the writer finishes the file
    with pytest.raises(FileExistsError, match="overwrite"):
        tp.Writer(path)
    with pytest.raises(KeyError), tp.Writer(path, overwrite=True) as writer:
        writer.append(PIXEL, 2)
        raise KeyError
    assert tp.Database(path)[0].label == 1 and list(path.parent.iterdir()) == [path]
    with tp.Writer(path, overwrite=True) as writer:
        writer.append(PIXEL, 3)
    assert tp.Database(path)[0].label == 3
    with pytest.raises(ValueError, match="closed"):
        writer.append(PIXEL)


def test_threads_may_share_a_writer(path):
    with tp.Writer(path) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: writer.append(PIXEL, i, n=i), range(1500)))
    db = tp.Database(path)
    assert sorted(db._store.labels()) == list(range(1500)) and np.array_equal(db._store.labels(), db._store.keys("n"))
