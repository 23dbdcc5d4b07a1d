"""TFRecords, WebDataset's tars and Parquet files, against the same images and labels as plain files."""

import gzip
import io
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from container_scenes import CLASSES, SPLITS, detection_row, encoded, parquet, scenes, tar, tfrecord
from exports import write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._importers import workspace

GOLDEN = Path(__file__).parents[1] / "golden" / "containers"
TRAIN, VALIDATION = (
    [scene._replace(image=(GOLDEN / "photos" / scene.name).read_bytes()) for scene in scenes(split)] for split in SPLITS
)
BY_NAME = {scene.name: scene for scene in TRAIN + VALIDATION}
STEPS = [T.RandomResizedCrop(12), T.RandomFlip()]
LABEL_MAP = "".join(
    f'item {{\n  name: "{n}",\n  id: {i},\n  display_name: "{n}"\n}}\n' for i, n in enumerate(CLASSES, 1)
)
both_ways = pytest.mark.parametrize("copy", [True, False], ids=["copied", "linked"])


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(source, **options):
    """A dict of files is written first, and is the source."""
    source = write(Path("set"), source) if isinstance(source, dict) else source
    tp.import_data(source, "out.db", overwrite=True, **options)
    return tp.Database("out.db")


def assert_as_plain_files(database, wanted, *outputs):
    """TFDS shuffles, so the plain files are listed in the database's order."""
    by_image = {scene.image: scene for scene in wanted}
    listed = [by_image[record.fields[0]] for record in database]
    assert sorted(scene.name for scene in listed) == [scene.name for scene in wanted]
    table, options = {"path": [str(GOLDEN / "photos" / scene.name) for scene in listed]}, {}
    if "labels" in outputs:
        table["label"] = [CLASSES[scene.label] for scene in listed]
    if "segmentation_masks" in outputs:
        table["segmentation_masks"] = [scene.mask for scene in listed]
    if "bounding_boxes" in outputs:
        table["bounding_boxes"] = [{"boxes": scene.boxes, "labels": scene.box_labels} for scene in listed]
        table, options = tp.Table(table, box_format="xyxy"), {"box_format": "xyxy"}
    classes = CLASSES if {"labels", "bounding_boxes"} & set(outputs) else None
    tp.import_data(table, "plain.db", classes=classes, overwrite=True)
    options |= {"batch_size": 4, "seed": 1, "shuffle": True, "outputs": ("images", *outputs)}
    found, expected = (list(tp.batches(source, STEPS, **options)) for source in (database, "plain.db"))
    np.testing.assert_equal(found, expected)


REAL = {
    "tfds/pets": ["labels"],
    "tfds/streets": ["bounding_boxes", "segmentation_masks"],
    "webdataset": ["labels", "segmentation_masks"],
    "datasets/pets": ["labels"],
    "datasets/streets": ["bounding_boxes", "segmentation_masks"],
}


@both_ways
@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize(("split", "wanted"), [("train", TRAIN), ("val", VALIDATION)], ids=list(SPLITS))
def test_what_the_real_libraries_wrote_gives_the_batches_of_plain_files(name, split, wanted, copy):
    database = load(GOLDEN / name, split=split, copy=copy)
    assert_as_plain_files(database, wanted, *REAL[name])
    assert database.classes == (None if name == "webdataset" else CLASSES)
    assert all(BY_NAME[record.filename].image == record.fields[0] for record in database)
    assert (wanted[0].image in Path("out.db").read_bytes()) == copy


