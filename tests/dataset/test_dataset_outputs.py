"""What a dataset's elements hold: pixels, labels and columns, from every kind of source."""

import io

import cv2
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from engine import difference, encode, noise, npy, smooth
from numbered import joined, number_of, numbered, tile
from PIL import Image, ImageOps

import tfpicpac as tp
from tfpicpac import transforms as T


def load(tmp_path, image, transforms=(), **options):
    """One image, which must come out alike from a plain file and from a database."""
    (tmp_path / "misnamed.jpg").write_bytes(image)
    with tp.Writer(tmp_path / "one.db", overwrite=True) as writer:
        writer.append(image)
    plain, stored = (
        joined(tp.dataset(source, transforms, outputs="images", seed=0, **options))[0]
        for source in ([str(tmp_path / "misnamed.jpg")], tmp_path / "one.db")
    )
    np.testing.assert_array_equal(plain, stored)
    return stored


@pytest.mark.parametrize("tag", range(1, 9))
def test_images_are_upright_unless_asked_for_as_stored(tmp_path, tag):
    image = encode(smooth(20, 40), "JPEG", orientation=tag)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(image)))
    np.testing.assert_array_equal(load(tmp_path, image), upright)
    np.testing.assert_array_equal(load(tmp_path, image, orientation="stored"), Image.open(io.BytesIO(image)))


def test_a_jpeg_equals_the_accurate_decode(tmp_path):
    image = encode(noise(64, 64), "JPEG")
    np.testing.assert_array_equal(load(tmp_path, image, dtype="uint8"), Image.open(io.BytesIO(image)))
    assert difference(load(tmp_path, image), tf.io.decode_jpeg(image, dct_method="INTEGER_ACCURATE")).max() == 0


def test_cmyk_becomes_rgb(tmp_path):
    Image.new("CMYK", (16, 16), (0, 255, 255, 0)).save(out := io.BytesIO(), "JPEG")
    assert difference(load(tmp_path, out.getvalue()), Image.open(out).convert("RGB")).max() <= 1


@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_survive_and_narrowing_is_a_choice(tmp_path, channels):
    values = np.repeat(np.uint16([[[0], [255], [256], [65535]]]), channels, 2)
    image = cv2.imencode(".png", values)[1].tobytes()
    for dtype in ("uint16", "float32"):
        np.testing.assert_array_equal(load(tmp_path, image, dtype=dtype, channels=None), values)
    assert load(tmp_path, image, dtype="uint8", value_range=(0, 255))[0, :, 0].tolist() == [0, 1, 1, 255]
    with pytest.raises(tf.errors.OpError, match="value_range"):
        load(tmp_path, image, dtype="uint8")


def test_float_images_of_many_channels_keep_their_values(tmp_path):
    values = np.random.default_rng(0).normal(0, 1e4, (5, 6, 13)).astype(np.float32)
    np.testing.assert_array_equal(load(tmp_path, npy(values), channels=None), values)
    np.testing.assert_array_equal(load(tmp_path, npy(values), T.RandomFlip(p=1), channels=None), values[:, ::-1])


@pytest.mark.parametrize("dtype", [tf.float32, tf.float16, tf.bfloat16])
def test_normalised_output_in_each_type_and_layout(tmp_path, dtype):
    image, mean, std = noise(9, 21), [120, 110, 100], [60, 50, 70]
    got = load(tmp_path, encode(image), T.Normalize(mean, std), dtype=dtype, data_format="channels_first")
    assert got.dtype == dtype.as_numpy_dtype
    step = {tf.float32: 1e-6, tf.float16: 2**-10, tf.bfloat16: 2**-7}[dtype]
    assert difference(got, ((image - mean) / std).transpose(2, 0, 1)).max() <= step


@pytest.mark.parametrize("size", [(12, 16), (37, 41), (150, 200)])
@pytest.mark.parametrize(("method", "bound"), [("bilinear", 1.1), ("bicubic", 1.5), ("lanczos3", 1.5)])
def test_resize_matches_tensorflows(tmp_path, size, method, bound):
    image = noise(96, 128) // 2 + 64  # no filter overshoots the range
    expected = tf.image.resize(image, size, method, antialias=True)
    assert difference(load(tmp_path, encode(image), T.Resize(size, interpolation=method)), expected).max() <= bound


def test_matrices_and_views_take_the_structure_asked_for(tmp_path):
    image = noise(30, 40)
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(image, 7)
    views = T.Views([T.RandomCrop(8), [T.RandomCrop((4, 6)), T.RandomFlip(p=1)]])
    element = joined(tp.dataset(tmp_path / "a.db", views, outputs={"x": "images", "y": ["matrices", "labels"]}))
    assert element["y"][1].tolist() == [7] and [view.shape for view in element["x"]] == [(1, 8, 8, 3), (1, 4, 6, 3)]
    for (view,), (matrix,) in zip(element["x"], element["y"][0], strict=True):
        x, y, _ = np.linalg.solve(matrix, [2.5, 1.5, 1])
        np.testing.assert_array_equal(view[1, 2], image[int(y), int(x)])


