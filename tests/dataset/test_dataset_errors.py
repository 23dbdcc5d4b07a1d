"""Wrong arguments and bad records."""

import os
import re

import numpy as np
import pytest
import tensorflow as tf
from engine import encode, noise
from numbered import ids, joined, number_of, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    return numbered(tmp_path_factory.mktemp("pets") / "pets.db", ["cat", "dog", "eel"] * 4, age=range(12))


def files(folder, count, bad):
    """Numbered PNG files, of which those in `bad` are cut short."""
    for at in range(count):
        (folder / f"{at:02}.png").write_bytes(encode(tile(at))[: 45 if at in bad else None])
    return folder


def skipped_in(folder):
    return [record for record in tp.skipped_records() if record.path.startswith(str(folder))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size.* 0"),
        ({"outputs": "lables"}, "no output 'lables'.*did you mean 'labels'"),
        ({"dtype": "float64"}, "dtype.*uint8.*float32.*float64"),
        ({"on_error": "ignore"}, "raise.*skip.*ignore"),
        ({"shuffle": "yes"}, "shuffle.*yes"),
        ({"seed": 1.5}, "seed.*1.5"),
        ({"start_step": 5, "seed": 0}, "start_step=5.*repeat=True"),
        ({"shard": (0, 2), "repeat": True}, r"shard=\(0, 2\).*seed"),
        ({"shard": (2, 2), "shuffle": False}, "shard, of 2.*0 to 1.*2"),
        ({"drop_remainder": True}, "leaves nothing of 12 records"),
        ({"validation_split": 0.2}, "subset.*training.*validation.*None"),
        ({"validation_split": 20, "subset": "training"}, "validation_split.*20"),
        ({"stratify": True}, "needs a split"),
        ({"subset": "training"}, "needs a split"),
        ({"fold": (5, 5), "subset": "training"}, "fold, of 5.*0 to 4.*5"),
        ({"fold": (0, 5), "subset": "training", "group_by": "patient"}, "group_by.*age.*patient"),
        ({"balance": {"cow": 2}}, "cow.*cat.*dog"),
        ({"balance": [1, 2]}, "balance.*3 classes"),
        ({"source_weights": [1, 2]}, "source_weights.*1 databases"),
        ({"class_weights": "balanced", "outputs": "labels"}, "sample_weights"),
        ({"classes": ["cat", "dog"]}, "eel"),
        ({"label_mode": "binary"}, "binary.*0 and 1.*0 to 2"),
        ({"cache": "8GB"}, "cache.*bytes.*8GB"),
        ({"cache": 0.5}, "cache.*bytes.*0.5"),
        ({"channels": 0}, "channels.* 0"),
        ({"transforms": T.Normalize(127, 64), "dtype": "uint8"}, "Normalize.*uint8"),
        ({"transforms": [np.flipud]}, "dataset.map"),
        ({"transforms": T.OneOf([T.Resize(4), T.Resize(8)])}, "random sizes.*Resize"),
    ],
)
def test_a_wrong_argument_fails_when_the_dataset_is_made(pets, options, message):
    with pytest.raises(ValueError, match=message):
        tp.dataset(pets, **options)


def test_a_missing_or_empty_source_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.db"):
        tp.dataset(tmp_path / "nowhere.db")
    with pytest.raises(tp.DataError, match=r"no records.*empty\.db"):
        tp.dataset(numbered(tmp_path / "empty.db", 0))


@pytest.mark.parametrize(("odd", "error"), [(0, ValueError), (1, tf.errors.InvalidArgumentError)])
def test_unequal_sizes_name_the_fix(tmp_path, odd, error):
    """Record 0 is among those looked at when the dataset is made, and record 1 is not."""
    with tp.Writer(tmp_path / "a.db") as writer:
        for at in range(100):
            writer.append(tile(at, size=6 if at == odd else 4))
    with pytest.raises(error, match=rf"a\.db record {odd}\b.*Resize"):
        list(tp.dataset(tmp_path / "a.db"))