def test_webdatasets_other_parts_are_columns():
    columns = load(GOLDEN / "webdataset/train-000000.tar")[1].columns
    assert columns == {"boxes_drawn": 2, "txt": "a cat"}


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("tfds/pets/1.0.0/pets-train.tfrecord-00001-of-00002", 3),
        ("tfds/pets/1.0.0/pets-train*", 6),
        ("webdataset/train-*.tar", 6),
        ("webdataset/train-{000000..000001}.tar", 6),
        ("datasets/pets/data/validation-*", 2),
        (["datasets/pets/data/train-00001-of-00002.parquet"], 3),
    ],
)
def test_a_file_a_pattern_or_a_list_is_a_source_that_datasets_ask_to_link(source, count):
    source = [GOLDEN / name for name in source] if isinstance(source, list) else GOLDEN / source
    assert len(load(source, copy=False)) == count
    with pytest.raises(ValueError, match=r"must be linked or imported: run `tfpicpac import .* --no-copy`"):
        tp.batches(source, STEPS)


@pytest.mark.parametrize("name", REAL)
def test_splits_are_not_mixed(name):
    with pytest.raises(ValueError, match="holds the splits 'train', 'validation'"):
        load(GOLDEN / name)


ONE = tfrecord([{"image": TRAIN[0].image}])


@pytest.mark.parametrize(
    ("names", "split", "count"),
    [
        (["train00-1.tfrec", "train01-1.tfrec", "test00-1.tfrec"], "train", 2),
        (["my_test-train.tfrecord-00000-of-00001", "my_test-extra.tfrecord-00000-of-00001"], "extra", 1),
        (["train-00001-of-00002", "train-00002-of-00002", "unlabelled-00000-of-00001"], "train", 2),
        (["train/test.tfrecord", "valid/test.tfrecord"], "train", 1),
        (["frame001.record", "frame003.record"], None, 2),
    ],
)
def test_the_names_of_shards_tell_their_split(names, split, count):
    assert len(load(dict.fromkeys(names, ONE), split=split)) == count


@pytest.mark.parametrize("names", [("192/train/a.tfrec", "224/train/a.tfrec"), ("a-0-of-1", "a-0-of-2", "a-1-of-2")])
def test_versions_of_a_set_are_not_joined(names):
    with pytest.raises(ValueError, match="may be versions of one set"):
        load(dict.fromkeys(names, ONE))


def test_shards_whose_ids_mean_different_classes_are_not_joined():
    write(Path(), {"a/1.tfrec": ONE, "a/label.labels.txt": "dog", "b/1.tfrec": ONE, "b/label.labels.txt": "cat"})
    with pytest.raises(tp.DataError, match="declare different classes"):
        load("*/1.tfrec")


@pytest.mark.parametrize(
    ("name", "gone", "source"),
    [
        ("tfds/pets/1.0.0", "pets-train.tfrecord-00001-of-00002", ""),
        ("datasets/pets/data", "train-00000-of-00002.parquet", "train*"),
        ("webdataset", "train-000001.tar", ""),
    ],
)
def test_a_missing_shard_is_refused(name, gone, source):
    folder = Path(shutil.copytree(GOLDEN / name, "set"))
    (folder / gone).rename(folder / "train-000002.tar" if name == "webdataset" else "elsewhere")
    with pytest.raises(tp.DataError, match=f"lacks 1 of a set's shards: '{gone}'"):
        load(folder / source, split="train")


def test_a_shard_with_fewer_records_than_tfds_wrote_is_refused():
    shard = Path(shutil.copytree(GOLDEN / "tfds/pets/1.0.0", "set"), "pets-train.tfrecord-00000-of-00002")
    shard.write_bytes(shard.read_bytes()[: 16 + int.from_bytes(shard.read_bytes()[:8], "little")])
    with pytest.raises(tp.DataError, match="it has 1 records, but the set's metadata says 3"):
        load("set", split="train")


def imagenet_row(scene):
    row = {"image/encoded": scene.image, "image/class/label": scene.label + 1, "image/class/text": "crane"}
    row |= {name: cell for name, cell in detection_row(scene).items() if "/bbox/" in name}
    row["image/object/bbox/label"] = [scene.label + 1] * len(scene.boxes)
    return row | {"image/class/synset": CLASSES[scene.label], "image/height": 16}


