"""A window of a large TIFF is read from disk by itself, and a mask is decoded where it shows."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from engine import encode, noise
from image_files import tiff

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac.loaders import picpac

SCENE = noise(2048, 1536)
WINDOW = [T.CenterCrop(100)]
CENTRE = SCENE[974:1074, 718:818]
COUNTERS = Path("/proc/self/io")


def first(source, steps=WINDOW, **options):
    options = {"outputs": "images", "dtype": "uint8", "batch_size": 1, "shuffle": False} | options
    return next(iter(tp.batches(source, steps, **options)))


def bytes_read():
    return int(re.search(r"rchar: (\d+)", COUNTERS.read_text())[1])


def write_scene(folder, **options):
    (folder / "scenes/a").mkdir(parents=True)
    tifffile.imwrite(path := folder / "scenes/a/scene.tif", SCENE, **options)
    return path


def source_of(kind, path):
    if kind == "file":
        return [str(path)]
    if kind == "table":
        return {"image": [str(path)], "label": [0]}
    database = str(path.parents[2] / "scenes.db")
    tp.import_data(str(path.parents[1]), database, encoding="original", copy=kind == "database")
    return database


@pytest.mark.parametrize("kind", ["file", "table", "database", "linked"])
@pytest.mark.parametrize("layout", [{"tile": (128, 128), "compression": "packbits"}, {"tile": (64, 64)}])
def test_a_window_reads_a_small_part_of_the_file(tmp_path, kind, layout):
    source = source_of(kind, write_scene(tmp_path, **layout))
    first(source)  # which imports what it needs
    before = bytes_read()
    np.testing.assert_array_equal(first(source)[0], CENTRE)
    assert bytes_read() - before < SCENE.size / 10


def test_one_uncompressed_strip_is_read_by_the_window_too(tmp_path):
    source = [str(write_scene(tmp_path))]
    first(source)
    before = bytes_read()
    np.testing.assert_array_equal(first(source, max_record_bytes=100_000)[0], CENTRE)
    assert bytes_read() - before < SCENE.size / 30


@pytest.mark.parametrize("kind", ["database", "linked"])
def test_checksums_cover_what_is_read(tmp_path, kind):
    path = write_scene(tmp_path, tile=(64, 64))
    source = source_of(kind, path)
    holder = Path(source) if kind == "database" else path

    def flip(pixels):
        content = bytearray(holder.read_bytes())
        content[content.index(pixels.tobytes())] ^= 1
        holder.write_bytes(content)

    flip(SCENE[1000, :8])
    np.testing.assert_array_equal(first(source)[0], CENTRE)
    with pytest.raises(tp.DataError, match=r"checksum does not match|have changed"):
        tp.Database(source)[0]
    flip(CENTRE[0, :8])
    with pytest.raises(tp.DataError, match=r"checksum does not match|have changed"):
        first(source)


def test_checksums_cover_the_labels_of_a_large_image(tmp_path):
    with tp.Writer(path := tmp_path / "one.db") as writer:
        writer.append(tiff(SCENE, tile=(64, 64)), filename="a scene")
    path.write_bytes(path.read_bytes().replace(b"a scene", b"b scene"))
    with pytest.raises(tp.DataError, match="checksum does not match"):
        first(str(path))


def test_an_older_loader_gets_a_large_image_whole(tmp_path):
    with tp.Writer(path := tmp_path / "one.db") as writer:
        writer.append(tiff(SCENE[:700, :700], tile=(64, 64)))
    stream = picpac.ImageStream({"db": str(path), "batch": 1, "dtype": "uint8", "colorspace": "RGB", "loop": False})
    np.testing.assert_array_equal(next(iter(stream))[1][0], SCENE[:700, :700])


def test_a_file_that_is_cut_while_in_use_is_a_bad_record(tmp_path):
    path = write_scene(tmp_path, tile=(64, 64))
    batches = tp.batches([str(path)], WINDOW, batch_size=1, outputs="images")
    os.truncate(path, SCENE.size * 3 // 4)
    with pytest.raises(tp.DataError, match=r"scene.tif.*TIFF data ends"):
        list(batches)


@pytest.fixture(scope="module")
def vast(tmp_path_factory):
    """30,720 pixels a side, of which only the first tile and the four in the middle are stored."""
    path = tmp_path_factory.mktemp("vast") / "vast.tif"
    tiles = (SCENE[:512, :512] if {y, x} <= {29, 30} or y == x == 0 else None for y in range(60) for x in range(60))
    tifffile.imwrite(path, tiles, shape=(30720, 30720, 3), dtype="u1", tile=(512, 512))
    return [str(path)]


def test_max_pixels_bounds_what_is_decoded(vast):
    expected = np.tile(SCENE[:512, :512], (2, 2, 1))[462:562, 462:562]
    np.testing.assert_array_equal(first(vast)[0], expected)
    np.testing.assert_array_equal(first(vast, [T.RandomFlip(p=1), *WINDOW])[0], expected[:, ::-1])
    for steps in [], [T.Resize((64, 64))], [T.ColorJitter(0.5), *WINDOW]:
        with pytest.raises(tp.DataError, match="30720x30720 pixels, past the limit"):
            first(vast, steps)
    with pytest.raises(tp.DataError, match=r"part of the image to be decoded has 100x100 pixels"):
        first(vast, max_pixels=9999)


def test_views_far_apart_are_decoded_apart(vast):
    views = first(vast, [T.Views([[T.RandomCrop(8)]] * 4)], max_pixels=1000, seed=0)
    assert [view.shape for view in views] == [(1, 8, 8, 3)] * 4


def test_a_cache_changes_no_pixel_of_a_pyramid(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for step in 1, 2, 4:
            writer.write(noise(256 // step, 256 // step), subfiletype=int(step > 1))
    steps = [T.OneOf([T.RandomResizedCrop(20), T.RandomCrop(20)])]
    options = {"batch_size": 1, "repeat": True, "seed": 0, "outputs": "images"}
    plain, cached = (tp.batches([str(tmp_path / "a.tif")], steps, cache=c, **options) for c in (False, True))
    for _, a, b in zip(range(20), plain, cached, strict=False):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("step", [T.RandomCrop(40), T.RandomResizedCrop(40, interpolation="nearest")])
@pytest.mark.parametrize("write", [encode, lambda mask: tiff(mask, tile=(16, 16))])
def test_the_part_of_a_mask_that_is_decoded_follows_the_image(step, write):
    mask = noise(150, 170)[..., 0] // 2
    table = {"image": [encode(mask)] * 8, "mask": [write(mask)] * 8}
    steps = [T.Views([[T.RandomFlip(), step]] * 2)]
    batch = first(table, steps, batch_size=8, seed=0, outputs=("images", "segmentation_masks"))
    for images, masks in zip(*batch, strict=True):
        np.testing.assert_array_equal(masks.reshape(8, 40, 40), images[..., 0])
