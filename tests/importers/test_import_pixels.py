"""What a file says of its values reaches the batches, through import, shrinking and the tools."""

import io

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from engine import difference, encode, noise, npy, render
from image_files import no_data_tag, oriented, pack, tiff
from PIL import Image, ImageOps

import tfpicpac as tp
from tfpicpac import transforms as T

PHOTO = noise(32, 32)
SCAN = np.arange(0, 4096, 4, dtype=np.uint16).reshape(32, 32, 1)
TWELVE_BITS = {
    "packed.tif": tiff(pack(SCAN, 12), {"ImageWidth": 32, "BitsPerSample": 12}),
    "range.tif": tiff(SCAN[..., 0], extratags=[(281, "H", 1, 4095)]),
    "binary.pgm": b"P5\n# a comment\n32 32\n4095\n" + SCAN.astype(">u2").tobytes(),
    "text.pgm": b"P2 32 32 4095\n" + b"".join(b"%d " % value for value in SCAN.flat),
    "scan.jp2": imagecodecs.jpeg2k_encode(SCAN[..., 0], bitspersample=12, codecformat="jp2"),
}


@pytest.fixture
def database(tmp_path):
    """Imports `{file name: bytes}`."""

    def run(files, **options):
        for name, data in files.items():
            (tmp_path / name).write_bytes(bytes(data))
        paths = [str(tmp_path / name) for name in files]
        tp.import_data(paths, tmp_path / "a.db", overwrite=True, strict=True, progress=False, **options)
        return tp.Database(tmp_path / "a.db")

    return run


def load(source, transforms=(), outputs="images", **options):
    return np.concatenate(list(tp.batches(source, transforms, outputs=outputs, shuffle=False, **options)))


def deep_png(pixels):
    return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def pam(kind, pixels):
    height, width, depth = pixels.shape
    header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL 255\nTUPLTYPE {kind}\nENDHDR\n"
    return header.encode() + pixels.tobytes()


@pytest.mark.parametrize("name", TWELVE_BITS)
def test_twelve_bits_keep_their_values_and_their_white(database, name):
    files = {name: TWELVE_BITS[name]}
    np.testing.assert_array_equal(database(files)[0].image, SCAN)
    assert difference(load(database(files), value_range=(0, 1), channels=1)[0], SCAN / 4095).max() < 1e-6
    small = load(database(files, short_side=16), T.Normalize(0.5, 0.5))
    assert small.mean() == pytest.approx(SCAN.mean() / 4095 * 2 - 1, abs=1e-3)


