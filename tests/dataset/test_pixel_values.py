"""What a pixel means without any option: transparency, bands, depths and the scale of `Normalize`."""

import io

import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import difference, encode, noise, npy, render, smooth
from numbered import joined
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
PHOTO = noise(6, 8)
HALVES = T.Normalize(0.5, 0.25)
SERVING = pytest.mark.parametrize("stock_ops", [False, True])


def database(tmp_path, images, targets=None, name="a.db"):
    with tp.Writer(tmp_path / name, overwrite=True) as writer:
        for image, target in zip(images, targets or [None] * len(images), strict=True):
            writer.append(image, target=target)
    return tmp_path / name


def load(path, transforms=(), outputs="images", **options):
    return joined(tp.dataset(path, transforms, outputs=outputs, shuffle=False, **options))


def deep_png(pixels):
    """The 16-bit twin of 8-bit RGB or RGBA."""
    return cv2.imencode(".png", pixels.take([2, 1, 0, 3][: pixels.shape[2]], 2).astype(np.uint16) * 257)[1].tobytes()


def cut_out(seed=0):
    pixels = noise(12, 16, 4, seed)
    pixels[:4, :, 3], pixels[8:, :, 3] = 0, 255
    return pixels


def on_white(file):
    picture = Image.open(io.BytesIO(file)).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))[..., :3]


def with_palette(format, **options):
    file = io.BytesIO()
    Image.fromarray(PHOTO).quantize(8).save(file, format, **options)
    return file.getvalue()


def tiff_with_extra_sample(pixels, kind):
    """Kind 0 is unspecified data, 1 premultiplied opacity and 2 straight opacity, which is what Pillow writes."""
    entry = b"\x52\x01\x03\x00\x01\x00\x00\x00"
    return encode(pixels, "TIFF").replace(entry + b"\x02", entry + bytes([kind]))


TRANSPARENT = {
    "png": encode(cut_out()),
    "grey png": encode(cut_out()[..., 2:]),
    "palette png": with_palette("PNG", transparency=3),
    "webp": encode(cut_out(), "WEBP", lossless=True, exact=True),
    "gif": with_palette("GIF", transparency=3),
    "tiff": encode(cut_out(), "TIFF"),
}


@pytest.mark.parametrize("name", TRANSPARENT)
def test_transparent_images_are_laid_on_white(name):
    assert difference(render(TRANSPARENT[name]), on_white(TRANSPARENT[name])).max() <= 1


@pytest.mark.parametrize("channels", [1, 3])
def test_hidden_colours_do_not_bleed_into_a_resized_image(channels):
    one, other = cut_out(), cut_out()
    other[:4, :, :3] = 0
    first, second = (render(encode(pixels), T.Resize(5), channels=channels) for pixels in (one, other))
    np.testing.assert_array_equal(first, second)


def test_sixteen_bits_have_their_own_white_page():
    assert difference(render(deep_png(cut_out())) / 257, on_white(encode(cut_out()))).max() <= 1


def test_an_opaque_fourth_channel_changes_no_pixel():
    opaque = np.dstack([PHOTO, np.full((6, 8), 255, np.uint8)])
    np.testing.assert_array_equal(render(encode(opaque), T.Resize(5)), render(encode(PHOTO), T.Resize(5)))


def test_four_channels_are_as_stored():
    np.testing.assert_array_equal(render(encode(cut_out()), channels=4), cut_out())


def test_premultiplied_colours_are_divided_by_their_opacity(tmp_path):
    pixels = cut_out()
    pixels[..., :3] = np.rint(pixels[..., :3] * (pixels[..., 3:] / 255))
    file = tiff_with_extra_sample(pixels, 1)
    straight = np.asarray(Image.open(io.BytesIO(file)))
    assert difference(tp.Database(database(tmp_path, [file]))[0].image, straight).max() <= 1
    assert difference(render(file, channels=4), straight).max() <= 1
    assert difference(render(file), pixels[..., :3] + (255 - pixels[..., 3:])).max() <= 1