@both_ways
def test_imagenets_labels_count_from_one_in_every_split(copy):
    files = {
        "train-00000-of-00002": TRAIN[2:3],
        "train-00001-of-00002": TRAIN[:2],
        "validation-00000-of-00001": VALIDATION,
    }
    write(Path("set"), {name: tfrecord(map(imagenet_row, part)) for name, part in files.items()})
    for name, part in files.items():
        database = load(f"set/{name}", copy=copy)
        assert_as_plain_files(database, part, "labels")
        assert database.classes == CLASSES
        assert database[0].columns == {"image/class/text": "crane"}


@both_ways
@pytest.mark.parametrize("without", ["nothing", "the map", "the texts"])
def test_roboflows_export(without, copy):
    more = {"image/object/class/text": []} if without == "the texts" else {}
    files = {"README.roboflow.txt": "Exported"}
    for split, part in (("train", TRAIN), ("valid", VALIDATION)):
        files[f"{split}/pets.tfrecord"] = tfrecord(detection_row(scene, **more) for scene in part)
        files |= {} if without == "the map" else {f"{split}/pets_label_map.pbtxt": LABEL_MAP}
    assert_as_plain_files(load(files, split="train", copy=copy), TRAIN, "bounding_boxes")
    assert_as_plain_files(database := load("set/valid", copy=copy), VALIDATION, "bounding_boxes")
    assert database.classes == CLASSES


def test_a_label_map_may_have_gaps_comments_and_other_names():
    label_map = """# pets
    item { id: 0 name: 'background' }
    item: { id: 7 name: "/m/01" display_name: "caf\\303\\251 {1}" keypoints { id: 0 label: "nose" } }
    item { name: 'it\\'s' id: 3 }"""
    row = detection_row(TRAIN[1], **{"image/object/class/label": [7, 3], "image/object/class/text": ["/m/01", "it's"]})
    database = load({"a.record": tfrecord([row]), "map.pbtxt": label_map, "graph.pbtxt": "node { name: 'a' }"})
    assert database.classes == ["it's", "café {1}"]
    assert [thing.label for thing in database[0].objects] == [1, 0]


def test_the_classes_of_boxes_may_lie_among_their_sides():
    rows = [
        {
            name.replace("/class/label", "/bbox/label"): cell
            for name, cell in detection_row(scene).items()
            if "text" not in name
        }
        for scene in TRAIN
    ]
    assert_as_plain_files(load({"voc_train_000.tfrecord": tfrecord(rows)}, classes=CLASSES), TRAIN, "bounding_boxes")


def test_crowds_and_instance_masks():
    masks = [TRAIN[1].mask == label + 1 for label in TRAIN[1].box_labels]
    more = {"image/object/is_crowd": [0, 1], "image/object/mask": [encoded(mask.astype(np.uint8)) for mask in masks]}
    objects = load({"a.record": tfrecord([detection_row(TRAIN[1], **more)])}, copy=False)[0].objects
    assert [thing.crowd for thing in objects] == [False, True]
    np.testing.assert_allclose([thing.xyxy for thing in objects], TRAIN[1].boxes)
    np.testing.assert_equal([thing.mask for thing in objects], masks)


@both_ways
def test_deeplabs_masks(copy):
    rows = [{"image/encoded": s.image, "image/segmentation/class/encoded": encoded(s.mask)} for s in TRAIN]
    database = load({"train-00000-of-00001.tfrecord": tfrecord(rows)}, copy=copy)
    assert_as_plain_files(database, TRAIN, "segmentation_masks")


