"""Arrays as a source, against a database that `tp.Writer` made of them."""

import gc
import itertools
import weakref

import numpy as np
import pytest
import tensorflow as tf
from batches import assert_same
from engine import noise

import tfpicpac as tp
from tfpicpac import transforms as T

AUGMENT = [T.Pad(2), T.RandomCrop(8), T.RandomFlip(), T.RandomAffine(rotation=20), T.ColorJitter(0.2)]
IMAGES = np.stack([noise(9, 11, seed=seed) for seed in range(24)])
LABELS = np.arange(24) % 5 // 2


def written(path, images, labels=LABELS, **columns):
    with tp.Writer(path) as writer:
        for at, (image, label) in enumerate(zip(images, labels, strict=True)):
            writer.append(image, label, **{name: values[at] for name, values in columns.items()})
    return path


def take(source, steps=AUGMENT, **options):
    options = {"batch_size": 5, "seed": 3, "num_parallel_calls": 1} | options
    return list(itertools.islice(tp.batches(source, steps, **options), 6))


@pytest.mark.parametrize(
    "images",
    [
        pytest.param(IMAGES[..., 0], id="grey as MNIST is"),
        pytest.param(IMAGES.transpose(0, 3, 1, 2).copy().transpose(0, 2, 3, 1), id="planes as CIFAR is"),
        pytest.param(IMAGES[::-1, ::-1, ::2, ::-1], id="negative strides"),
        pytest.param(np.asfortranarray(IMAGES), id="Fortran order"),
        pytest.param(np.broadcast_to(IMAGES[:, :1], IMAGES.shape), id="broadcast"),
        pytest.param((IMAGES[..., 0] * np.uint16(257)).astype(">u2"), id="big-endian"),
        pytest.param(IMAGES / 255, id="float64"),
        pytest.param((IMAGES / 255).astype(np.float16), id="float16"),
        pytest.param(IMAGES.astype(np.int64), id="int64"),
        pytest.param(IMAGES > 99, id="bool"),
        pytest.param(np.concatenate([IMAGES, IMAGES], -1), id="six bands"),
        pytest.param([image[at % 3 :] for at, image in enumerate(IMAGES)], id="a list of mixed sizes"),
    ],
)
def test_any_layout_and_type_gives_the_batches_of_its_copy(images, tmp_path):
    expected = take(written(tmp_path / "a.db", images), AUGMENT[:-1])
    assert_same(take((images, LABELS[:, None].astype(np.uint8)), AUGMENT[:-1]), expected)
    tp.import_data((images, LABELS), tmp_path / "imported.db")
    assert_same(take(tmp_path / "imported.db", AUGMENT[:-1]), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"validation_split": 0.3, "subset": "validation"},
        {"fold": (1, 3), "subset": "training", "stratify": True},
        {"validation_split": 0.4, "subset": "training", "group_by": "farm"},
        {"balance": True, "repeat": True},
        {"class_weights": "balanced"},
        {"repeat": True, "shard": (1, 3), "start_step": 4},
        {"steps": [*AUGMENT, T.MixUp(8), T.CutMix()], "label_mode": "categorical"},
        {"outputs": ("ids", "farm", "place", "matrices", "original_sizes", "seeds"), "batch_size": None},
        {"on_error": "skip", "shuffle": False, "cache": True},
    ],
    ids=lambda options: " ".join(options),
)
def test_every_option_acts_as_on_the_copy(options, tmp_path):
    columns = {"farm": [f"farm {at // 3}" for at in range(24)], "place": np.arange(48.0).reshape(24, 2)}
    expected = take(written(tmp_path / "a.db", IMAGES, **columns), **options)
    assert_same(take({"images": IMAGES, "labels": LABELS, **columns}, **options), expected)


def test_tables_and_databases_are_drawn_from_together(tmp_path):
    first, second = written(tmp_path / "a.db", IMAGES[:9], LABELS[:9]), written(tmp_path / "b.db", IMAGES, LABELS)
    found = take([tp.Table((IMAGES[:9], LABELS[:9])), second], source_weights=[3, 1])
    assert_same(found, take([first, second], source_weights=[3, 1]))


def test_a_tuple_may_have_weights_one_hot_labels_or_names():
    weights, one_hot = np.linspace(0, 1, 24, dtype=np.float32), np.eye(3, dtype=np.float32)[LABELS]
    whole = {"batch_size": 24, "shuffle": False}
    assert_same(next(iter(tp.batches((IMAGES, one_hot, weights), **whole)))[1:], (one_hot, weights))
    named = tp.batches((IMAGES, tf.gather(["emu", "cat", "dog"], LABELS)), **whole)
    assert named.class_names == ["cat", "dog", "emu"]
    assert next(iter(named))[1].tolist() == ((LABELS + 2) % 3).tolist()
    chosen = tp.batches({"x": IMAGES, "y": LABELS[:, None]}, label_column="y", **whole)
    assert next(iter(chosen))[1].tolist() == LABELS.tolist()
    assert_same(next(iter(tp.batches(IMAGES, dtype="uint8", **whole))), IMAGES)