def test_every_reader_sees_the_white_page(tmp_path):
    file = TRANSPARENT["png"]
    path, wanted = database(tmp_path, [file], [file]), on_white(file)
    cached = tp.dataset(path, outputs=("images", "targets"), cache=True)
    for _ in range(2):
        assert difference(np.concatenate(joined(cached)), [wanted] * 2).max() <= 1
    assert difference(tp.predict_tiled(lambda tiles: tiles, file, 8), wanted).max() <= 1
    np.testing.assert_allclose(tp.Database(path).statistics().mean, wanted.mean((0, 1)), atol=0.1)
    flat = database(tmp_path, [render(file, dtype="uint8")], [render(file, dtype="uint8")], "b.db")
    np.testing.assert_array_equal(tp.Database(path).show(), tp.Database(flat).show())


def test_shrinking_at_import_keeps_a_black_drawing_and_no_hidden_colour(tmp_path):
    drawing = noise(16, 16, 4)
    drawing[..., 3], drawing[4:12, 6:10] = 0, (0, 0, 0, 255)
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.png").write_bytes(encode(drawing))
    tp.import_data(tmp_path / "set", tmp_path / "a.db", short_side=8, progress=False)
    np.testing.assert_array_equal(load(tmp_path / "a.db")[0], on_white(encode(drawing))[::2, ::2])


@SERVING
def test_the_layer_lays_images_on_white(stock_ops):
    layer = tp.Preprocess(value_range=(0, 255), stock_ops=stock_ops)
    for name in ("png", "grey png", "palette png", "webp"):
        assert difference(layer([TRANSPARENT[name]])[0], on_white(TRANSPARENT[name])).max() <= 1, name
    assert difference(layer([deep_png(cut_out())])[0], on_white(TRANSPARENT["png"])).max() <= 1


def test_stock_ops_read_palettes():
    layer = tp.Preprocess(stock_ops=True)
    padded_bmp = encode(np.dstack([PHOTO, np.zeros((6, 8), np.uint8)]), "BMP")
    bmp_with_alpha = cv2.imencode(".bmp", cut_out())[1].tobytes()
    unused_alpha = cv2.imencode(".bmp", cut_out() * np.uint8([1, 1, 1, 0]))[1].tobytes()
    for file in (
        with_palette("GIF"),
        with_palette("BMP"),
        encode(PHOTO, "BMP"),
        padded_bmp,
        bmp_with_alpha,
        unused_alpha,
    ):
        np.testing.assert_array_equal(layer([file]), tp.Preprocess()([file]))


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_stock_ops_turn_other_formats_upright_too(format):
    file = encode(PHOTO, format, orientation=6, lossless=True)
    np.testing.assert_array_equal(tp.Preprocess(stock_ops=True)([file])[0], np.rot90(PHOTO, -1))


def test_stock_ops_keep_sharp_filters_between_black_and_white():
    stripes = encode(np.tile(np.uint8([0, 0, 255, 255]), (12, 3)))
    steps = T.Resize(30, interpolation="bicubic")
    native, stock = (tp.Preprocess(steps, stock_ops=flag)([stripes]).numpy() for flag in (False, True))
    assert (stock.min(), stock.max()) == (0, 255)
    assert difference(native, stock).mean() <= 1


@pytest.mark.parametrize(("count", "dtype"), [(4, "uint8"), (4, "uint16"), (2, "float32"), (7, "int16")])
def test_every_band_of_an_array_reaches_the_batch(tmp_path, count, dtype):
    bands = noise(6, 8, count).astype(dtype)
    path = database(tmp_path, [bands, npy(bands)])
    for batch_size in (1, 2):
        dataset = tp.dataset(path, outputs="images", batch_size=batch_size)
        assert dataset.element_spec.shape[-1] == count
        np.testing.assert_array_equal(joined(dataset), [bands] * 2)
    for stock_ops in (False, True):
        np.testing.assert_array_equal(tp.Preprocess(stock_ops=stock_ops)(bands[None])[0], bands)