def test_tensorflow_writes_examples_whose_features_are_named_by_options():
    import tensorflow as tf

    large = encoded(
        np.random.default_rng(0).integers(0, 256, (90, 90, 3), np.uint8)
    )  # whose bytes are skipped at first
    for compression in ("", "GZIP", "ZLIB"):
        with tf.io.TFRecordWriter("a.tfrecord", compression) as writer:
            for name, weight in (("b", [0.5]), ("a", [])):
                example = tf.train.Example()
                features = example.features.feature
                for key, value in {"left": TRAIN[0].image, "right": large, "pet": name.encode()}.items():
                    features[key].bytes_list.value.append(value)
                features["weight"].float_list.value.extend(weight)
                features["place"].int64_list.value.extend([-3, 2**40])
                writer.write(example.SerializeToString())
        database = load("a.tfrecord", image_column="right", label_column="pet", copy=bool(compression))
        assert [(record.fields[0], record.label) for record in database] == [(large, 1), (large, 0)]
        np.testing.assert_equal(database[1].columns, {"place": [-3, 2**40], "weight": np.nan})
    with pytest.raises(ValueError, match="'left', 'right' could each be the images"):
        load("a.tfrecord")


def test_our_own_export_is_read_back():
    ring = np.array([[2.0, 2], [20, 3], [9, 12]])
    things = [
        tp.Object(2, polygons=[ring], keypoints=[[4, 4, 2], [0, 0, 0]], crowd=True),
        tp.Object(1, xyxy=(0, 0, 1, 1)),
    ]
    with tp.Writer("a.db", classes=CLASSES, keypoint_names=["a", "b"]) as writer:
        for scene in TRAIN[1:3]:
            labels = {"objects": things, "mask": scene.mask, "target": TRAIN[0].image}
            writer.append(scene.image, scene.label, filename=scene.name, **labels, farm="x", size=[1, 2])
    tp.tools.export("a.db", "a.tfrecord", format="tfrecord")
    database = load("a.tfrecord", copy=False)
    assert database.classes == ["id 0", *CLASSES[1:]]  # no record names the first
    assert TRAIN[0].image not in Path("out.db").read_bytes()
    for found, wanted in zip(database, tp.Database("a.db"), strict=True):
        assert (found.fields, found.label, found.filename) == (wanted.fields, wanted.label, wanted.filename)
        np.testing.assert_equal(found.columns, wanted.columns)


LABELLED = [{"image": scene.image, "label": scene.label} for scene in TRAIN]
PARTS = {f"{s.name[0]}.{part}": data for s in TRAIN for part, data in (("jpg", s.image), ("cls", str(s.label)))}
COMPRESSED = {
    "a.tfrecord.gz": gzip.compress(tfrecord(LABELLED[:2])) + gzip.compress(tfrecord(LABELLED[2:])),
    "a.tfrecord": zlib.compress(tfrecord(LABELLED)),
    "a.tar.gz": tar(PARTS, "w:gz"),
    "a.parquet": parquet(LABELLED, compression="snappy"),
}


@pytest.mark.parametrize("name", COMPRESSED)
def test_a_compressed_file_is_copied_and_cannot_be_linked(name):
    Path(name).write_bytes(COMPRESSED[name])
    assert_as_plain_files(load(name, classes=CLASSES), TRAIN, "labels")
    with pytest.raises(ValueError, match="compressed, so they cannot be linked; import a copy"):
        load(name, copy=False)


@pytest.mark.parametrize(
    "options",
    [
        {"use_dictionary": True},
        {"use_dictionary": True, "dictionary_pagesize_limit": 1000, "write_batch_size": 1},
        {"use_dictionary": False, "data_page_size": 1, "write_batch_size": 1, "data_page_version": "2.0"},
        {"use_dictionary": False, "column_encoding": {"image": "DELTA_LENGTH_BYTE_ARRAY"}, "row_group_size": 4},
    ],
)
def test_images_are_found_in_any_uncompressed_pages_of_parquet(options):
    rows = [LABELLED[index] for index in (0, 1, 0, 2, 3, 1, 4, 5, 5)]
    database = load({"a.parquet": parquet(rows, **options)}, copy=False)
    assert [record.fields[0] for record in database] == [row["image"] for row in rows]


