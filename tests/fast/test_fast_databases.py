"""`encoding="fast"` through import, the writer, datasets and the tools."""

import shutil
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from batches import assert_same
from engine import encode, noise, smooth
from exports import write
from image_files import no_data_tag, tiff
from PIL import Image

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac.cli import main
from tfpicpac.loaders import picpac

PHOTO = cv2.add(smooth(140, 200), noise(140, 200) // 16)
MASK = (smooth(140, 200, 1, 32)[..., 0] // 52).astype(np.uint8)
DEPTH = smooth(140, 200, 2)[..., 0].astype(np.uint16) * 19


def formats(path):
    """Of each record's images and masks."""
    return [
        [_core.codecs.probe(data).format for data in (r.fields[0], *r._stored_images().values())]
        for r in tp.Database(path)
    ]


def version(path):
    """Of the first segment of records, which follows the schema."""
    return struct.unpack_from("<H", Path(path).read_bytes(), 8192 + 24)[0]


def epoch(path, steps=(), **options):
    return list(tp.batches(path, list(steps), batch_size=1, seed=0, **options))


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """A folder with the same images, masks, second photos and depths in "plain.db" and "fast.db"."""
    files = {"images/0.png": encode(PHOTO), "images/1.bmp": encode(PHOTO[::-1].copy(), "BMP")}
    files["images/2.jpg"] = encode(PHOTO, "JPEG", progressive=True, quality=95)
    for number in range(3):
        others = {"masks": MASK, "right": 255 - PHOTO, "depth": DEPTH}
        files |= {f"{name}/{number}.png": encode(np.roll(image, 9 * number, 1)) for name, image in others.items()}
    folder = write(tmp_path_factory.mktemp("fast") / "scenes", files)
    options = {"masks": folder / "masks", "images": {name: folder / name for name in ("right", "depth")}}
    tp.import_data(folder / "images", folder.parent / "plain.db", **options)
    tp.import_data(folder / "images", folder.parent / "fast.db", encoding="fast", **options)
    return folder.parent


def test_import_stores_every_image_and_mask_fast(scenes):
    assert formats(scenes / "fast.db") == [["fast"] * 4, ["fast"] * 4, ["jpeg", "fast", "fast", "fast"]]
    fast, plain = tp.Database(scenes / "fast.db"), tp.Database(scenes / "plain.db")
    for ours, theirs in zip(fast, plain, strict=True):
        assert_same([ours.image, dict(ours.images)], [theirs.image, dict(theirs.images)])
        assert ours._image_key == theirs._image_key
    assert len(fast[2].fields[0]) + len(fast[2]._extras[_core.records.SEEK_INDEX]) < 1.15 * len(plain[2].fields[0])
    assert main(["check", str(scenes / "fast.db")]) == 0


@pytest.mark.parametrize("steps", [[], [T.RandomCrop(40)], [T.RandomResizedCrop(32), T.RandomAffine(rotation=30)]])
def test_datasets_give_the_same_batches(scenes, steps):
    options = {"outputs": ("images", "segmentation_masks", "right", "depth"), "records": [0, 1, 0, 1]}
    assert_same(epoch(scenes / "fast.db", steps, **options), epoch(scenes / "plain.db", steps, **options))


def test_picpacs_loader_gives_the_same_batches(scenes):
    def first_batch(name):
        config = {"db": str(scenes / name), "batch": 1, "shuffle": False, "channels": 1, "transforms": []}
        return picpac.ImageStream(config).next()[1]

    np.testing.assert_array_equal(first_batch("fast.db"), first_batch("plain.db"))


def test_import_stores_targets_fast_and_turns_a_jpeg_one_without_loss(imported, tmp_path):
    jpeg = encode(PHOTO, "JPEG")
    files = {"images/a.png": encode(PHOTO, orientation=3), "targets/a.jpg": jpeg}
    imported(files, "images", targets="targets", orientation="stored", encoding="fast")
    assert formats(tmp_path / "imported.db") == [["fast", "fast"]]
    record = tp.Database(tmp_path / "imported.db")[0]
    assert_same([record.image, record.target], [PHOTO[::-1, ::-1], _core.codecs.decode(jpeg)[::-1, ::-1]])


def test_a_crop_of_a_large_image_reads_and_checks_only_its_part(tmp_path):
    image, path = noise(640, 640), tmp_path / "a.db"
    with tp.Writer(path, encoding="fast") as writer:
        writer.append(image)
    stored, file = tp.Database(path)[0].fields[0], bytearray(path.read_bytes())
    file[file.index(stored[:64]) + len(stored) - 99] ^= 1
    (tmp_path / "damaged.db").write_bytes(file)
    assert_same(epoch(path, outputs="images", dtype="uint8"), [image[None]])
    middle = epoch(tmp_path / "damaged.db", [T.CenterCrop(100)], outputs="images", dtype="uint8")
    assert_same(middle, [image[None, 270:370, 270:370]])
    with pytest.raises(tp.DataError, match="checksum does not match"):
        epoch(tmp_path / "damaged.db", outputs="images")


def test_import_says_when_it_would_pay(tmp_path):
    def is_advised(data, name, **options):
        folder = write(tmp_path / str(len(list(tmp_path.iterdir()))), {name: data})
        return "encoding='fast'" in str(tp.import_data(folder, f"{folder}.db", **options))

    assert is_advised(encode(PHOTO), "a.png")
    assert is_advised(encode(PHOTO, "JPEG", progressive=True), "a.jpg")
    assert not is_advised(encode(PHOTO, "JPEG"), "a.jpg")
    assert not is_advised(encode(PHOTO[:32, :32]), "a.png")
    assert not is_advised(encode(PHOTO), "a.png", encoding="fast")
    assert not is_advised(encode(PHOTO), "a.png", copy=False)


def test_the_writer_stores_arrays_and_files_fast(tmp_path):
    bands = noise(140, 200, 7).astype(np.float32)
    with tp.Writer(tmp_path / "a.db", encoding="fast") as writer:
        writer.append(bands, mask=MASK.astype(np.uint16) * 300, objects=[])
        writer.append(encode(PHOTO, "JPEG", progressive=True, quality=95), mask=MASK, objects=[])
        with pytest.raises(tp.DataError, match="record 2"):
            writer.append(encode(PHOTO)[:-999], mask=MASK, objects=[])
    assert formats(tmp_path / "a.db") == [["fast", "fast"], ["jpeg", "fast"]]
    first, second = tp.Database(tmp_path / "a.db")
    assert_same([first.image, first.mask], [bands, MASK.astype(np.uint16) * 300])
    assert _core.jpeg.accepts_seek_index(second.fields[0], second._extras[_core.records.SEEK_INDEX])


def test_only_a_file_with_fast_tiles_has_the_later_version(tmp_path):
    jpeg = encode(PHOTO, "JPEG", progressive=True)
    for name, image, mask, expected in ("jpeg", jpeg, None, 1), ("mask", jpeg, MASK, 2), ("tiles", PHOTO, None, 2):
        with tp.Writer(tmp_path / name, encoding="fast") as writer:
            writer.append(image, mask=mask)
            shutil.copy(tmp_path / name, tmp_path / f"stopped {name}")
        tp.Writer(tmp_path / f"stopped {name}", append=True).close()
        assert version(tmp_path / name) == version(tmp_path / f"stopped {name}") == expected
        assert not tp.Database(tmp_path / name)._store.file.has_links()


def test_convert_goes_there_and_back(scenes, tmp_path):
    tp.tools.convert(scenes / "plain.db", tmp_path / "there.db", encoding="fast")
    for ours, theirs in zip(tp.Database(tmp_path / "there.db"), tp.Database(scenes / "fast.db"), strict=True):
        assert (ours.fields[1:], ours._named) == (theirs.fields[1:], theirs._named)
        assert_same(ours.image, theirs.image)
    assert formats(tmp_path / "there.db") == formats(scenes / "fast.db")
    tp.tools.convert(scenes / "fast.db", tmp_path / "back.db", encoding="png")
    assert formats(tmp_path / "back.db") == [["png"] * 4] * 3
    assert_same([r.mask for r in tp.Database(tmp_path / "back.db")], [r.mask for r in tp.Database(scenes / "plain.db")])


def test_shrinking_keeps_the_encoding(scenes, tmp_path):
    for name in "fast.db", "plain.db":
        tp.tools.convert(scenes / name, tmp_path / name, short_side=70)
    assert formats(tmp_path / "fast.db") == formats(scenes / "fast.db")
    for ours, theirs in zip(tp.Database(tmp_path / "fast.db"), tp.Database(tmp_path / "plain.db"), strict=True):
        assert_same([ours.image, dict(ours.images)], [theirs.image, dict(theirs.images)])


def test_relabelling_and_cropping_keep_the_encoding(tmp_path):
    with tp.Writer(tmp_path / "a.db", classes=["dog"], mask_classes=list("abcde"), encoding="fast") as writer:
        writer.append(PHOTO, mask=MASK, objects=[tp.Object("dog", xyxy=(10, 20, 110, 90))])
    tp.tools.crop(tmp_path / "a.db", tmp_path / "crops.db")
    assert formats(tmp_path / "crops.db") == [["fast"]]
    assert_same(tp.Database(tmp_path / "crops.db")[0].image, PHOTO[20:90, 10:110])
    tp.tools.relabel(tmp_path / "a.db", tmp_path / "b.db", {"e": None}, masks=True)
    assert formats(tmp_path / "b.db") == [["fast", "fast"]]
    assert_same(tp.Database(tmp_path / "b.db")[0].mask, np.where(MASK == 4, 255, MASK).astype(np.uint8))


def test_export_writes_ordinary_files(tmp_path):
    heights, bands = np.where(MASK, DEPTH, -9999).astype(np.float32), noise(140, 200, 6)
    with tp.Writer(tmp_path / "a.db", encoding="fast") as writer:
        writer.append(PHOTO, mask=MASK, filename="photo")
        writer.append(tiff(heights, extratags=[no_data_tag(-9999)]), mask=MASK, filename="heights")
        writer.append(bands, mask=MASK, filename="bands")
    tp.tools.export(tmp_path / "a.db", tmp_path / "out", format="folders")
    images, masks = tmp_path / "out" / "images", tmp_path / "out" / "masks"
    assert_same(np.asarray(Image.open(images / "photo.png")), PHOTO)
    assert_same(np.asarray(Image.open(masks / "photo.png")), MASK)
    assert_same(tifffile.imread(images / "heights.tiff"), heights)
    assert_same(np.load(images / "bands.npy"), bands)
