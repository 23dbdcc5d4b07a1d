"""`tp.Preprocess`, and models that are saved with it."""

import io
import subprocess
import sys

import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import difference, encode, noise, smooth
from numbered import joined
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

VALIDATION = (T.Resize(short_side=40), T.CenterCrop(32), T.Normalize([120, 110, 100], [60, 50, 70]))
FILES = [
    encode(smooth(200, 300, cell=32), "JPEG"),
    encode(smooth(90, 50, seed=1), "JPEG", orientation=6, progressive=True),
    encode(smooth(30, 45, seed=2)[..., 0], "JPEG"),
    encode(smooth(64, 48, seed=3)),
]


def from_dataset(tmp_path, transforms, **options):
    with tp.Writer(tmp_path / "a.db") as writer:
        for file in FILES:
            writer.append(file)
    return joined(tp.dataset(tmp_path / "a.db", transforms, shuffle=False, **options))


def served(**options):
    files = keras.Input((), dtype="string")
    return keras.Model(files, tp.Preprocess(VALIDATION, **options)(files))


def run_python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize(
    ("transforms", "options"),
    [
        (VALIDATION, {"dtype": "float16", "data_format": "channels_first"}),
        (T.Resize(48, letterbox=True, fill=114), {"dtype": "uint8", "orientation": "stored"}),
        (T.Views([T.Resize(8), T.CenterCrop(20)]), {"channels": 1, "value_range": (-1, 1)}),
        ([T.Resize(scale=0.5, long_side=60), T.PadToBatch(8)], {}),
    ],
)
def test_it_gives_the_datasets_very_pixels_and_matrices(tmp_path, transforms, options):
    options = options | {"outputs": {"x": "images", "m": "matrices", "p": "padding_masks"}}
    got = tf.nest.map_structure(np.asarray, tp.Preprocess(transforms, **options)(FILES))
    np.testing.assert_equal(got, from_dataset(tmp_path, transforms, **options))


def test_arrays_give_what_their_lossless_files_give():
    images, layer = np.stack([noise(50, 70, seed=seed) for seed in range(2)]), tp.Preprocess(VALIDATION)
    expected = layer([encode(image) for image in images])
    np.testing.assert_array_equal(layer(images), expected)
    np.testing.assert_array_equal(layer(list(images)), expected)
    any_size = tf.function(layer, input_signature=[tf.TensorSpec([None, None, None, 3], tf.uint8)])
    np.testing.assert_array_equal(any_size(images), expected)
    # Keras hands a model float32 unless it is told otherwise.
    assert difference(layer(images.astype(np.float32)), expected).max() <= 1 / 50


@pytest.mark.parametrize("stock_ops", [False, True])
def test_it_survives_a_keras_file(tmp_path, stock_ops):
    model = served(stock_ops=stock_ops, outputs=("images", "matrices"))
    model.save(tmp_path / "a.keras")
    loaded = keras.saving.load_model(tmp_path / "a.keras")
    assert loaded.output_shape == [(None, 32, 32, 3), (None, 3, 3)]
    for got, expected in zip(loaded.predict(tf.constant(FILES), verbose=0), model(tf.constant(FILES)), strict=True):
        assert difference(got, expected).max() <= (1e-6 if stock_ops else 0)  # a graph divides by multiplying


def test_saved_models_load_in_a_new_process(tmp_path):
    """The one of stock ops runs before tfpicpac is imported, and the others need only that import."""
    served().save(tmp_path / "a.keras")
    for name in ("native", "stock"):
        served(stock_ops=name == "stock").export(tmp_path / name, verbose=False)
    np.savez(
        tmp_path / "data.npz", files=np.array(FILES), expected=from_dataset(tmp_path, VALIDATION, outputs="images")
    )
    run_python(
        """
import os, sys
import keras, numpy as np, tensorflow as tf
os.chdir(sys.argv[1])
files, expected = tf.constant(np.load("data.npz")["files"]), np.load("data.npz")["expected"]
assert np.abs(tf.saved_model.load("stock").serve(files) - expected).mean() < 1 / 50
assert "tfpicpac" not in sys.modules
import tfpicpac
assert np.array_equal(tf.saved_model.load("native").serve(files), expected)
assert np.array_equal(keras.saving.load_model("a.keras")(files), expected)
""",
        tmp_path,
    )


