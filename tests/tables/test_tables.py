"""Tables with images in their cells, and with columns that move with the image."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from batches import assert_same
from engine import encode, noise, smooth
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

STEPS = [T.RandomResizedCrop(16, scale=(0.5, 1)), T.RandomFlip(), T.RandomAffine(rotation=15)]
PIXELS = [smooth(20 + at, 30, seed=at) for at in range(6)]
FILES = [encode(pixels, "JPEG", orientation=6 if at == 1 else None) for at, pixels in enumerate(PIXELS)]
SIZES = [(30, 21) if at == 1 else pixels.shape[:2] for at, pixels in enumerate(PIXELS)]  # upright
MASKS = [noise(*size, seed=at)[..., 0] % 3 for at, size in enumerate(SIZES)]
TARGETS = [noise(2 * height, 2 * width) for height, width in SIZES]
BOXES = [[[1.5 + k, 2, 12.25, 15 + k] for k in range(at % 3)] for at in range(6)]
NAMES = [["dog", "cat"][: len(boxes)] for boxes in BOXES]
POINTS = [[[[3 + k, 4, 2], [9.5, 12, k]] for k in range(len(boxes))] for boxes in BOXES]
LABELS = [0, 1, 2, 0, 1, 2]
MOVING = ("images", "bounding_boxes", "keypoints", "segmentation_masks", "targets")


def take(source, steps=STEPS, **options):
    return list(tp.batches(source, steps, **{"batch_size": 4, "seed": 1, "num_parallel_calls": 1} | options))


def saved(folder, name, files):
    for at, file in enumerate(files):
        (folder / f"{name}{at}.png").write_bytes(file)
    return [str(folder / f"{name}{at}.png") for at in range(len(files))]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "a.db"
    with tp.Writer(path) as writer:
        for file, label in zip(FILES, LABELS, strict=True):
            writer.append(file, label)
    return path


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "a.db"
    with tp.Writer(path, classes=["cat", "dog"], keypoint_names=["left", "right"]) as writer:
        for at, file in enumerate(FILES):
            parts = zip(NAMES[at], BOXES[at], POINTS[at], strict=True)
            things = [tp.Object(name, xyxy=box, keypoints=points) for name, box, points in parts]
            writer.append(file, objects=things, mask=MASKS[at], target=TARGETS[at])
    return path


def test_encoded_images_in_any_kind_of_cell_or_table_give_the_batches_of_their_copy(photos, tmp_path):
    paths = saved(tmp_path, "photo", FILES)
    cells = [{"bytes": FILES[at] if at % 2 else None, "path": paths[at]} for at in range(6)]
    sources = [
        (FILES, LABELS),
        (paths, LABELS),
        (pd.Series(FILES), pd.Series(LABELS)),
        list(zip(map(bytearray, FILES), LABELS, strict=True)),
        [{"jpg": file, "label": label} for file, label in zip(FILES, LABELS, strict=True)],
        pd.DataFrame({"name": paths, "image": FILES, "label": LABELS}, index=range(6, 0, -1)),
        pd.DataFrame({"picture": cells, "label": LABELS}),
        pa.table({"image": cells, "label": LABELS}),
        pa.concat_tables([pa.table({"data": FILES, "label": LABELS})] * 2).slice(6),
    ]
    options = {"validation_split": 0.3, "subset": "training"}
    for at, source in enumerate(sources):
        assert_same(take(source, **options), take(photos, **options))
        tp.import_data(source, tmp_path / f"{at}.db")
        assert_same(take(tmp_path / f"{at}.db", **options), take(photos, **options))
    assert take(sources[6], outputs="filenames", shuffle=False)[0].tolist() == [p.encode() for p in paths[:4]]


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "RGBA", "LA", "1", "CMYK"])
def test_a_pil_image_gives_what_its_file_would(mode):
    image = Image.fromarray(noise(9, 12, 4)).convert("RGBA" if "A" in mode else "RGB").convert(mode)
    file = io.BytesIO()
    exif = Image.Exif()
    exif[0x0112] = 6
    (image.convert("RGB") if mode == "CMYK" else image).save(file, "PNG", exif=exif)
    image.info["exif"] = exif.tobytes()
    assert_same(take([image], ()), take([file.getvalue()], ()))


def tables_of_scenes(folder):
    paths, masks = saved(folder, "photo", FILES), saved(folder, "mask", list(map(encode, MASKS)))
    targets = saved(folder, "target", list(map(encode, TARGETS)))
    named = {"keypoint_names": ["left", "right"]}
    padded = np.full((6, 3, 4), -1.0), np.full((6, 3), -1), np.zeros((6, 3, 2, 3))
    for at, boxes in enumerate(BOXES):
        for array, values in zip(padded, (boxes, [1, 0][: len(boxes)], POINTS[at]), strict=True):
            array[at, : len(boxes)] = np.reshape(values, array[at, : len(boxes)].shape)
    keras = {"images": FILES, "bounding_boxes": {"boxes": padded[0], "labels": padded[1]}, "keypoints": padded[2]}
    yield tp.Table(keras | {"segmentation_masks": MASKS, "targets": TARGETS}, box_format="xyxy", **named)

    relative = [np.reshape(b, (-1, 4))[:, [1, 0, 3, 2]] / (size * 2) for b, size in zip(BOXES, SIZES, strict=True)]
    flat = [[np.ravel(points).tolist() for points in row] for row in POINTS]
    objects = [{"bbox": b.tolist(), "kind": n, "pose": p} for b, n, p in zip(relative, NAMES, flat, strict=True)]
    frame = pd.DataFrame({"truth": masks, "photo": paths, "sharp": targets, "objects": objects})
    named |= {"boxes": "objects.bbox", "box_labels": "objects.kind", "keypoints": "objects.pose"}
    named |= {"box_format": "rel_yxyx", "mask": "truth", "target": "sharp"}
    yield tp.Table(frame, **named)
    frame.to_csv(folder / "scenes.csv", index=False)
    yield tp.Table(folder / "scenes.csv", **named)
    frame.to_parquet(folder / "scenes.parquet")
    yield tp.Table(pd.read_parquet(folder / "scenes.parquet"), **named)


@pytest.mark.parametrize("steps", [STEPS, [T.Mosaic(24), T.RandomObjectCrop(16), T.RandomFlip()]], ids=["warp", "mix"])
def test_boxes_keypoints_masks_and_targets_move_as_in_a_database(steps, scenes, tmp_path):
    options = {"outputs": MOVING, "box_format": "xywh", "classes": ["cat", "dog"], "fold": (0, 3), "subset": "training"}
    expected = take(scenes, steps, **options)
    for at, table in enumerate(tables_of_scenes(tmp_path)):
        assert_same(take(table, steps, **options), expected)
        tp.import_data(table, tmp_path / f"{at}.db", classes=["cat", "dog"], strict=True)
        assert_same(take(tmp_path / f"{at}.db", steps, **options), expected)


def test_columns_with_the_names_of_outputs_move_with_no_naming(tmp_path):
    table = {"path": saved(tmp_path, "a", [encode(noise(32, 32))]), "label": ["emu"]}
    table |= {"keypoints": [[[4.0, 12], [np.nan, np.nan]]], "bounding_boxes": [[[2.0, 10, 6, 14]]]}
    options = {"outputs": ("bounding_boxes", "keypoints", "labels"), "box_format": "xyxy", "classes": ["cat", "emu"]}
    [(boxes, points, labels)] = take(table, T.Pad(3), **options)
    assert boxes["boxes"].tolist() == [[[5, 13, 9, 17]]]
    assert boxes["labels"].tolist() == [[1]]
    assert labels.tolist() == [1]
    assert points.tolist() == [[[[7, 15, 2], [0, 0, 0]]]]
    with pytest.raises(ValueError, match=r"'bounding_boxes' holds boxes.*tp\.Table\(table, box_format"):
        tp.import_data(table, tmp_path / "a.db")


def test_a_column_of_small_matrices_beside_paths_stays_a_column(tmp_path):
    values = np.arange(72.0).reshape(6, 6, 2)
    table = {"path": saved(tmp_path, "a", FILES), "x": values, "target": values}
    assert_same(take(table, outputs=("x", "target"), shuffle=False)[0], (values[:4], values[:4]))


def test_an_image_without_objects_keeps_its_own_label(tmp_path):
    table = tp.Table({"image": FILES, "label": [2, 1, 0, 1, 2, 0], "boxes": BOXES}, box_format="xyxy")
    tp.import_data(table, tmp_path / "a.db")
    for source in (table, tmp_path / "a.db"):
        assert take(source, outputs="labels", shuffle=False, batch_size=6)[0].tolist() == [2, 1, 0, 1, 2, 0]


def test_instance_masks_and_flags_go_with_their_boxes():
    masks = np.zeros((1, 2, 8, 10), bool)
    masks[0, 0, 1:3, 2:5] = masks[0, 1, 4:8, 0:2] = True
    table = {"images": noise(8, 10)[None], "boxes": [[[2, 1, 5, 3], [0, 4, 2, 8]]], "instance_masks": masks}
    options = {"outputs": ("instance_masks", "crowd"), "box_format": "xyxy"}
    [(found, crowd)] = take(table | {"crowd": [[False, True]]}, T.RandomFlip(p=1), **options)
    assert_same(found, masks[..., ::-1].astype(np.uint8))
    assert crowd.tolist() == [[False, True]]


def test_a_plain_column_of_keypoints_is_refused_once_a_step_moves_the_image(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(FILES[0], keypoints=[[4.0, 12]])
    assert take(tmp_path / "a.db", T.RandomApply(T.ColorJitter(0.2)), outputs="keypoints")[0].tolist() == [[[4, 12]]]
    with pytest.raises(ValueError, match=r"'keypoints' is a plain column.*RandomFlip moves"):
        take(tmp_path / "a.db", T.RandomFlip(), outputs="keypoints")


@pytest.mark.parametrize("text", ["image,mask\na.jpg,m.png\n", "mask_path,photo\nm.png,a.jpg\n"])
@pytest.mark.parametrize("source", ["train.csv", ""])
def test_a_column_of_mask_files_is_the_masks_and_white_is_class_1(text, source, imported, tmp_path):
    result = imported({"train.csv": text, "a.jpg": FILES[0], "m.png": encode(MASKS[0] // 2 * 255)}, source, strict=True)
    assert result.db[0].filename == "a.jpg"
    assert_same(result.db[0].mask, MASKS[0] // 2)
    with pytest.warns(UserWarning, match="white became class 1"):
        assert_same(take(next(tmp_path.glob("export*")) / source), take(result.db))


def test_masks_in_colour_need_their_values_named():
    colours = np.uint8([(9, 9, 200), (200, 9, 9), (9, 200, 9)])
    table = {"image": FILES[:1], "mask": [encode(colours[MASKS[0]])]}
    with pytest.raises(ValueError, match=r"in colours.*mask_values"):
        take(table)
    values = {(9, 9, 200): "sky", (200, 9, 9): "roof", (9, 200, 9): None}
    [(_, masks)] = take(tp.Table(table, mask_values=values), ())
    assert_same(masks[0, ..., 0], np.int32([0, 1, 255])[MASKS[0]])


def test_a_bad_mask_is_named_or_skipped():
    table = {"image": FILES, "mask": [encode(mask)[: 60 if at == 2 else None] for at, mask in enumerate(MASKS)]}
    with pytest.raises(tp.DataError, match="the mask of row 2"):
        take(table)
    with pytest.warns(UserWarning, match="the mask of row 2"):
        found = take(table, T.Resize(8), outputs=("ids", "segmentation_masks"), on_error="skip", batch_size=6)
    assert sorted(found[0][0]) == [0, 1, 3, 4, 5]


@pytest.mark.parametrize("in_files", [False, True])
def test_a_column_may_hold_lists_of_texts(in_files, tmp_path):
    captions = [['a "dog"', "é\n\U0001f415"], [], ["", "[1]"], None, ("one",), np.array(["x", "y", "z"])]
    table = {"image": saved(tmp_path, "a", FILES) if in_files else FILES, "captions": captions}
    expected = [[] if texts is None else [text.encode() for text in texts] for texts in captions]
    tp.import_data(table, tmp_path / "a.db")
    assert tp.Database(tmp_path / "a.db")[0].columns == {"captions": captions[0]}
    for source in (table, tmp_path / "a.db"):
        assert [texts.tolist() for texts in next(iter(tp.batches(source, outputs="captions")))] == expected
    assert next(iter(tp.dataset(table, outputs="captions"))).to_list() == expected


@pytest.mark.filterwarnings("error:An image may have several classes")
def test_lists_of_class_names_become_multi_hot_labels_that_blend(tmp_path):
    table = {"image": FILES, "labels": [["dog", "cat"], [], ["emu"], ["cat", "cat"], ["dog"], ["dog"]]}
    assert "An image may have several classes" in str(tp.import_data(table, tmp_path / "a.db"))
    pd.DataFrame(table | {"image": saved(tmp_path, "a", FILES)}).to_csv(tmp_path / "a.csv", index=False)
    for source in (table, tmp_path / "a.db", tmp_path / "a.csv"):
        batches = tp.batches(source, T.Resize(8), shuffle=False, batch_size=4)
        assert batches.class_names == ["cat", "dog", "emu"]
        assert next(iter(batches))[1].tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0]]
    blended = take(table, [T.Resize(8), T.MixUp(8)])[0][1]
    assert ((blended > 0) & (blended < 1)).any()
    with pytest.raises(ValueError, match=r"multi-hot.*'cat', 'dog', 'emu'"):
        take(tmp_path / "a.db", classes=["emu", "dog", "cat"])


@pytest.mark.parametrize(
    ("columns", "naming", "message"),
    [
        ({"b": BOXES}, {"boxes": "bbox"}, "boxes is 'bbox', but the table has the columns 'image', 'b'"),
        ({"b": [[1, 2, 3]] * 6}, {"boxes": "b"}, r"row 0: column 'b' must hold \[objects, 4\], but has \[3\]"),
        ({"b": ["1 2 3 4"] * 6}, {"boxes": "b"}, "row 0: column 'b' must hold lists of numbers"),
        ({"boxes": BOXES, "labels": [[0]] * 6}, {}, "row 0.*lengths {'boxes': 0, 'labels': 1}"),
        ({"boxes": [[[9, 9, 3, 3]]] * 6}, {}, "ends before it starts; check box_format"),
        ({"boxes": [[[0, 0, np.inf, 3]]] * 6}, {}, "finite"),
        ({"boxes": [[[90, 90, 99, 99]]] * 6}, {}, "6 objects of 6.*row 0 object 0.*outside"),
        ({"boxes": [[[0.1, 0.1, 0.5, 0.9]]] * 6}, {}, "are fractions"),
        ({"boxes": BOXES}, {"box_format": "rel_xyxy"}, "reach 16, but box_format says they are fractions"),
        ({"keypoints": [[[0.1, 0.5]]] * 6}, {}, "keypoints in 'keypoints' are fractions"),
        ({"keypoints": [[[1, 5, 0.7]]] * 6}, {}, "third number"),
        ({"keypoints": [[1, 2, 3, 4, 5, 6]] * 6}, {}, "for flat lists, pass keypoint_names"),
        ({"keypoints": POINTS}, {"keypoint_names": ["a"]}, r"row 1.*\[objects, 1, 2 or 3\], but has \[1, 2, 3\]"),
        ({"mask": [None, *MASKS[1:]]}, {}, "row 0: column 'mask' is empty"),
        ({"mask": PIXELS}, {}, "the mask of row 0: it has 3 channels"),
        ({"mask": [mask / 2 for mask in MASKS]}, {}, "whole numbers.*0.5"),
        ({"mask": MASKS[::-1]}, {}, r"row \d: its mask: it is"),
        ({"mask": MASKS, "annotation": MASKS}, {}, "'mask', 'annotation' could each be the mask"),
        ({"target": PIXELS[::-1]}, {}, "row 0: its target: it is 30x25"),
        ({"other": FILES}, {}, "'other' holds images"),
        ({"label": LABELS}, {"keypoint_names": ["a"]}, "no column is known as the keypoints"),
    ],
)
def test_a_wrong_column_is_refused_with_what_was_found(columns, naming, message):
    with pytest.raises(ValueError, match=message):
        take(tp.Table({"image": FILES} | columns, **{"box_format": "xyxy"} | naming))


def test_a_row_for_each_box_is_not_taken_for_whole_images(tmp_path):
    table = {"path": saved(tmp_path, "a", FILES[:1]) * 2, "box": [[1, 1, 5, 5], [7, 7, 9, 9]]}
    with pytest.raises(ValueError, match="row 1 repeats the image"):
        take(tp.Table(table, boxes="box"), box_format="xyxy")