def test_a_fourth_band_is_no_opacity_unless_the_file_says_so(tmp_path):
    bands = cut_out()
    path = database(tmp_path, [bands, tiff_with_extra_sample(bands, 0)])
    np.testing.assert_array_equal(load(path), [bands] * 2)
    np.testing.assert_array_equal(load(path, channels=3), [bands[..., :3]] * 2)
    statistics = tp.Database(path).statistics()
    scaled = load(path, T.Normalize(statistics.mean, statistics.std))
    np.testing.assert_allclose(scaled.std((0, 1, 2)), [1] * 4, atol=1e-4)
    for steps in T.Normalize(statistics.mean, statistics.std), T.Normalize(MEAN, STD):
        tp.Database(path).show(transforms=steps)
    with pytest.raises(ValueError, match=r"4 channels \(unless you pass channels=3\)"):
        load(path, T.Normalize(MEAN, STD))


def test_bands_that_the_shape_has_no_room_for_are_refused_with_a_cure(tmp_path):
    bands = noise(6, 8, 4)
    path = database(tmp_path, [PHOTO, bands, *[PHOTO] * 60], [bands] * 62)
    with pytest.raises(tf.errors.OpError, match=r"record 1: it has 4 channels, not 3; pass channels=3"):
        load(path)
    np.testing.assert_array_equal(load(path, channels=3)[1], bands[..., :3])
    with pytest.raises(tf.errors.OpError, match=r"its target.*pass target_channels=4"):
        load(path, outputs="targets")
    np.testing.assert_array_equal(load(path, outputs="targets", target_channels=4)[0], bands)
    with pytest.raises(tf.errors.OpError, match="channels=4 to keep every band"):
        tp.Preprocess()([npy(bands)])
    np.testing.assert_array_equal(tp.Preprocess(channels=4)([npy(bands)])[0], bands)


@pytest.mark.parametrize("other", [PHOTO * np.uint16(257), PHOTO / np.float32(255)], ids=["uint16", "float32"])
@pytest.mark.parametrize("count", [2, 60])
def test_mixed_depths_are_refused_wherever_the_odd_record_is(tmp_path, other, count):
    path = database(tmp_path, [PHOTO, other, *[PHOTO] * (count - 2)])
    for options in {}, {"batch_size": 1, "on_error": "skip"}:
        with pytest.raises((ValueError, tf.errors.OpError), match=r"record 1.*pass value_range=\(0, 255\)"):
            load(path, **options)
    assert difference(load(path, value_range=(0, 255)), [PHOTO] * count).max() < 1e-3
    assert difference(load(path, T.Normalize(0.5, 0.5)), [PHOTO / 127.5 - 1] * count).max() < 1e-5
    np.testing.assert_allclose(tp.Database(path).statistics().mean, PHOTO.mean((0, 1)), rtol=1e-5)


def test_targets_have_one_depth_which_need_not_be_the_images(tmp_path):
    path = database(tmp_path, [PHOTO] * 2, [deep_png(PHOTO)] * 2)
    np.testing.assert_array_equal(load(path, outputs=("images", "targets"))[1][0], PHOTO * np.uint16(257))
    path = database(tmp_path, [PHOTO] * 2, [deep_png(PHOTO), PHOTO], "b.db")
    with pytest.raises(tf.errors.OpError, match=r"record 1: its target.*value_range"):
        load(path, outputs="targets")


@SERVING
def test_the_layer_refuses_a_batch_of_mixed_depths(stock_ops):
    files = [encode(PHOTO), deep_png(PHOTO)]
    with pytest.raises(tf.errors.OpError, match="value_range"):
        tp.Preprocess(stock_ops=stock_ops)(files)
    assert difference(tp.Preprocess(value_range=(0, 255), stock_ops=stock_ops)(files), [PHOTO] * 2).max() < 1e-3


