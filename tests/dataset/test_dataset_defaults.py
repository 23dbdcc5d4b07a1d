"""What `tp.dataset` does where no option is given."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import encode
from numbered import joined, number_of, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T

SQUARE = [[(0, 0), (2, 0), (2, 2), (0, 2)]]


def written(path, records, **options):
    """Each record is the keywords of `Writer.append`."""
    with tp.Writer(path, **options) as writer:
        for at, record in enumerate(records):
            writer.append(tile(at), **record)
    return path


def folder(root, names):
    for at, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"<html>" if "bad" in name else encode(tile(at)))
    return root


def things(*labels, **options):
    return {"objects": [tp.Object(label, xyxy=(0, 0, 2, 2), **options) for label in labels]}


def first(dataset):
    return next(dataset.as_numpy_iterator())


# Outputs


@pytest.mark.filterwarnings("ignore:No column is named")
def test_a_source_without_labels_gives_its_images_alone(tmp_path):
    plain = folder(tmp_path / "plain", ["0.png", "1.png"])
    (plain / "dogs.csv").write_text("path,breed,age\n0.png,pug,1\n1.png,collie,2\n")
    tp.import_data(plain / "*.png", tmp_path / "imported.db")
    for source in plain / "*.png", plain / "dogs.csv", tmp_path / "imported.db", written(tmp_path / "a.db", [{}] * 2):
        assert number_of(first(tp.dataset(source))).tolist() == [0, 1]
        with pytest.raises(ValueError, match='"labels" needs a label for each image'):
            tp.dataset(source, outputs=("images", "labels"))


def test_labels_that_are_all_zero_are_given_if_they_were_assigned(tmp_path):
    _, labels = first(tp.dataset(written(tmp_path / "a.db", [{"label": 0}] * 2)))
    assert labels.tolist() == [0, 0]


def test_masks_and_targets_come_with_their_images(tmp_path):
    _, masks = first(tp.dataset(written(tmp_path / "a.db", [{"mask": np.full((4, 4), 3)}])))
    _, targets = first(tp.dataset(written(tmp_path / "b.db", [{"target": tile(7)}])))
    assert (masks.shape, masks.min(), number_of(targets).tolist()) == ((1, 4, 4, 1), 3, [7])


@pytest.mark.parametrize("odd_one", [things(0, 1), things()])
def test_the_first_objects_class_never_passes_for_the_images(tmp_path, odd_one):
    records = [things(at % 2) for at in range(600)]
    path = written(tmp_path / "a.db", [*records[:301], odd_one, *records[301:]], classes=["cat", "dog"])
    with pytest.raises(ValueError, match="pass box_format"):
        tp.dataset(path)
    for options in {"outputs": "labels"}, {"outputs": "images", "balance": True}, {"class_weights": "balanced"}:
        with pytest.raises(ValueError, match="several classes or none"):
            tp.dataset(path, **options)
    assert set(first(tp.dataset(path, box_format="xyxy"))[1]) == {"boxes", "labels"}


def test_an_image_has_a_class_if_its_objects_agree_or_it_was_given_one(tmp_path):
    agreeing = written(tmp_path / "a.db", [things(1, 1), things(0)], classes=["cat", "dog"])
    given = written(tmp_path / "b.db", [things(1, 0) | {"label": 1}, things() | {"label": 0}], classes=["cat", "dog"])
    for path in agreeing, given:
        assert first(tp.dataset(path, shuffle=False))[1].tolist() == [1, 0]


def test_objects_of_a_single_class_are_no_labels_to_learn(tmp_path):
    with pytest.raises(ValueError, match="pass box_format"):
        tp.dataset(written(tmp_path / "a.db", [things(0)] * 2, classes=["raccoon"]))


def test_the_classes_of_a_writer_that_was_stopped_are_sorted_already(tmp_path):
    with pytest.raises(KeyboardInterrupt), tp.Writer(tmp_path / "a.db") as writer:
        writer.append(tile(0), "dog")
        writer.append(tile(1), "cat")
        raise KeyboardInterrupt
    dataset = tp.dataset(tmp_path / "a.db", outputs="labels")
    assert (dataset.class_names, first(dataset).tolist()) == (["cat", "dog"], [1, 0])


def test_class_weights_bring_their_sample_weights(tmp_path):
    path = numbered(tmp_path / "a.db", [0, 1])
    assert first(tp.dataset(path, class_weights=[2, 3], shuffle=False))[2].tolist() == [2, 3]


# Objects and masks


@pytest.fixture
def crowded(tmp_path):
    crowd = tp.Object(0, polygons=[np.add(SQUARE[0], 2)], crowd=True)
    return written(tmp_path / "a.db", [{"objects": [tp.Object(0, polygons=SQUARE), crowd]}], classes=["person"])


def test_a_crowd_is_no_object_unless_the_batch_marks_it(crowded):
    def count(**options):
        return first(tp.dataset(crowded, outputs=("box_counts", *options.pop("more", ())), **options))[0].item()

    assert (count(), count(more=["crowd"]), count(ignore=()), count(more=["crowd"], ignore="crowd")) == (1, 2, 2, 1)


def test_the_pixels_of_a_crowd_keep_their_class_unless_it_is_ignored(crowded):
    for ignore, value in (None, 1), ("crowd", 255):
        masks, _ = first(tp.dataset(crowded, outputs=("segmentation_masks", "box_counts"), ignore=ignore))
        assert masks[0, ::3, ::3, 0].tolist() == [[1, 0], [0, value]]


def test_a_source_of_nothing_but_crowds_is_ambiguous(tmp_path):
    path = written(tmp_path / "a.db", [things(0, crowd=True)])
    with pytest.raises(ValueError, match=r"ignore=\(\)"):
        tp.dataset(path, outputs="box_counts")
    assert first(tp.dataset(path, outputs="box_counts", ignore=())).tolist() == [1]


@pytest.mark.parametrize(
    ("names", "values", "fill"),
    [
        (["road", "sky", "car"], [0, 1], 255),
        (["road", "sky"], [1, 255], 255),
        (None, [0, 2], 255),
        (None, [255, 300], 65535),
        (["background", "cell"], [1, 255], 255),
        (["Background", "cat", "dog"], [1, 2], 0),
        (None, [0, 1], 0),
        (None, [0, 0], 0),
        (None, [0, 255], 0),
    ],
)
def test_padding_is_ignored_unless_the_masks_have_a_background_and_ignore_nothing(tmp_path, names, values, fill):
    path = written(tmp_path / "a.db", [{"mask": np.tile(values, (4, 2))}], mask_classes=names)
    padded = first(tp.dataset(path, T.Pad(1), outputs="segmentation_masks"))
    np.testing.assert_array_equal(padded[0, ..., 0], np.pad(np.tile(values, (4, 2)), 1, constant_values=fill))
    window = first(tp.tiles(path, 6, outputs="segmentation_masks", batch_size=None))
    assert window[5, 5, 0] == fill


@pytest.mark.parametrize("step", [T.Resize(8, letterbox=True), T.RandomCrop(8), T.LargeScaleJitter(8)], ids=repr)
def test_the_padding_of_two_classes_without_a_background_is_ambiguous(tmp_path, step):
    path = written(tmp_path / "a.db", [{"mask": np.eye(4)}], mask_classes=["road", "sky"])
    with pytest.raises(ValueError, match="mask_fill=0"):
        tp.dataset(path, step)
    tp.dataset(path, step, mask_fill=0)
    tp.dataset(path, [T.Resize(8), T.RandomResizedCrop(8), T.RandomErasing(), T.Pad(1, border="edge")])


@pytest.mark.parametrize("output", ["segmentation_masks", "instance_masks"])
def test_boxes_do_not_pass_for_masks(tmp_path, output):
    with pytest.raises(ValueError, match="only boxes"):
        tp.dataset(written(tmp_path / "a.db", [things(0)]), outputs=output)


def test_unnamed_keypoints_are_not_flipped(tmp_path):
    records = [things(0, keypoints=[(0, 1, 2), (2, 1, 2)])]
    unnamed = written(tmp_path / "a.db", records, keypoint_names=["0", "1"])  # as YOLO's are without names
    with pytest.raises(ValueError, match="which swap left for right"):
        tp.dataset(unnamed, T.RandomFlip(), outputs="keypoints")
    named = written(tmp_path / "b.db", records, keypoint_names=["left", "right"])
    flipped = first(tp.dataset(named, T.RandomFlip(p=1), outputs="keypoints"))
    assert flipped[0, 0, :, 0].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("record", "names", "outputs"),
    [
        ({"label": 0}, "classes", "labels"),
        (things(0), "classes", "box_counts"),
        ({"mask": np.zeros((4, 4))}, "mask_classes", "segmentation_masks"),
    ],
)
def test_classes_that_tell_left_from_right_are_not_flipped(tmp_path, record, names, outputs):
    sided = written(tmp_path / "a.db", [record], **{names: ["LeftArm", "RightArm"]})
    with pytest.raises(ValueError, match="turn 'LeftArm' into 'RightArm'"):
        tp.dataset(sided, T.RandomApply(T.RandomFlip()), outputs=outputs)
    tp.dataset(sided, T.RandomFlip(), outputs="images")
    tp.dataset(
        written(tmp_path / "b.db", [record], **{names: ["cleft", "right whale"]}), T.RandomFlip(), outputs=outputs
    )


# Order


@pytest.mark.parametrize("outputs", ["images", "labels", ("images", "filenames"), ("ids", "labels")])
def test_outputs_with_nothing_to_learn_come_in_order(tmp_path, outputs):
    dataset = tp.dataset(numbered(tmp_path / "a.db", list(range(20))), outputs=outputs)
    part = tf.nest.flatten(joined(dataset))[0]
    assert (number_of(part) if part.ndim > 1 else part).tolist() == list(range(20))


@pytest.mark.parametrize(
    "options", [{"transforms": T.RandomFlip()}, {"seed": 0}, {"repeat": True}, {"outputs": ("images", "labels")}]
)
def test_a_dataset_for_training_is_shuffled(tmp_path, options):
    dataset = tp.dataset(numbered(tmp_path / "a.db", list(range(32))), **{"outputs": "images"} | options)
    numbers = number_of(tf.nest.flatten(first(dataset))[0]).tolist()
    assert numbers != sorted(numbers)


def test_a_test_split_comes_in_order(tmp_path):
    root = folder(tmp_path / "set", [f"{split}/{at // 10}/{at}.png" for split in ("test", "train") for at in range(30)])
    tp.import_data(root, tmp_path / "imported.db", split="test")
    tp.import_data(root, tmp_path / "train.db", split="train")
    tp.tools.split(tmp_path / "train.db", tmp_path / "a.db", tmp_path / "b.db", validation_split=0.5)

    def in_order(source, **options):
        labels = joined(tp.dataset(source, seed=0, **options))[1].tolist()
        return labels == sorted(labels)

    assert in_order(root, split="test")
    assert all(map(in_order, [root / "test", tmp_path / "imported.db", tmp_path / "b.db"]))
    assert not any(map(in_order, [root / "train", tmp_path / "train.db", tmp_path / "a.db"]))


def test_each_iterator_over_an_endless_dataset_goes_on_to_new_batches_unless_it_has_a_seed(tmp_path):
    path = numbered(tmp_path / "a.db", 100)

    def two_starts(**options):
        dataset = tp.dataset(path, outputs="ids", repeat=True, **options)
        return first(dataset).tolist(), first(dataset).tolist()

    assert len(set(map(tuple, two_starts()))) == 2
    assert len(set(map(tuple, two_starts(seed=0)))) == 1


SPLITS = {
    "take and skip": lambda d: (d.take(2), d.skip(tf.constant(2, tf.int64))),
    "with a gap": lambda d: (d.skip(6), d.take(5)),
    "each after its own steps": lambda d: (d.map(lambda x: x + 1).take(4), d.cache().prefetch(1).skip(4)),
    "of what is left": lambda d: ((rest := d.skip(1).unbatch()).take(20), rest.skip(20)),
    "shards": lambda d: (d.shard(2, 0), d.shard(2, 1)),
}


@pytest.mark.parametrize("split", SPLITS.values(), ids=SPLITS)
def test_a_reshuffled_dataset_cannot_be_split_by_place(tmp_path, split):
    path = numbered(tmp_path / "a.db", 100)
    dataset = tp.dataset(path, outputs="ids", batch_size=10, shuffle=True)
    assert len(list(dataset.take(1))) == len(list(dataset.skip(9))) == 1
    with pytest.raises(ValueError, match="validation_split"):
        split(tp.dataset(path, outputs="ids", batch_size=10, shuffle=True))
    assert all(list(side) for side in split(tp.dataset(path, outputs="ids", batch_size=10, shuffle=False)))


@pytest.mark.parametrize("derive", [lambda d: d, lambda d: d.map(lambda x, y: (x, y)).shuffle(5, seed=1)])
def test_showing_a_dataset_changes_none_of_its_passes(tmp_path, derive):
    path = numbered(tmp_path / "a.db", list(range(20)))
    plain, shown = (derive(tp.dataset(path, T.RandomFlip(), batch_size=4, seed=0)) for _ in range(2))
    for _ in range(2):
        tp.show(shown)
        assert joined(shown)[1].tolist() == joined(plain)[1].tolist()


# Stand-ins


@pytest.fixture
def partly_bad(tmp_path):
    return folder(tmp_path / "set", ["cat/0.png", "cat/1.png", *(f"dog/bad{at}.png" for at in range(3)), "dog/x.png"])


@pytest.mark.parametrize("shuffle", [False, True])
def test_metrics_count_each_good_image_once(partly_bad, shuffle):
    head = keras.layers.Dense(2, "softmax", kernel_initializer="zeros", bias_initializer=lambda *_, **__: [9.0, 0.0])
    model = keras.Sequential([keras.Input((4, 4, 3)), keras.layers.Conv2D(1, 1), keras.layers.Flatten(), head])
    model.compile(loss="sparse_categorical_crossentropy", metrics=["accuracy"], jit_compile=False)
    dataset = tp.dataset(partly_bad, on_error="skip", batch_size=2, shuffle=shuffle, seed=0)
    assert len(dataset) == len(list(dataset)) == 2
    np.testing.assert_allclose(model.evaluate(dataset, verbose=0), [3, 2 / 3], atol=1e-3)


def test_file_names_line_up_with_images_where_bad_ones_are_left_out(partly_bad):
    images = tp.dataset(partly_bad, outputs="images", on_error="skip", batch_size=1)
    assert [number_of(image).item() for image in images] == [0, 1, 5]
    names = joined(tp.dataset(partly_bad, outputs="filenames", on_error="skip"))
    assert names.tolist() == [b"cat/0.png", b"cat/1.png", b"dog/x.png"]


def test_a_record_that_lacks_its_labels_is_left_out_too(tmp_path):
    path = written(tmp_path / "a.db", [things(0), things(0, 0), {}, things(0, 0, 0)])
    boxes = next(iter(tp.dataset(path, outputs="bounding_boxes", box_format="xyxy", ragged=True, on_error="skip")))
    assert boxes["boxes"].row_lengths().numpy().tolist() == [1, 2, 3]


@pytest.mark.parametrize("options", [{"repeat": True}, {"transforms": T.RandomFlip()}])
def test_no_dataset_that_is_in_order_has_stand_ins(partly_bad, options):
    dataset = tp.dataset(partly_bad, outputs="images", on_error="skip", shuffle=False, batch_size=3, **options)
    assert number_of(first(dataset)).tolist() == [0, 1, 5]


def test_batches_for_training_stay_full(partly_bad):
    dataset = tp.dataset(partly_bad, T.RandomFlip(), outputs=("images", "sample_weights"), on_error="skip")
    assert sorted(joined(dataset)[1]) == [0, 0, 0, 1, 1, 1]