def test_columns_come_out_alike_from_a_table_and_from_its_database(tmp_path):
    for at in range(5):
        (tmp_path / f"é{at}.png").write_bytes(encode(tile(at)))
    table = pd.DataFrame(
        {
            "path": [f"é{at}.png" for at in range(5)],
            "label": ["dog", "cat", "dog", "eel", "cat"],
            "age": [0.5, 1.5, 2.5, 3.5, 4.5],
            "tags": [[at % 2, 1, 0] for at in range(5)],
            "owner": ["Zoë", "", "007", "b", "c"],
            "sample_weights": [1, 2, 3, 4, 5],
        }
    )
    tp.import_data(table, tmp_path / "a.db", root=tmp_path)
    names = ("images", "ids", "labels", "filenames", "age", "tags", "owner", "sample_weights")
    for source, options in [(table, {"root": tmp_path}), (tmp_path / "a.db", {})]:
        dataset = tp.dataset(source, outputs={name: name for name in names}, batch_size=2, **options)
        got = joined(dataset)
        rows = table.iloc[got["ids"]]
        assert number_of(got["images"]).tolist() == got["ids"].tolist()
        assert [dataset.class_names[label] for label in got["labels"]] == list(rows.label)
        assert [name.decode() for name in got["filenames"]] == list(rows.path)
        assert [name.decode() for name in got["owner"]] == list(rows.owner)
        for name in ("age", "tags", "sample_weights"):
            assert got[name].tolist() == list(rows[name])
        assert dataset.element_spec["tags"].shape.as_list() == [None, 3]


def test_label_modes_and_class_order(tmp_path):
    path = numbered(tmp_path / "a.db", ["no", "yes", "yes"])

    def labels(**options):
        return joined(tp.dataset(path, outputs="labels", shuffle=False, **options)).tolist()

    assert labels() == [0, 1, 1]
    assert labels(classes=["maybe", "yes", "no"]) == [2, 1, 1]
    assert labels(label_mode="categorical") == [[1, 0], [0, 1], [0, 1]]
    assert labels(label_mode="binary", classes=["yes", "no"]) == [[1], [0], [0]]


def test_class_weights_multiply_sample_weights(tmp_path):
    path = numbered(tmp_path / "a.db", ["a", "a", "a", "b"], sample_weights=[1.0, 2.0, 1.0, 1.0])

    def weights(class_weights):
        return joined(tp.dataset(path, outputs="sample_weights", shuffle=False, class_weights=class_weights))

    np.testing.assert_allclose(weights("balanced"), [2 / 3, 4 / 3, 2 / 3, 2], rtol=1e-6)
    assert weights({"b": 5}).tolist() == [1, 2, 1, 5]


def test_balanced_weights_even_out_the_classes_as_they_are_drawn(tmp_path):
    source = [numbered(tmp_path / "a.db", ["a"] * 12 + ["b"] * 4), numbered(tmp_path / "b.db", ["b"] * 2)]
    for options in [{"balance": True}, {"balance": [1, 2]}, {"fold": (0, 4), "subset": "validation"}]:
        dataset = tp.dataset(source, outputs=("labels", "sample_weights"), class_weights="balanced", **options)
        labels, weights = joined(dataset)
        np.testing.assert_allclose(np.bincount(labels, weights), [len(labels) / 2] * 2, rtol=1e-6)


def test_one_image_at_a_time_may_have_any_size(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        for shape in [(3, 5), (7, 2)]:
            writer.append(noise(*shape))
    dataset = tp.dataset(tmp_path / "a.db", outputs="images", batch_size=1, shuffle=False)
    assert [tuple(batch.shape) for batch in dataset] == [(1, 3, 5, 3), (1, 7, 2, 3)]


def test_a_batch_is_not_overwritten_while_it_is_held(tmp_path):
    dataset = tp.dataset(numbered(tmp_path / "a.db", 64), T.Resize(256), outputs="images", batch_size=2, shuffle=False)
    held = list(dataset)
    assert number_of(np.concatenate(held)).tolist() == list(range(64))


def test_columns_are_matched_by_name_and_must_be_in_every_database(tmp_path):
    first = numbered(tmp_path / "a.db", 1, age=[3], legs=[4], name=["Rex"])
    source = [first, numbered(tmp_path / "b.db", 1, legs=[2], age=[9])]
    assert joined(tp.dataset(source, outputs="age", shuffle=False)).tolist() == [3, 9]
    with pytest.raises(ValueError, match="no output 'name'"):
        tp.dataset(source, outputs="name")


def test_a_class_without_records_has_a_channel_and_takes_no_weight(tmp_path):
    path = numbered(tmp_path / "a.db", ["a", "c"], classes=["a", "b", "c", "d"])
    options = {"label_mode": "categorical", "class_weights": "balanced", "shuffle": False}
    labels, weights = joined(tp.dataset(path, outputs=("labels", "sample_weights"), **options))
    assert labels.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]] and weights.tolist() == [1, 1]