def test_parquets_boxes_may_be_corners_and_its_objects_a_list():
    def objects(scene):
        return [{"bbox": box, "category": label} for box, label in zip(scene.boxes, scene.box_labels, strict=True)]

    rows = [{"image": scene.image, "objects": objects(scene)} for scene in TRAIN]
    assert_as_plain_files(load({"a.parquet": parquet(rows)}, classes=CLASSES), TRAIN, "bounding_boxes")


def test_names_of_classes_keep_the_training_splits_labels():
    def rows(*names):
        return parquet([{"image": TRAIN[0].image, "label": name} for name in names])

    database = load({"train.parquet": rows("dog", "cat"), "test.parquet": rows("dog", "ant")}, split="test")
    assert database.classes == ["cat", "dog", "ant"]
    assert [record.label for record in database] == [1, 2]


def test_a_test_split_has_no_labels_and_a_stray_record_without_one_is_skipped():
    files = {"label.labels.txt": "dog\ncat\nbird", "test.tfrecord": tfrecord(row | {"label": -1} for row in LABELLED)}
    write(Path("set"), files | {"train.tfrecord": tfrecord([*LABELLED, LABELLED[0] | {"label": -1}])})
    assert "The source has no labels" in str(tp.import_data("set", "test.db", split="test"))
    [skipped] = tp.import_data("set", "train.db", split="train").skipped
    assert skipped == (f"{Path.cwd()}/set/train.tfrecord record 6", "it has no label")


def test_several_classes_for_an_image():
    rows = [{"image": TRAIN[0].image, "labels": labels} for labels in ([0, 2], [], [1])]
    database = load({"a.tfrecord": tfrecord(rows)}, classes=CLASSES)
    assert [record.columns["multi_hot"].tolist() for record in database] == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


def test_a_shard_may_have_long_names_mixed_suffixes_and_labels_in_json():
    files = {}
    for scene in TRAIN:
        key = f"./{'é' * 120}/{scene.name[0]}"
        files |= {f"{key}.json": json.dumps({"label": CLASSES[scene.label]}), f"{key}.png": encoded(scene.mask)}
        files[f"{key}.{'JPEG' if scene.label else 'jpg'}"] = scene.image
    database = load({"shard-0000.tar": tar(files)}, classes=CLASSES, copy=False)
    assert_as_plain_files(database, TRAIN, "labels", "segmentation_masks")


@pytest.mark.parametrize(
    ("files", "format"),
    [
        ({"a.jpg": TRAIN[0].image, "a.txt": "0 0.5 0.5 0.2 0.2"}, "yolo"),
        ({"cat/a.jpg": TRAIN[0].image, "dog/b.jpg": TRAIN[1].image}, "folders"),
        ({"a.1.jpg": TRAIN[0].image, "a.2.jpg": TRAIN[1].image}, "folders"),
        ({"a.jpg": TRAIN[0].image, "a.txt": "a dog"}, "webdataset"),
    ],
)
def test_other_tars_still_stand_for_folders(files, format):
    Path("a.tar").write_bytes(tar(files))
    assert tp.import_data("a.tar", "a.db").format == format


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