def test_the_tools_keep_white(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(TWELVE_BITS["packed.tif"], objects=[tp.Object(0, xyxy=(0, 0, 32, 32))])
    tp.tools.crop(tmp_path / "a.db", tmp_path / "crops.db", progress=False)
    tp.tools.convert(tmp_path / "a.db", tmp_path / "converted.db", encoding="png", progress=False)
    for name in "crops.db", "converted.db":
        assert difference(load(tmp_path / name, value_range=(0, 1), channels=1)[0], SCAN / 4095).max() < 1e-6


def test_two_whites_in_one_type_are_refused_and_both_cures_work(database):
    mixed = database({"a.tif": TWELVE_BITS["packed.tif"], "b.png": deep_png(SCAN * np.uint16(16))})
    with pytest.raises(ValueError, match=r"0-to-4095 values.*uint16.*value_range.*WhiteLevel"):
        load(mixed)
    assert difference(*load(mixed, value_range=(0, 255))).max() < 0.1
    assert load(mixed, T.WhiteLevel(65535)).max((1, 2, 3)).tolist() == [4092, 65472]
    assert mixed.statistics().mean[0] == pytest.approx(SCAN.mean() * 255 / 4095, abs=0.1)


@pytest.mark.parametrize("data", [b"P5 2 1 100\n\x32\x64", b"P2 2 1 100\n50 100\n", b"P5 2 1 1\n\0\1"])
def test_netpbm_of_few_levels_is_stretched(database, data):
    assert difference(database({"a.pgm": data})[0].image[..., 0], Image.open(io.BytesIO(data))).max() <= 1


def test_pam_has_the_colours_and_opacity_that_it_names(database):
    np.testing.assert_array_equal(database({"a.pnm": pam("RGB", PHOTO)})[0].image, PHOTO)
    for kind, pixels in ("RGB_ALPHA", noise(4, 4, 4)), ("GRAYSCALE_ALPHA", noise(4, 4, 2)):
        np.testing.assert_array_equal(load(database({"a.pnm": pam(kind, pixels)}))[0], render(encode(pixels)))


def test_a_fourth_channel_of_jpeg_2000_is_opacity_only_if_it_says_so(database):
    pixels = noise(32, 32, 4)
    bands = imagecodecs.jpeg2k_encode(pixels, codecformat="jp2")
    np.testing.assert_array_equal(load(database({"a.jp2": bands}))[0], pixels)
    np.testing.assert_array_equal(load(database({"a.jp2": encode(pixels, "JPEG2000")}))[0], render(encode(pixels)))


def test_lossless_jpeg_is_converted_and_twelve_bit_jpeg_is_refused_by_name(database):
    np.testing.assert_array_equal(database({"a.jpg": imagecodecs.jpeg8_encode(PHOTO, lossless=True)})[0].image, PHOTO)
    with pytest.raises(tp.DataError, match="12-bit JPEG is not supported"):
        database({"a.jpg": imagecodecs.jpeg8_encode(SCAN[..., 0], bitspersample=12)})


@pytest.mark.parametrize("bits", [10, 12])
def test_a_deep_avif_joins_the_other_photos(database, bits):
    levels = np.rint(PHOTO * ((2**bits - 1) / 255)).astype("u2")
    avif = imagecodecs.avif_encode(levels, level=100, speed=10, bitspersample=bits, numthreads=1)
    assert difference(load(database({"a.avif": avif, "b.png": encode(PHOTO)})), [PHOTO] * 2).max() < 0.5


@pytest.mark.parametrize("odd", [0, 1])
def test_deep_photos_take_the_scale_of_a_set_of_8_bit_ones_in_every_subset(tmp_path, odd):
    with tp.Writer(path := tmp_path / "a.db") as writer:
        for position in range(60):
            photo = noise(4, 4, seed=position)
            writer.append(deep_png(photo * np.uint16(257)) if position == odd else photo)
    wanted = np.array([noise(4, 4, seed=position) for position in range(60)])
    np.testing.assert_array_equal(load(path, dtype="uint8"), wanted)
    assert difference(load(path, T.Normalize(120, 60)), (wanted - 120.0) / 60).max() < 1e-5
    for subset in "training", "validation":
        assert load(path, validation_split=0.5, subset=subset).max() < 255.01


def test_a_set_of_deep_photos_keeps_its_values_and_deep_grey_is_not_taken_for_a_photo(database):
    deep = PHOTO * np.uint16(257)
    np.testing.assert_array_equal(load(database({"a.png": deep_png(deep)}))[0], deep)
    with pytest.raises(ValueError, match="white would have two values"):
        load(database({"a.png": encode(PHOTO), "b.png": deep_png(SCAN)}))


@pytest.mark.parametrize("operation", ["solarize", "posterize", "auto_contrast", "equalize"])
@pytest.mark.parametrize(("image", "white"), [(np.float32(PHOTO), 255), (np.uint16(PHOTO * (4095 / 255) + 0.5), 4095)])
def test_colour_steps_ask_for_a_white_that_the_type_does_not_give(database, image, white, operation):
    step, source = T.RandAugment(1, 9, operations=[operation]), database({"a.npy": npy(image)})
    with pytest.raises(ValueError, match=rf"RandAugment takes that type's white.*T.WhiteLevel\({white}\)"):
        load(source, step)
    assert difference(load(source, [T.WhiteLevel(white), step])[0] * (255 / white), render(PHOTO, step)).max() < 0.1


def test_erasing_with_noise_needs_white_only_before_normalize(database):
    source, erasing = database({"a.npy": npy(SCAN)}), T.RandomErasing(1, fill="noise")
    with pytest.raises(ValueError, match="RandomErasing takes"):
        load(source, erasing)
    assert load(source, [T.WhiteLevel(4095), erasing]).max() <= 4095
    assert load(source, [T.Normalize(2000, 1000), erasing]).max() < 4


def test_a_white_level_comes_first():
    for steps in [T.Resize(8), T.WhiteLevel(255)], T.RandomApply(T.WhiteLevel(255)):
        with pytest.raises(ValueError, match="must be the first"):
            render(PHOTO, steps)


@pytest.mark.parametrize(("dtype", "no_data"), [("i2", -9999), ("u2", 65535), ("f4", "nan"), ("f4", "-3.4028235e+38")])
def test_no_data_is_kept_out_of_batches_averages_and_statistics(database, dtype, no_data):
    stored = np.full((8, 8), 500.0)
    stored[0, 0] = stored[4:, 4:] = float(no_data)
    stored = stored.astype(dtype)
    files = {"a.tif": tiff(stored, extratags=[no_data_tag(no_data)])}
    whole = database(files)
    np.testing.assert_array_equal(whole[0].image[..., 0], stored)
    zeroed = np.where(stored == 500, 500, 0).astype(dtype)
    np.testing.assert_array_equal(load(whole, T.Resize(5))[0], render(zeroed, T.Resize(5)))
    assert (whole.statistics().mean, whole.statistics().std) == ((500,), (0,))
    small = database(files, short_side=4)
    np.testing.assert_array_equal(small[0].image[..., 0], stored[1::2, 1::2])
    np.testing.assert_array_equal(tifffile.imread(io.BytesIO(small[0].fields[0])), stored[1::2, 1::2])
    np.testing.assert_array_equal(load(small)[0, ..., 0], zeroed[1::2, 1::2])


def test_a_target_keeps_its_no_data_values(tmp_path):
    heights = np.int16([[5, -9999]])
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(PHOTO[:1, :2], target=tiff(heights, extratags=[no_data_tag(-9999)]))
    np.testing.assert_array_equal(load(tmp_path / "a.db", outputs="targets")[0, ..., 0], heights)


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_one_value_that_is_not_finite_spoils_no_other(database, odd):
    clean = PHOTO / np.float32(255)
    image = clean.copy()
    image[10, 10, 0] = odd
    finite = np.isfinite(image)
    for step in T.ColorJitter(contrast=(0.5, 0.5)), T.RandAugment(1, operations=["auto_contrast"]):
        assert difference(render(image, step), render(clean, step))[finite].max() < 1e-3
    statistics, known = database({"a.npy": npy(image)}).statistics(), np.where(finite, image, np.nan)
    np.testing.assert_allclose(statistics.mean, np.nanmean(known, (0, 1)), rtol=1e-5)
    np.testing.assert_allclose(statistics.std, np.nanstd(known, (0, 1)), rtol=1e-5)


def test_pages_become_bands_and_shrinking_weights_none_by_another(database):
    bands = np.zeros((8, 8, 4), np.uint16)
    bands[:, 0::2], bands[:, 1::2] = (1000, 1000, 1000, 100), (3000, 3000, 3000, 9900)
    files = {"a.tif": cv2.imencodemulti(".tiff", list(bands.transpose(2, 0, 1).copy()))[1]}
    np.testing.assert_array_equal(load(database(files))[0], bands)
    assert database(files, short_side=4)[0].image[2, 2].tolist() == [2000, 2000, 2000, 5000]


def test_a_float_images_opacity_survives_import(database):
    pixels = noise(6, 8, 4)
    source = database({"a.tif": tiff(pixels / np.float32(255), photometric="rgb", extrasamples=["unassalpha"])})
    assert difference(load(source, value_range=(0, 255))[0], render(encode(pixels))).max() <= 1


def test_a_band_that_tifffile_has_marked_as_opacity_is_not_laid_on_white(database):
    reflectances = noise(6, 8, 4) * np.uint16(40)
    source = database({"a.tif": tiff(reflectances, photometric="rgb")})
    with pytest.raises(ValueError, match=r"no pixel is opaque.*channels=4"):
        load(source)
    np.testing.assert_array_equal(load(source, channels=4)[0], reflectances)


def test_a_model_of_the_last_release_keeps_the_pixels_that_it_was_trained_on():
    gaps = tiff(np.int16([[5, -9999]]), extratags=[no_data_tag(-9999)])
    assert render(gaps, version=1).min() == -9999
    assert render(TWELVE_BITS["packed.tif"], value_range=(0, 1), version=1).max() == pytest.approx(4092 / 65535)


@pytest.mark.parametrize("place", ["PNG text", "PNG zipped text"])
def test_an_orientation_in_a_pngs_text_is_obeyed_unless_labels_were_drawn(imported, place):
    for orientation in (3, 5, 6):
        data = oriented(PHOTO, place, orientation)
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
        np.testing.assert_array_equal(imported({"a.png": data}).db[0].image, upright)
    boxes = {"images/a.png": data, "labels/a.txt": "0 0.5 0.5 0.5 0.5"}
    np.testing.assert_array_equal(imported(boxes).db[0].image, PHOTO)