@SERVING
def test_the_layer_takes_a_deep_picture_only_on_a_scale_that_it_was_told(stock_ops):
    files, stored = [deep_png(PHOTO)], PHOTO * np.uint16(257)
    with pytest.raises(tf.errors.OpError, match=r"cannot tell which scale.*value_range.*WhiteLevel"):
        tp.Preprocess(stock_ops=stock_ops)(files)
    np.testing.assert_array_equal(tp.Preprocess(T.WhiteLevel(65535), stock_ops=stock_ops)(files)[0], stored)
    assert difference(tp.Preprocess(T.Normalize(0, 65535), stock_ops=stock_ops)(files)[0], PHOTO / 255).max() < 1e-6


@SERVING
def test_the_layer_obeys_a_white_level(stock_ops):
    layer = tp.Preprocess(T.WhiteLevel(4080), value_range=(0, 255), stock_ops=stock_ops)
    layer, scan = tp.Preprocess.from_config(layer.get_config()), PHOTO * np.uint16(16)
    for batch in [cv2.imencode(".png", scan[..., ::-1])[1].tobytes()], scan[None], np.float32([scan]), PHOTO[None]:
        assert difference(layer(batch)[0], PHOTO).max() < 1e-3


@pytest.mark.parametrize("value_range", [None, (0, 1), (0, 255)])
@pytest.mark.parametrize(("mean", "std"), [(MEAN, STD), (0.5, 0.5), (0.5, 1)])
def test_constants_for_zero_to_one_give_the_usual_result_at_every_depth(mean, std, value_range):
    for image in PHOTO, deep_png(PHOTO), PHOTO / np.float32(255):
        got = render(image, T.Normalize(mean, std), value_range=value_range)
        assert difference(got, (PHOTO / 255 - mean) / std).max() < 1e-5


def test_a_mean_of_zero_and_a_deviation_of_one_change_nothing():
    np.testing.assert_array_equal(render(PHOTO, T.Normalize(0, 1)), PHOTO)
    assert difference(render(PHOTO, T.Normalize(0, 1), value_range=(0, 1)), PHOTO / 255).max() < 1e-6


def test_constants_for_zero_to_one_leave_targets_to_value_range_and_are_undone_for_showing(tmp_path):
    path, steps = database(tmp_path, [PHOTO], [PHOTO]), T.Normalize(MEAN, STD)
    images, targets = load(path, steps, ("images", "targets"), value_range=(0, 1))
    assert difference(images[0], (PHOTO / 255 - MEAN) / STD).max() < 1e-5
    assert difference(targets[0], PHOTO / 255).max() < 1e-6
    plain = tp.show(tp.dataset(path, outputs="images"))
    for options in {}, {"value_range": (0, 1)}:
        np.testing.assert_array_equal(tp.show(tp.dataset(path, steps, outputs="images", **options)), plain)
    assert difference(tp.Database(path).show(transforms=steps), tp.Database(path).show()).max() <= 1


@SERVING
@pytest.mark.parametrize("value_range", [None, (0, 1)])
def test_the_layer_normalises_a_photo_alike_whichever_type_carries_it(stock_ops, value_range):
    layer = tp.Preprocess(T.Normalize(MEAN, STD), value_range=value_range, stock_ops=stock_ops)
    layer = tp.Preprocess.from_config(layer.get_config())
    arrays, photos = keras.Input((None, None, 3)), PHOTO[None]
    results = [layer(batch) for batch in (photos, photos.astype("int32"), photos / 255, [deep_png(PHOTO)])]
    for result in *results, keras.Model(arrays, layer(arrays)).predict_on_batch(photos):
        assert difference(result, (photos / 255 - MEAN) / STD).max() < 1e-5
    with pytest.raises(tf.errors.OpError, match="white is unknown"):
        layer(photos + 0.5)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32"])