def test_a_cut_or_empty_jpeg_is_named_or_skipped_and_listed(tmp_path, capfd):
    image = encode(noise(64, 64), "JPEG")
    for at in range(10):
        (tmp_path / f"{at}.jpg").write_bytes(image[: {3: len(image) // 2, 8: 0}.get(at)])
    with pytest.raises(tf.errors.DataLossError, match=r'3\.jpg: JPEG.* ends.*on_error="skip"'):
        list(tp.dataset(tmp_path, outputs="images", shuffle=False))
    capfd.readouterr()

    dataset = tp.dataset(tmp_path, T.RandomCrop(8), outputs=("images", "sample_weights"), on_error="skip")
    assert [joined(dataset)[1].sum() for _ in range(3)] == [8, 8, 8]
    cut, empty = skipped_in(tmp_path)
    assert cut.path == str(tmp_path / "3.jpg") and cut.position is None and "ends" in cut.reason
    assert empty.path == str(tmp_path / "8.jpg") and "empty" in empty.reason
    assert sorted(re.findall(r"skipping .*/(\d)\.jpg", capfd.readouterr().err)) == ["3", "8"]


def test_stand_ins_keep_batches_full_and_runs_equal(tmp_path):
    def run(threads):
        outputs = ("images", "ids", "sample_weights")
        options = {"batch_size": 4, "seed": 0, "on_error": "skip", "num_parallel_calls": threads}
        dataset = tp.dataset(files(tmp_path, 13, bad={5}), T.RandomFlip(), outputs=outputs, **options)
        return list(dataset.as_numpy_iterator())

    batches = run(1)
    assert [len(batch[0]) for batch in batches] == [4, 4, 4, 1]
    images, found, weights = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    assert number_of(images).tolist() == found.tolist()
    assert sorted(found[weights == 1]) == [*range(5), *range(6, 13)] and (weights == 0).sum() == 1
    np.testing.assert_equal(run(4), batches)


def test_stand_ins_come_from_the_same_subset(tmp_path):
    source = {
        "path": sorted(map(str, files(tmp_path, 20, bad=()).iterdir())),
        "label": [0] * 20,
        "video": list(range(20)),
    }
    split = {"validation_split": 0.5, "subset": "validation", "group_by": "video"}
    held = ids(source, **split)
    files(tmp_path, 20, bad=held[2:])
    found = joined(
        tp.dataset(source, T.RandomFlip(), outputs=("images", "ids"), on_error="skip", shuffle=True, **split)
    )[1]
    assert (len(found), set(found)) == (len(held), set(held[:2]))


def test_skipping_gives_up_on_a_source_that_is_all_bad(tmp_path):
    dataset = tp.dataset(files(tmp_path, 6, bad=range(6)), T.Resize(4), outputs="images", on_error="skip", repeat=True)
    with pytest.raises(tf.errors.DataLossError, match="no usable stand-in"):
        next(iter(dataset))


def test_a_flipped_byte_is_reported_with_record_and_offset(tmp_path):
    path = numbered(tmp_path / "a.db", 20)
    data = bytearray((tmp_path / "a.db").read_bytes())
    data[data.index(bytes([0, 0, 7] * 16)) + 5] ^= 1
    (tmp_path / "a.db").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=r"a\.db record 7\b.*offset \d+"):
        list(tp.dataset(path))
    dataset = tp.dataset(path, outputs=("images", "sample_weights"), shuffle=False, on_error="skip")
    images, weights = joined(dataset)
    assert number_of(images)[weights == 1].tolist() == [*range(7), *range(8, 20)]
    assert [record.position for record in skipped_in(tmp_path)] == [7]


def test_a_cut_database_is_refused_or_read_up_to_the_cut(tmp_path):
    path = numbered(tmp_path / "a.db", 20)
    os.truncate(path, (tmp_path / "a.db").read_bytes().index(bytes([0, 0, 12] * 16)))
    with pytest.warns(UserWarning, match="cut short"):
        with pytest.raises(tp.DataError, match=r'a\.db.*cut short at offset.*on_error="skip"'):
            tp.dataset(path)
        assert ids(path, on_error="skip") == list(range(12))


def test_a_database_that_is_replaced_is_never_misread(tmp_path):
    path = numbered(tmp_path / "a.db", 5)
    old = tp.dataset(path, outputs="images", shuffle=False)
    os.replace(numbered(tmp_path / "b.db", 9, first=100), path)
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"a\.db has been replaced.*tp\.dataset again"):
        list(old)
    assert ids(path, shuffle=False) == list(range(100, 109))


def test_limits_name_their_option_and_can_be_raised(tmp_path):
    files(tmp_path, 2, bad=())
    for option, enough in [("max_pixels", 16), ("max_record_bytes", 1000)]:
        with pytest.raises(tf.errors.OpError, match=rf"0[01]\.png.*{option}"):
            list(tp.dataset(tmp_path, T.Resize(2), outputs="images", **{option: 15}))
        assert len(joined(tp.dataset(tmp_path, outputs="images", **{option: enough}))) == 2


def test_warnings_point_at_the_callers_line(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(tile(0), objects=[tp.Object(0, xyxy=(0, 0, 2, 2))] * 2)
    with pytest.warns(UserWarning, match="max_boxes") as caught:
        tp.dataset(tmp_path / "a.db", box_format="xyxy", max_boxes=1)
    assert caught[0].filename == __file__


def test_images_without_labels_are_not_taken_for_class_0(pets, tmp_path):
    (tmp_path / "loose").mkdir()
    sources = [pets, tmp_path / "loose.db"]
    tp.import_data(files(tmp_path / "loose", 2, bad=()), sources[1])
    for classes in (None, ["cat", "dog", "eel"]):
        with pytest.raises(ValueError, match=r"loose\.db has no labels"):
            tp.dataset(sources, classes=classes)
    with pytest.raises(ValueError, match=r"loose\.db has no labels.*balance"):
        tp.dataset(sources, outputs="images", balance=True)
    with pytest.raises(ValueError, match=r"balance needs a label for each image.*label_column"):
        tp.dataset(tmp_path / "loose", outputs="images", balance=True)
    assert len(joined(tp.dataset(sources, outputs="images"))) == 14


def test_a_stand_in_need_not_have_the_size_of_the_record_that_it_replaces(tmp_path):
    """The bad record's image is in the batch by the time that its mask is found missing."""
    with tp.Writer(tmp_path / "a.db") as writer:
        for at in range(4):
            writer.append(tile(at, size=4 + at), mask=None if at == 2 else np.full((4 + at, 4 + at), at, np.uint8))
    outputs = ("images", "segmentation_masks", "sample_weights")
    dataset = tp.dataset(tmp_path / "a.db", outputs=outputs, batch_size=1, repeat=True, seed=0, on_error="skip")
    batches = list(dataset.take(4).as_numpy_iterator())
    assert sorted(weights.mean() for _, _, weights in batches) == [0, 1, 1, 1]
    for images, masks, _ in batches:
        (at,) = number_of(images)
        assert images.shape == (1, 4 + at, 4 + at, 3)
        np.testing.assert_array_equal(masks[0], np.full((4 + at, 4 + at, 1), at))


@pytest.mark.parametrize(
    ("letters", "shown"),
    [
        ("é€😀".encode(), "é€😀"),
        (b"\xe9", "?"),  # Latin-1
        (b"\xed\xa0\x80", "???"),  # half a surrogate pair, as Windows allows
        (b"\xe0\x80\xaf", "???"),  # overlong
        (b"\xf0\x80\x80\xaf", "????"),
        (b"\xf4\x90\x80\x80", "????"),  # past the last code point
    ],
)
def test_a_bad_file_is_named_whatever_bytes_its_name_has(tmp_path, letters, shown):
    (tmp_path / os.fsdecode(b"a" + letters + b".png")).write_bytes(encode(tile(0))[:45])
    with pytest.raises(tf.errors.DataLossError, match=re.escape(f"a{shown}.png")):
        list(tp.dataset(tmp_path, T.Resize(4), outputs="images"))


def test_labels_that_are_no_classes_are_not_taken_for_some(pets, tmp_path):
    amounts = numbered(tmp_path / "a.db", [0.5, 1])
    for source, options, message in [
        (amounts, {"label_mode": "categorical"}, "not whole numbers"),
        (amounts, {"balance": True}, "not whole numbers"),
        (amounts, {"classes": ["a", "b"]}, r"record 0 has the label 0\.5"),
        ([pets, numbered(tmp_path / "b.db", [0, 1])], {}, r"b\.db has only numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            tp.dataset(source, **options)


def test_unequal_channels_name_the_fix(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        for channels in (3, 1):
            writer.append(noise(4, 4, channels))
    with pytest.raises(ValueError, match=r"record 0 has 3 and .*record 1 1; pass channels=3"):
        tp.dataset(tmp_path / "a.db", channels=None)


def test_a_cluster_whose_workers_would_all_decode_everything_is_warned_of(pets, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"chief": ["localhost:1"], "worker": ["localhost:2"]}}')
    with pytest.warns(UserWarning, match="2 workers.*shard="):
        tp.dataset(pets)