def test_a_mapped_file_past_4_gb_is_read_in_place_and_stays_out_of_the_graph(tmp_path):
    images = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.uint8, (1500, 1000, 1000, 3))  # a sparse file
    images[-1, 496:504, 496:504] = IMAGES[0, :8, :8]
    options = {"batch_size": 1, "repeat": True, "shuffle": False, "seed": 0, "start_step": 1499, "dtype": "uint8"}
    dataset = tp.dataset(np.load(tmp_path / "x.npy", mmap_mode="r"), T.CenterCrop(8), **options)
    assert_same(next(iter(dataset))[0], IMAGES[0, :8, :8])
    assert len(dataset._as_serialized_graph().numpy()) < 30_000


def test_a_dataset_keeps_its_arrays_alive_and_no_longer(tmp_path):
    images = IMAGES.copy()
    alive = weakref.ref(images)
    dataset = tp.dataset((images, LABELS), AUGMENT, batch_size=5, seed=3, repeat=True).take(6)
    graph, spec = dataset._as_serialized_graph(), dataset.element_spec
    del images
    gc.collect()
    assert_same(list(dataset), take((IMAGES, LABELS), repeat=True))
    del dataset
    gc.collect()
    assert alive() is None
    with pytest.raises(tf.errors.OpError, match=r"not in this process's memory.*tp\.import_data"):
        next(iter(tf.data.experimental.from_variant(tf.raw_ops.DatasetFromGraph(graph_def=graph), spec)))


def test_a_checkpoint_restores_into_a_dataset_of_equal_arrays(tmp_path):
    def iterator():
        return iter(tp.dataset((IMAGES.copy(), LABELS), AUGMENT, batch_size=5, seed=3, repeat=True).take(6))

    first, second = iterator(), iterator()
    next(first)
    tf.train.Checkpoint(data=second).read(tf.train.Checkpoint(data=first).write(tmp_path / "state"))
    assert_same(list(second), take((IMAGES, LABELS), repeat=True)[1:])


def test_show_draws_arrays_as_it_draws_their_copy(tmp_path):
    options = {"classes": ["cat", "dog", "emu"], "seed": 0}
    pictures = [
        tp.show(tp.batches(source, **options)) for source in ((IMAGES, LABELS), written(tmp_path / "a", IMAGES))
    ]
    assert_same(*map(np.asarray, pictures))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((IMAGES, LABELS[1:]), "equally long.*'images': 24, 'labels': 23"),
        ((IMAGES.reshape(24, -1), LABELS), r"uint8 \[24, 297\].*reshape"),
        (IMAGES[0], r"\[9, 11, 3\]; if it is one image"),
        (IMAGES.transpose(0, 3, 1, 2), r"\[24, 3, 9, 11\]; put the channels last"),
        (IMAGES[None], r"\[1, 24, 9, 11, 3\]"),
        (tf.data.Dataset.range(1), "tp.augment"),
        (IMAGES[:0], "lists no images"),
        (IMAGES[:, :0], r"\[24, 0, 11, 3\]"),
        (IMAGES.astype(complex), "complex128"),
        ((IMAGES, IMAGES[..., 0]), "could be masks or targets"),
        ((IMAGES, LABELS, LABELS, LABELS), "this has 4"),
        (((IMAGES, LABELS), (IMAGES, LABELS)), "pairs of arrays"),
        ({"images": IMAGES, "heat": IMAGES[..., 0]}, "'heat' holds images, which would not move"),
        ({"left": IMAGES, "right": IMAGES}, "'left', 'right' could each be the images"),
        ({"images": [IMAGES[0], 0.5]}, "row 1: column 'images'.*0.5"),
        ((IMAGES, np.where(LABELS == 2, np.nan, LABELS)), "row 4: no label"),
    ],
)
def test_what_is_no_set_of_images_is_refused_with_what_was_found(source, message):
    with pytest.raises(ValueError, match=message):
        tp.batches(source)


def test_a_bad_image_is_named_by_its_row():
    images = IMAGES.astype(np.int64)
    images[5, 0, 0] = 2**40
    with pytest.raises(tp.DataError, match="row 5: the image holds the integer 1099511627776"):
        list(tp.batches(images))


def test_arrays_cannot_be_linked(tmp_path):
    with pytest.raises(ValueError, match="row 0 has an image in memory"):
        tp.import_data(IMAGES, tmp_path / "a.db", copy=False)


@pytest.mark.parametrize("white", [1, 255])
def test_colour_steps_clip_float_arrays_as_they_clip_bytes(white):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), np.uint8)
    floats, wanted = (
        next(iter(tp.batches({"images": images}, T.ColorJitter((1.5, 1.5)), seed=0)))
        for images in (pixels / np.float32(255 / white), pixels)
    )
    np.testing.assert_allclose(floats * (255 / white), wanted, atol=1e-3)