def test_tensorflow_is_loaded_late_and_still_learns_of_the_layer(tmp_path):
    served().save(tmp_path / "a.keras")
    run_python(
        """
import sys
import tfpicpac as tp, tfpicpac.cli
tp.transforms.Resize(8), tp.Database, tp.import_data
assert not {"tensorflow", "keras"} & set(sys.modules)
import keras
assert keras.saving.load_model(sys.argv[1]).output_shape == (None, 32, 32, 3)
""",
        tmp_path / "a.keras",
    )


@pytest.mark.parametrize(
    ("transforms", "options"),
    [
        ([T.Resize(short_side=40), T.CenterCrop(33)], {}),
        ([T.Resize((31, 57), interpolation="bicubic")], {"dtype": "uint8", "data_format": "channels_first"}),
        ([T.Resize(49, letterbox=True, fill=(1, 2, 3))], {"orientation": "stored"}),
        ([T.Resize(long_side=40), T.Pad(size=41), T.Pad((1, 2, 3, 4)), T.PadToMultiple(16)], {"channels": 1}),
        ([T.Resize(height=30), T.Resize(scale=1.3), T.Resize(width=50), T.Crop((20, 44), top=-3, left=9)], {}),
        ([T.Crop(8, top=400, fill=7), T.Resize(5)], {}),
        ([T.CenterCrop(75, fill=9)], {"value_range": (10, 265)}),
    ],
)
def test_stock_ops_are_within_the_stated_tolerance(transforms, options):
    native, stock = (
        tp.Preprocess(transforms, outputs=("images", "matrices"), stock_ops=stock_ops, **options)(FILES)
        for stock_ops in (False, True)
    )
    assert stock[0].dtype == native[0].dtype
    assert difference(stock[0], native[0]).mean((1, 2, 3)).max() <= 1
    np.testing.assert_allclose(stock[1], native[1], atol=1e-4)


def random_chain(random):
    def size():
        return tuple(random.integers(8, 70, 2).tolist())

    def sampling():
        method = random.choice(["bilinear", "nearest", "bicubic", "lanczos3", "area"])
        return {"interpolation": str(method), "antialias": bool(random.random() < 0.8)}

    makers = [
        lambda: T.Resize(size(), **sampling()),
        lambda: T.Resize((40, 50), **sampling()),  # which may change nothing
        lambda: T.Resize(size(), letterbox=True, fill=200, **sampling()),
        lambda: T.Resize(short_side=size()[0], **sampling()),
        lambda: T.CenterCrop(size(), fill=(90, 0, 255)),
        lambda: T.Pad(random.integers(0, 9, 4).tolist(), fill=30),
        lambda: T.PadToMultiple(16),
    ]
    return [makers[index]() for index in random.integers(len(makers), size=random.integers(1, 5))]


@pytest.mark.parametrize("seed", range(16))
def test_stock_ops_agree_on_any_chain_even_for_noise(seed):
    steps, images = random_chain(np.random.default_rng(seed)), noise(40, 50)[None]
    errors = difference(tp.Preprocess(steps, stock_ops=True)(images), tp.Preprocess(steps)(images))
    assert errors.mean() < 0.6
    assert errors.max() < 3


@pytest.mark.parametrize("options", [{"bits": 1}, {"bits": 4}, {"bits": 2, "transparency": 1}])
def test_stock_ops_read_pngs_of_under_8_bits(options):
    picture = Image.fromarray(noise(12, 14, 1)[..., 0] % 2, "P")
    picture.putpalette([9, 0, 0, 250, 200, 150])
    picture.save(file := io.BytesIO(), "PNG", **options)
    files = [file.getvalue(), encode(np.asarray(picture) > 0)]
    np.testing.assert_array_equal(tp.Preprocess(stock_ops=True)(files), tp.Preprocess()(files))


