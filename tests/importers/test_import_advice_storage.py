"""The next steps that import suggests for pixels, masks, linking, the destination, and files that hold many images."""

import gzip
import io
import re
import shlex

import cv2
import numpy as np
import pytest
import tifffile
from advice import AB, CAT, FORMAT, Case, Step, edit, follow, inside, zipped
from container_scenes import parquet, tar, tfrecord
from exports import BLANK, MASK, PHOTO, picture, voc, write

import tfpicpac as tp
from tfpicpac._sources import resolve_source
from tfpicpac.cli import main

TWO, MASKS, RECORD, PARQUET = ("folders", 2), ("masks", 1), ("tfrecord", 1), ("parquet", 1)
COPY = r"leaving out copy=False"
STRIPES = np.repeat(np.uint8([[0, 1, 1, 2]]), 20, axis=0).repeat(10, axis=1)
COLOURS = np.uint8([[200, 0, 9], [0, 90, 9], [9, 9, 250]])
NOISE = picture(np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8))
ONE_IMAGE, TWO_IMAGES = {"images/a.png": PHOTO}, {"images/a.png": PHOTO, "images/b.png": PHOTO}
SOME = range(49, 100)  # one more than are looked at to choose a coding
MANY = {f"images/{n}.png": PHOTO for n in SOME}
SHARD = tfrecord([{"image": BLANK, "label": 0}])
LABEL_MAP = 'item {{ name: "{}" id: 1 }}'.format


def tiff(pixels):
    tifffile.imwrite(file := io.BytesIO(), pixels, photometric="minisblack", planarconfig="contig")
    return file.getvalue()


def values(files, given, gives=MASKS, **options):
    return Case(files, [Step("with mask_values|use mask_values", gives, mask_values=given)], options)


def boxed(name):
    return parquet([{"image": BLANK, "objects": {name: [[0.3, 0.3, 0.2, 0.2]], "label": [0]}}])