LARGE = tfrecord([{"image": TRAIN[0].image + bytes(20_000)}])
REFUSED = {
    "record 0 fails its checksum": {"a.tfrecord": flipped(LARGE, 10_000)},
    "record 1 is damaged or cut short": {"a.tfrecord": ONE + flipped(ONE, 1)},
    "it ends within record 1": {"a.tfrecord": ONE + ONE[:-1]},
    "it does not start as a TFRecord file does": {"a.tfrecord": b"text" * 9},
    "its compressed data ends early": {"a.tfrecord": gzip.compress(ONE)[:-3]},
    "has no records": {"a.tfrecord": b""},
    "has the features 'text', but none holds one image file": {"a.tfrecord": tfrecord([{"text": "a"}])},
    "record 0: .* the lengths {'image/object/bbox/xmin': 1, 'image/object/bbox/ymin': 2": {
        "a.record": tfrecord([detection_row(TRAIN[1], **{"image/object/bbox/xmin": 0.1})])
    },
    "the lengths {'image/object/bbox/xmin': 2, 'image/object/is_crowd': 1": {
        "a.record": tfrecord([detection_row(TRAIN[1], **{"image/object/is_crowd": 0})])
    },
    r"bbox must be \[objects, 4\]": {"a.parquet": parquet([{"image": TRAIN[0].image, "bbox": [[1, 2], [3, 4]]}])},
    "record 2: label 2 has no name": {"a.tfrecord": tfrecord(LABELLED), "label.labels.txt": "dog\ncat"},
    "the label maps .* differ": {"a.record": ONE, "a.pbtxt": LABEL_MAP, "b.pbtxt": LABEL_MAP.replace("dog", "ox")},
    "a.tar: the archive is damaged or cut short": {"a.tar": tar(PARTS)[:6000]},
    "b.parquet: it is damaged": {"a.parquet": parquet(LABELLED), "b.parquet": parquet(LABELLED)[:-9]},
    "a Parquet file that is damaged or holds no images": {"a.parquet": parquet([{"path": "a.jpg"}])},
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_wrong_is_refused_with_what_was_found(message):
    with pytest.raises(tp.DataError, match=message):
        load(REFUSED[message])
    assert not Path("out.db").exists()


def test_raw_pixels_are_refused_with_a_way_to_store_them():
    with pytest.raises(tp.DataError, match=r"raw pixels or serialised tensors, .* tp\.Writer"):
        load({"a.tfrecord": tfrecord([{"image_raw": bytes(range(48)), "label": 1}])})


def test_the_report_names_the_feature_of_labels_that_are_plain_numbers():
    source = write(Path("set"), {"a.tfrecord": tfrecord([{"image": TRAIN[0].image, "target": 1}])})
    assert "the numbers in 'target'" in str(tp.import_data(source, "plain.db"))
    assert not tp.import_data(source, "named.db", classes=["cat", "dog"]).notes


def test_a_wrong_feature_name_is_refused_with_those_that_there_are():
    with pytest.raises(ValueError, match=r"label_column is 'kind', but .* has the features 'image', 'label'"):
        load({"a.tfrecord": tfrecord(LABELLED)}, label_column="kind")


def test_the_bytes_of_large_images_are_read_once(monkeypatch):
    sizes = []

    class Counting(io.FileIO):
        def readinto(self, buffer):
            sizes.append(super().readinto(buffer))
            return sizes[-1]

    Path("a.tfrecord").write_bytes(tfrecord([{"image": TRAIN[0].image + bytes(1 << 20), "label": 1}] * 3))
    opened = "tfpicpac._sources.formats.tfrecord.framing.open"
    monkeypatch.setattr(opened, lambda path, mode: io.BufferedReader(Counting(path)), raising=False)
    load("a.tfrecord", copy=False)
    assert 1 <= sum(sizes) / Path("a.tfrecord").stat().st_size < 1.3


@pytest.mark.parametrize("has_changed", [False, True])
def test_an_interrupted_import_goes_on_or_starts_again(monkeypatch, has_changed):
    save = workspace.Workspace.save_now_and_then

    def interrupt(space, progress):
        save(space, progress)
        if progress.samples == 3:
            raise KeyboardInterrupt

    Path("a.tfrecord").write_bytes(tfrecord(LABELLED[::-1] if has_changed else LABELLED))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), pytest.warns(match="same import again"):
        patch.setattr(workspace, "SAVE_SECONDS", 0)
        patch.setattr(workspace.Workspace, "save_now_and_then", interrupt)
        load("a.tfrecord", copy=False)
    if has_changed:
        Path("a.tfrecord").write_bytes(tfrecord(LABELLED))
    assert ("Went on" in str(tp.import_data("a.tfrecord", "out.db", copy=False))) != has_changed
    assert_as_plain_files(tp.Database("out.db"), TRAIN, "labels")