@pytest.mark.parametrize("image", [PHOTO, PHOTO > 200], ids=["photo", "binary"])
def test_a_databases_statistics_standardise_it(tmp_path, image, dtype):
    path = database(tmp_path, [image.astype(dtype)])
    statistics = tp.Database(path).statistics()
    scaled = load(path, T.Normalize(statistics.mean, statistics.std))
    np.testing.assert_allclose([scaled.mean((0, 1, 2)), scaled.std((0, 1, 2))], [[0] * 3, [1] * 3], atol=1e-4)


@pytest.mark.parametrize(
    ("image", "given", "message", "cure"),
    [
        (np.float32(PHOTO), (HALVES, None), "WhiteLevel", ([T.WhiteLevel(255), HALVES], None)),
        (np.int32(PHOTO), (HALVES, None), r"WhiteLevel\(255", ([T.WhiteLevel(255), HALVES], None)),
        (PHOTO * np.uint16(16), (HALVES, None), r"WhiteLevel\(4095", ([T.WhiteLevel(4095), HALVES], None)),
        (np.float32(PHOTO), ((), (0, 1)), r"WhiteLevel\(255", (T.WhiteLevel(255), (0, 1))),
        (np.int32(PHOTO), ((), (0, 1)), r"WhiteLevel\(255", (T.WhiteLevel(255), (0, 1))),
        (PHOTO / 255, (T.Normalize(120, 60), None), "pass value_range", (T.Normalize(120, 60), (0, 255))),
        (deep_png(PHOTO), (T.Normalize(120, 60), None), "pass value_range", (T.Normalize(120, 60), (0, 255))),
        (deep_png(PHOTO), (T.Normalize(3e4, 2e4), (0, 255)), "leave it out", (T.Normalize(3e4, 2e4), None)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scale_that_the_values_contradict_is_refused_with_a_cure(tmp_path, image, given, message, cure):
    path = database(tmp_path, [image])
    with pytest.raises(ValueError, match=message):
        tp.dataset(path, given[0], outputs="images", value_range=given[1])
    assert 0.2 < load(path, cure[0], value_range=cure[1]).std() < 1.5


def test_levels_after_normalize_are_refused_and_deviations_are_not():
    image = smooth(16, 16)
    for scale in T.Normalize(120, 60), T.Normalize(MEAN, STD):
        for step in T.GaussianNoise(), T.Pad(2, fill=114), T.RandomApply(T.RandomErasing(fill=128)):
            with pytest.raises(ValueError, match="move it before Normalize"):
                render(image, [scale, step])
            render(image, [step, scale])
        assert render(image, [scale, T.GaussianNoise(0.1), T.Pad(1, fill=-2)])[0, 0, 0] == -2


@pytest.mark.parametrize("encoding", [None, "jpeg", "png", "raw"])
@pytest.mark.parametrize("kind", [0, 2], ids=["band", "opacity"])
def test_a_fourth_channel_keeps_its_meaning_through_the_tools(tmp_path, kind, encoding):
    file, options = tiff_with_extra_sample(cut_out(), kind), {"encoding": encoding, "progress": False}
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.tif").write_bytes(file)
    tp.import_data(tmp_path / "set", tmp_path / "imported.db", **options)
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(file, objects=[tp.Object(0, xyxy=(0, 0, 16, 12))])
    tp.tools.crop(tmp_path / "a.db", tmp_path / "crops.db", **options)
    tp.tools.export(tmp_path / "imported.db", tmp_path / "exported", format="folders", progress=False)
    exported = [path for path in (tmp_path / "exported").rglob("*") if path.suffix in (".png", ".npy")]
    for source in tmp_path / "imported.db", tmp_path / "crops.db", exported:
        assert difference(load(source)[0], on_white(file) if kind else cut_out()).max() <= 1