CASES = {
    "strict with losses": Case(
        AB, [Step("pass one of them", TWO, strict=None)], {"strict": True, "allow_losses": True}
    ),
    "strict": Case(
        {"a.png": BLANK, "a.xml": voc(("cat", 2, 2, 90, 9))},
        [Step("without strict, the import would go on", ("voc", 1), strict=None)],
        {"strict": True},
    ),
    "quality without a size": Case(AB, [Step("a size to shrink to", TWO, short_side=10)], {"quality": 50}),
    "too many bands for raw": Case(
        {"a.tif": tiff(np.zeros((2, 2, 513), np.uint8))}, [Step("encoding='original'", ("folders", 1))]
    ),
    "linking and shrinking": Case(
        AB, [Step("drop it", TWO, short_side=None), Step(COPY, TWO, copy=None)], {"copy": False, "short_side": 10}
    ),
    "linking and encoding": Case(
        AB,
        [Step("drop ", TWO, encoding=None, quality=None), Step(COPY, TWO, copy=None)],
        {"copy": False, "encoding": "jpeg", "quality": 50},
    ),
    "linking with a quality": Case(
        AB, [Step("quality changes .* drop it", TWO, quality=None)], {"copy": False, "quality": 50}
    ),
    "linking arrays": Case(
        AB, [Step(COPY, ("table", 2), copy=None)], {"source": np.zeros((2, 8, 8), np.uint8), "copy": False}
    ),
    "linking an archive": Case(
        {"set.zip": zipped(AB)},
        [Step("unpack it and link the folder", TWO, inside("set", AB), source="set"), Step(COPY, TWO, copy=None)],
        {"source": "set.zip", "copy": False},
    ),
    "linking compressed records": Case(
        {"a.tfrecord.gz": gzip.compress(SHARD)}, [Step(COPY, RECORD, copy=None)], {"copy": False}
    ),
    "linking compressed rows": Case(
        {"a.parquet": parquet([{"image": BLANK}], compression="gzip")},
        [Step(COPY, PARQUET, copy=None)],
        {"copy": False},
    ),
    "a destination that exists": Case(
        AB | {"x.db": b""},
        [Step("overwrite=True", TWO), Step("another name", TWO, destination="y.db")],
        {"destination": "x.db", "overwrite": False},
    ),
    "parts that exist": Case(
        AB | {"x-00000-of-00002.db": b""},
        [Step("overwrite=True", TWO), Step("another name", TWO, destination="y.db")],
        {"destination": "x.db", "overwrite": False, "max_file_bytes": 1e6},
    ),
    "an input as the destination": Case(
        AB, [Step("choose another destination", TWO, destination="y.db")], {"destination": "a.png"}
    ),
    "images beside class folders": Case(
        AB | {"cat/c.png": BLANK},
        [Step("move them into class folders", ("folders", 3), inside("dog", AB) | dict.fromkeys(AB))],
    ),
    "an image beside class folders": Case(
        inside("cat", AB) | inside("dog", AB) | {"c.png": BLANK},
        [Step("move it into one", ("folders", 5), {"c.png": None, "cat/c.png": BLANK})],
    ),
    "a mask of another size": edit("masks/a.png", picture((9, 9)), "resize one to the other", MASK, MASKS, ONE_IMAGE),
    "a mask that EXIF does not turn": Case(
        {"images/a.jpg": picture(format="JPEG", orientation=6), "masks/a.png": MASK},
        [Step("orientation='stored'", MASKS)],
    ),
    "a mask in JPEG": Case(
        ONE_IMAGE | {"masks/a.jpg": picture(STRIPES * 100, "JPEG")},
        [Step("export the masks as PNG", MASKS, {"masks/a.jpg": None, "masks/a.png": picture(STRIPES * 100)})],
    ),
    "masks in shades": values(ONE_IMAGE | {"masks/a.png": picture(STRIPES * 50)}, {0: "sky", 50: "cat", 100: "dog"}),
    "masks in unnamed colours": values(
        ONE_IMAGE | {"masks/a.png": picture(COLOURS[STRIPES])}, {tuple(colour): "cat" for colour in COLOURS.tolist()}
    ),
    "masks in colours, with a legend of numbers": Case(
        ONE_IMAGE | {"masks/a.png": picture(COLOURS[STRIPES])},
        [Step("with mask_values", MASKS, mask_values={tuple(colour): "cat" for colour in COLOURS.tolist()})],
        {"mask_values": {0: "sky", 1: "cat"}},
    ),
    "masks with different palettes": Case(
        TWO_IMAGES
        | {"masks/a.png": picture(STRIPES, palette=COLOURS), "masks/b.png": picture(STRIPES, palette=COLOURS // 2)},
        [
            Step("by index", ("masks", 2), mask_values={0: "sky", 1: "cat", 2: "dog"}),
            Step("by colour", ("masks", 2), mask_values=dict.fromkeys(map(tuple, [*COLOURS, *COLOURS // 2]), "cat")),
        ],
    ),
    "pictures given as masks": Case(
        ONE_IMAGE | {"other/a.png": NOISE},
        [
            Step(
                "format='targets', and with targets .* in place of any masks",
                ("targets", 1),
                masks=None,
                targets="other",
            )
        ],
        {"source": "images", "masks": "other"},
    ),
    "pictures found as masks": Case(
        ONE_IMAGE | {"masks/a.png": NOISE}, [Step(FORMAT, ("targets", 1))], {"format": "masks"}
    ),
    "further masks": Case(
        {"a.png": PHOTO, "a_mask.png": MASK, "a_mask_1.png": MASK},
        [Step("merge each image's masks", MASKS, {"a_mask_1.png": None}), Step("masks='[^']*'", MASKS)],
    ),
    "one mask that is not black and white": values(
        MANY | {f"masks/{n}.png": picture(STRIPES * 100 if n == 99 else 255 * (STRIPES % 2)) for n in SOME},
        {0: "sky", 100: "cat", 200: "dog", 255: "cat"},
        ("masks", len(SOME)),
    ),
    "one mask with another palette": values(
        MANY | {f"masks/{n}.png": picture(STRIPES, palette=COLOURS // (1 + (n == 99))) for n in SOME},
        {0: "sky", 1: "cat", 2: "dog"},
        ("masks", len(SOME)),
    ),
    "a mask in JPEG's colours": Case(
        ONE_IMAGE | {"masks/a.jpg": picture(np.random.default_rng(0).choice(COLOURS, (20, 40)), "JPEG")},
        [Step("export them as PNG", MASKS, {"masks/a.jpg": None, "masks/a.png": picture(COLOURS[STRIPES])})],
        {"format": "masks"},
    ),
    "a legend in no known form": edit(
        "labelmap.txt",
        "",
        "such as: road 128 64 128",
        "sky 0 0 0\nroad 128 64 128",
        MASKS,
        ONE_IMAGE | {"masks/a.png": MASK},
    ),
    "a value without a class": Case(
        ONE_IMAGE | {"masks/a.png": MASK},
        [Step("use a name, a number or None", MASKS, mask_values={0: meaning, 1: 1}) for meaning in ("sky", 0, None)],
        {"mask_values": {0: 0.5}},
    ),
    "records that are cut short": edit("a.tfrecord", SHARD[:-9], "fetch or write the file again", SHARD, RECORD, {}),
    "a tar that is cut short": edit("a.tar", tar(AB)[:1100], "fetch it again", tar(AB), TWO, {}, source="a.tar"),
    "a stream that is cut short": edit(
        "a.tfrecord.gz", gzip.compress(SHARD)[:-9], "fetch or write", gzip.compress(SHARD), RECORD, {}
    ),
    "rows that are cut short": edit(
        "a.parquet", boxed("xywh")[:-9], "fetch it again", boxed("xywh"), PARQUET, {}, format="parquet"
    ),
    "a sample with two images": edit(
        "a.tar",
        tar({"a.png": BLANK, "a.PNG": BLANK}),
        "a name of its own",
        tar(AB),
        ("webdataset", 2),
        {},
        format="webdataset",
    ),
    "shards with different classes": Case(
        {f"{n}.tfrecord": SHARD for n in "ab"} | {f"{n}_label_map.pbtxt": LABEL_MAP(n) for n in "ab"},
        [Step(r"^(?P<source>\S+) and .* import each by itself", RECORD)],
        {"source": "*.tfrecord"},
    ),
    "a shard that is missing": Case(
        {"a-00000-of-00002.tfrecord": SHARD},
        [
            Step("Fetch them", ("tfrecord", 2), {"a-00001-of-00002.tfrecord": SHARD}),
            Step("a list of their paths", RECORD, source=["a-00000-of-00002.tfrecord"]),
        ],
    ),
    "shards in two folders": Case(
        {"v1/a.tfrecord": SHARD, "v2/a.tfrecord": SHARD},
        [
            Step("the shards '(?P<source>[^']*)'.* the pattern of one", RECORD),
            Step("a pattern that joins them", ("tfrecord", 2), source="*/*.tfrecord"),
        ],
    ),
    "two features of images": Case(
        {"a.tfrecord": tfrecord([{"left": PHOTO, "right": PHOTO}])},
        [Step(r"features '(?P<image_column>\w+)'.* with image_column", RECORD)],
    ),
    "two features of masks": Case(
        {"a.tfrecord": tfrecord([{"image": PHOTO, "mask": MASK, "seg": MASK}])},
        [Step(r"features '(?P<label_column>\w+)'.* with label_column", RECORD)],
    ),
    "no feature of labels": Case(
        {"a.tfrecord": tfrecord([{"image": BLANK, "kind": "cat"}])},
        [Step(r"label_column .* among '(?P<label_column>\w+)'", RECORD)],
    ),
    "no feature of the boxes' classes": Case(
        {"a.parquet": parquet([{"image": BLANK, "objects": {"xyxy": [[1, 1, 5, 5]], "kind": ["cat"]}}])},
        [Step("label_column .* may name them", PARQUET, label_column="objects/kind")],
    ),
    "lists of labels": Case(
        {"a.parquet": parquet([{"image": BLANK, "labels": [0]}, {"image": BLANK, "labels": [0, 1]}])},
        [Step("name the classes with classes", ("parquet", 2), classes=["cat", "dog"])],
    ),
    "a feature of corners or centres": Case(
        {"a.parquet": boxed("bbox")},
        [Step(f"rename it to .*{name}", PARQUET, {"a.parquet": boxed(name)}) for name in ("xywh", "center_xywh")],
    ),
    "a damaged training shard": Case(
        {"train.tfrecord": SHARD[:-9], "val.tfrecord": tfrecord([{"image": BLANK, "label": "cat"}])},
        [Step("unless classes .* is given", RECORD, classes=["cat"])],
        {"source": "val.tfrecord"},
    ),
    "two label maps": Case(
        {"a.tfrecord": SHARD, "x.pbtxt": LABEL_MAP("cat"), "y.pbtxt": LABEL_MAP("dog")},
        [Step(r"name its own a_label_map\.pbtxt", RECORD, {"x.pbtxt": None, "a_label_map.pbtxt": LABEL_MAP("cat")})],
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_step_that_a_message_suggests_works(tmp_path, case):
    follow(case, tmp_path)


def test_raw_stores_what_opencv_cannot_encode(tmp_path, monkeypatch):
    monkeypatch.setattr(cv2, "imencode", lambda *_: (False, None))
    follow(Case(AB, [Step("encoding='raw'", TWO)], {"encoding": "jpeg"}), tmp_path)


@pytest.mark.parametrize("files", [{"a.png": BLANK, "a.xml": voc(CAT)}, {"a.tfrecord": SHARD}], ids=["voc", "tfrecord"])
def test_the_command_that_a_dataset_suggests_makes_its_source(tmp_path, monkeypatch, files):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"use data\.db as the source") as refusal:
        resolve_source(write(tmp_path / "my set", files))
    assert main(shlex.split(re.search("`tfpicpac (.*)`", str(refusal.value))[1])) == 0
    assert len(tp.Database("data.db")) == 1


def test_a_link_to_a_lost_class_folder_may_be_restored_or_removed(tmp_path):
    folder = write(tmp_path / "set", inside("cat", AB))
    (folder / "dog").symlink_to(tmp_path / "dogs")
    with pytest.raises(tp.DataError, match="restore that, or remove the link"):
        tp.import_data(folder, tmp_path / "a.db")
    write(tmp_path / "dogs", AB)
    assert tp.import_data(folder, tmp_path / "a.db").imported == 4
    (folder / "dog").unlink()
    assert tp.import_data(folder, tmp_path / "b.db").imported == 2