@pytest.mark.parametrize("local_palette", [False, True])
@pytest.mark.parametrize("options", [{}, {"transparency": 1}, {"transparency": 2, "comment": b"!\xf9\x04" * 200}])
def test_stock_ops_lay_a_gif_on_white(options, local_palette):
    picture = Image.fromarray(noise(12, 14, 1)[..., 0] % 4, "P")
    picture.putpalette([9, 0, 0, 250, 200, 150, 0, 0, 0, 33, 249, 4])
    picture.save(file := io.BytesIO(), "GIF", include_color_table=local_palette, optimize=False, **options)
    on_a_larger_screen = file.getvalue()[:6] + bytes([20, 0, 15, 0]) + file.getvalue()[10:]
    moved = on_a_larger_screen.replace(b",\0\0\0\0\x0e", b",\2\0\1\0\x0e")
    assert moved != on_a_larger_screen
    for data in file.getvalue(), moved:
        np.testing.assert_array_equal(tp.Preprocess(stock_ops=True)([data]), tp.Preprocess()([data]))


@pytest.mark.parametrize("tag", range(1, 9))
def test_stock_ops_turn_photos_upright(tag):
    files = [encode(smooth(20, 40), "JPEG", orientation=tag)]
    np.testing.assert_array_equal(tp.Preprocess(stock_ops=True)(files), tp.Preprocess()(files))


def test_stock_ops_read_little_endian_exif():
    exif = Image.Exif()
    exif.endian, exif[0x0112] = "<", 6
    Image.fromarray(smooth(20, 40)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert b"Exif\0\0II" in file.getvalue() and tp.Preprocess(stock_ops=True)([file.getvalue()]).shape == (1, 40, 20, 3)


@pytest.mark.parametrize("stock_ops", [False, True])
def test_a_copy_of_the_layer_scales_16_bits_to_its_value_range(stock_ops):
    image = np.uint16([[[0] * 3, [13107] * 3, [65535] * 3]])
    layer = tp.Preprocess.from_config(tp.Preprocess(value_range=(0, 1), stock_ops=stock_ops).get_config())
    for batch in image[None], [cv2.imencode(".png", image)[1].tobytes()]:
        np.testing.assert_allclose(layer(batch)[0, 0, :, 0], [0, 0.2, 1], atol=1e-6)


def test_stock_ops_clip_what_a_filter_overshoots():
    edge, grow = np.uint8([[[[0], [0], [255], [255]]]]), T.Resize((1, 16), interpolation="lanczos3")
    row = tp.Preprocess(grow, dtype="uint8", stock_ops=True)(edge).numpy()[0, 0, :, 0]
    assert row[:8].max() < 128 < row[8:].min()


def test_stock_ops_on_real_photos(real_data):
    files = [path.read_bytes() for path in sorted((real_data / "photos").glob("*.JPEG"))[::10]]
    steps = [T.Resize(short_side=256), T.CenterCrop(224)]
    errors = difference(tp.Preprocess(steps, stock_ops=True)(files), tp.Preprocess(steps)(files))
    assert errors.mean((1, 2, 3)).max() <= 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tp.Preprocess(T.RandomFlip()), "RandomFlip is for training"),
        (lambda: tp.Preprocess(T.Resize(short_side=(8, 9))), "Resize is for training"),
        (lambda: tp.Preprocess(T.Schedule({0: []})), "Schedule is for training"),
        (lambda: tp.Preprocess(T.PadToBatch(), stock_ops=True), "stock_ops.*PadToBatch"),
        (lambda: tp.Preprocess(outputs="padding_masks", stock_ops=True), "stock_ops.*padding_masks"),
        (lambda: tp.Preprocess(outputs="labels"), "images.*matrices.*labels"),
        (lambda: tp.Preprocess(T.Pad(2, border="edge"), stock_ops=True), "stock_ops.*edge"),
        (lambda: tp.Preprocess()(noise(4, 4)), r"takes a batch.*\(4, 4, 3\)"),
        (lambda: tp.Preprocess()(FILES[0]), "takes a batch"),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_bad_image_is_named_by_its_place_in_the_batch():
    with pytest.raises(tf.errors.OpError, match=r"image 1\b.*JPEG"):
        tp.Preprocess(VALIDATION)([FILES[0], FILES[0][:900]])


@pytest.mark.parametrize("step", [T.Invert(), T.Gamma(1.3), T.Equalize(), T.Sharpness(3)], ids=repr)
def test_pixel_steps_find_white_in_float_arrays_as_the_dataset_does(step):
    photos, layer = smooth(24, 32, cell=4)[None], tp.Preprocess(step)
    for stored in photos, np.float32(photos / 255):
        trained = next(iter(tp.batches({"images": stored}, step, outputs="images")))
        np.testing.assert_allclose(layer(np.float32(stored)), trained, atol=1e-6)
