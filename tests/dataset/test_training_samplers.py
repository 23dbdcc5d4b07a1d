"""Weighted, ClassBatches, AspectBuckets and RepeatedAugmentation."""

import bisect
import itertools
import json

import numpy as np
import pytest
from batches import assert_same
from engine import encode, noise
from numbered import numbered

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._dataset.builder import describe
from tfpicpac.samplers import AspectBuckets, ClassBatches, RepeatedAugmentation, Weighted

LABELS = np.repeat(range(7), [1, 2, 5, 9, 12, 14, 18])
SIZE = len(LABELS)
WEIGHTS = np.random.default_rng(0).exponential(size=SIZE) * (np.arange(SIZE) % 10 > 0)
SHAPES = [(12, 4)] * 5 + [(9, 6)] * 17 + [(6, 6)] * 3 + [(6, 8)] * 25 + [(4, 12)] * 11
SHAPES = np.random.default_rng(0).permutation(SHAPES)
SAMPLERS = [Weighted("weight"), ClassBatches(2, 3), AspectBuckets(), RepeatedAugmentation()]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("samplers") / "a.db"
    with tp.Writer(path) as writer:
        for at, shape in enumerate(SHAPES):
            writer.append(noise(*shape, seed=at), int(LABELS[at]), id=at, weight=WEIGHTS[at], name=str(at))
    return path


def stream(source, sampler, steps, transforms=(), **options):
    options = {"outputs": "ids", "repeat": True, "seed": 0, "batch_size": 6} | options
    return list(itertools.islice(tp.batches(source, transforms, sampler=sampler, **options), steps))


def one_pass(source, sampler, **options):
    return stream(source, sampler, None, repeat=False, **options)


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_a_seed_names_one_stream_that_resumes_and_shards_in_both_front_ends(database, sampler):
    options = {"transforms": T.RandomResizedCrop(4), "outputs": ("images", "ids")}
    whole = stream(database, sampler, 30, num_parallel_calls=1, **options)
    assert_same(stream(database, sampler, 10, start_step=20, num_parallel_calls=3, **options), whole[20:])
    assert_same(stream(database, sampler, 6, start_step=12, shard=(1, 3), **options), whole[13::3])
    graph = tp.dataset(database, sampler=sampler, repeat=True, seed=0, batch_size=6, start_step=20, **options)
    assert_same(list(graph.take(10).as_numpy_iterator()), whole[20:])
    assert not np.array_equal(stream(database, sampler, 30, seed=1), [found for _, found in whole])


def test_the_streams_never_change(database):
    """A run that is resumed after an upgrade must go on with the same stream."""
    found = [stream(database, sampler, 1, start_step=1000)[0].tolist() for sampler in SAMPLERS]
    assert found == [[4, 19, 12, 12, 5, 58], [13, 16, 9, 20, 28, 17], [20, 21, 7, 11, 22, 27], [48, 48, 5, 5, 5, 40]]


@pytest.mark.parametrize("sampler", SAMPLERS, ids=repr)
def test_a_sampler_keeps_to_its_side_of_a_split(database, sampler):
    split = {"validation_split": 0.3, "subset": "training"}
    side = np.concatenate(one_pass(database, None, **split))
    assert set(np.concatenate(stream(database, sampler, 100, **split))) <= set(side)


@pytest.mark.parametrize("sampler", SAMPLERS[:3], ids=repr)
def test_unshuffled_passes_agree_and_their_shards_have_equally_many_steps(database, sampler):
    options = {"shuffle": False, "transforms": T.RandomFlip()}
    assert_same(one_pass(database, sampler, **options), one_pass(database, sampler, seed=1, **options))
    assert [len(one_pass(database, sampler, shard=(index, 4), **options)) for index in range(4)] == [3] * 4


def test_each_record_is_drawn_by_its_weight(database):
    epochs = stream(database, Weighted(WEIGHTS * 1e307), 400, batch_size=SIZE)
    counts = np.array([np.bincount(epoch, minlength=SIZE) for epoch in epochs])
    shares = WEIGHTS / WEIGHTS.sum() * SIZE
    assert np.abs(counts - shares).max() < 2
    assert not counts[:, WEIGHTS == 0].any()
    np.testing.assert_allclose(counts.mean(0), shares, atol=0.15)  # over 4 standard deviations
    assert abs(np.mean(epochs, 0) - np.average(range(SIZE), weights=WEIGHTS)).max() < 4  # no place has favourites
    assert_same(stream(database, Weighted("weight"), 9, batch_size=SIZE), epochs[:9])


def test_equal_weights_give_a_plain_shuffle(database):
    assert sorted(np.concatenate(one_pass(database, Weighted([0.1] * SIZE)))) == list(range(SIZE))


def test_partners_and_balanced_class_weights_follow_the_weights(database):
    sampler, shares = Weighted(LABELS % 3), np.bincount(LABELS, LABELS % 3) / np.sum(LABELS % 3)
    options = {"outputs": "labels", "label_mode": "categorical", "batch_size": SIZE}
    mixed = np.concatenate(stream(database, sampler, 40, [T.Resize((2, 2)), T.MixUp(50)], **options))
    np.testing.assert_allclose(mixed.mean(0), shares, atol=0.025)
    assert not mixed[:, shares == 0].any()
    ((labels, weights),) = stream(
        database, sampler, 1, outputs=("labels", "sample_weights"), class_weights="balanced", batch_size=SIZE
    )
    np.testing.assert_allclose(weights * shares[labels], 1 / 4, rtol=1e-6)


def test_a_tables_column_gives_weights(tmp_path):
    rows = [f"{at}.png,a,{at % 2}\n" for at in range(4)]
    (tmp_path / "a.csv").write_text("image,label,weight\n" + "".join(rows))
    for at in range(4):
        (tmp_path / f"{at}.png").write_bytes(encode(noise(2, 2, seed=at)))
    for source in (
        tmp_path / "a.csv",
        {"images": np.zeros((4, 2, 2, 3), np.uint8), "labels": [0] * 4, "weight": np.arange(4) % 2},
    ):
        assert sorted(*one_pass(source, Weighted("weight"))) == [1, 1, 3, 3]


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused_with_its_record_unless_that_is_left_out(tmp_path, weight):
    path = numbered(tmp_path / "a.db", 4, weight=[1.0, 1.0, float(weight), 1.0])
    for sampler in (Weighted("weight"), Weighted([1, 1, weight, 1])):
        with pytest.raises(ValueError, match=f"a.db record 2 has the weight {weight}"):
            tp.batches(path, sampler=sampler, records=[3, 2])
        assert sorted(*one_pass(path, sampler, records=[0, 3])) == [0, 3]


def test_no_spec_grows_with_the_records(database):
    for sampler in SAMPLERS:
        options = {"outputs": "ids", "sampler": sampler, "batch_size": 6, "records": np.arange(50_000) % SIZE}
        assert len(json.dumps(describe(database, **options).sampler)) < 300


def test_a_class_batch_has_so_many_classes_with_so_many_records(database):
    batches = np.reshape(stream(database, ClassBatches(3, 4), 700, batch_size=12), (700, 3, 4))
    classes = LABELS[batches]
    assert (classes == classes[..., :1]).all()
    assert all(len(set(batch[:, 0])) == 3 for batch in classes)
    sizes = np.bincount(LABELS)
    assert all(len(set(hand)) == min(sizes[LABELS[hand[0]]], 4) for hand in batches.reshape(-1, 4))
    np.testing.assert_allclose(np.bincount(batches.ravel()), batches.size / 7 / sizes[LABELS], rtol=0.3)
    np.testing.assert_allclose(np.bincount(classes.ravel()), batches.size / 7, rtol=0.09)
    assert len({frozenset(batch[:, 0]) for batch in classes}) == 35  # every choice of 3 from 7


def test_a_pass_of_class_batches_has_only_full_ones(database):
    assert np.shape(one_pass(database, ClassBatches(2, 3))) == (11, 6)
    assert np.shape(one_pass(database, ClassBatches(2, 3), records=[0, 1])) == (1, 6)
    assert np.shape(one_pass(database, ClassBatches(2, 3), records=[0, 1], shuffle=False, shard=(2, 3))) == (1, 6)


def buckets_of(shapes):
    """As torchvision's detection recipes find them, with bounds that reach further out."""
    bounds = (2 ** np.linspace(-3, 3, 19)).tolist()
    return np.array([bisect.bisect_right(bounds, width / height) for height, width in shapes])


@pytest.mark.parametrize("batch_size", [2, 6, SIZE, 100])
@pytest.mark.parametrize("shuffle", [True, False])
def test_an_epoch_has_each_record_once_and_one_batch_at_most_spans_each_border(database, batch_size, shuffle):
    ranks = np.unique(buckets_of(SHAPES), return_inverse=True)[1]
    for seed in range(5):
        batches = one_pass(database, AspectBuckets(), batch_size=batch_size, shuffle=shuffle, seed=seed)
        assert sorted(np.concatenate(batches)) == list(range(SIZE))
        assert sum(np.ptp(ranks[batch]) for batch in batches) <= ranks.max()


def test_an_endless_stream_fills_each_epochs_last_batch_and_mixes_the_buckets(database):
    epochs = np.reshape(stream(database, AspectBuckets(), 11 * 200), (200, 11, 6))
    assert all(len(set(epoch.ravel())) == SIZE for epoch in epochs)
    buckets = buckets_of(SHAPES)[epochs]
    assert np.mean(np.ptp(buckets, axis=2) == 0) > 0.6
    assert np.ptp(buckets[:, :-1].mean((0, 2))) < 1.2  # no place in an epoch favours a shape
    assert len(set(epochs[:, -1, 0])) > SIZE * 0.8  # nor does the short batch
    assert len({frozenset(batch) for batch in epochs.reshape(-1, 6).tolist()}) > 1500


@pytest.mark.parametrize("kind", ["files", "database", "linked", "bytes"])
def test_a_shape_is_that_of_the_upright_image(tmp_path, kind):
    wide, profile = noise(60, 90), bytes(20_000)  # a header that is longer than the first read
    images = [
        encode(wide, "JPEG", quality=100),
        encode(wide, "JPEG", orientation=6, icc_profile=profile),
        encode(wide, "PNG"),
        encode(wide, "WEBP", orientation=8),
    ]
    (tmp_path / "photos").mkdir()
    for at, (image, suffix) in enumerate(zip(images, ["jpg", "jpg", "png", "webp"], strict=True)):
        (tmp_path / "photos" / f"{at}.{suffix}").write_bytes(image)
    source = {"images": images} if kind == "bytes" else tmp_path / "photos"
    if kind in ("database", "linked"):
        tp.import_data(source, source := tmp_path / "a.db", copy=kind == "database", progress=False)
    options = {"batch_size": 2, "shuffle": False}
    assert np.ravel(one_pass(source, AspectBuckets(), **options)).tolist() == [1, 3, 0, 2]
    stored = one_pass(source, AspectBuckets(), orientation="stored", records=[0, 1, 2], **options)
    assert np.concatenate(stored).tolist() == [0, 1, 2]


def test_buckets_leave_a_bad_image_to_on_error(tmp_path):
    for at, image in enumerate([encode(noise(4, 8)), b"junk", encode(noise(8, 4))]):
        (tmp_path / f"{at}.png").write_bytes(image)
    options = {"transforms": T.Resize((2, 2)), "outputs": ("images", "ids")}
    with pytest.raises(tp.DataError, match=r"1\.png"):
        stream(tmp_path, AspectBuckets(), 1, **options)
    assert set(stream(tmp_path, AspectBuckets(), 1, on_error="skip", **options)[0][1]) == {0, 2}


@pytest.mark.parametrize("repeats", [1, 3, 4])
def test_an_epoch_is_a_shuffle_with_each_record_repeated_and_then_cut_to_length(database, repeats):
    shuffles = stream(database, None, 3, batch_size=SIZE)
    found = stream(database, RepeatedAugmentation(repeats), 3, batch_size=SIZE)
    np.testing.assert_array_equal(found, np.repeat(shuffles, repeats, axis=1)[:, :SIZE])


def test_each_repeat_has_its_own_draws(database):
    ((seeds, found),) = stream(database, RepeatedAugmentation(), 1, outputs=("seeds", "ids"))
    assert len(set(found)) == 2
    assert len(set(seeds[:, 0])) == 6


@pytest.mark.parametrize(
    ("sampler", "options", "message"),
    [
        (Weighted([1, 2]), {"records": [0, 1]}, "2 weights, but the source has 61"),
        (Weighted("weight"), {"records": [10, 20]}, "all 2 records, from .*record 10 on, have the weight 0"),
        (Weighted("name"), {}, "which 'name' is not; the source has 'weight'"),
        (Weighted("weight"), {"balance": True}, "cannot go with balance"),
        (ClassBatches(2, 4), {}, "pass batch_size=8"),
        (ClassBatches(3, 2), {"records": [0, 1, 2]}, "needs 3 classes, but the records have 2"),
        (ClassBatches(3, 2), {"transforms": T.MixUp()}, "no one class"),
        (AspectBuckets(), {"batch_size": None}, "batch_size above 1"),
        (RepeatedAugmentation(), {"shuffle": False}, "only ever give the first records"),
        (RepeatedAugmentation(), {"validation_split": 0.3, "subset": "validation"}, "leave it out of validation"),
    ],
)
def test_what_a_sampler_cannot_serve_is_refused(database, sampler, options, message):
    with pytest.raises(ValueError, match=message):
        stream(database, sampler, 0, **options)


@pytest.mark.parametrize(
    ("make", "arguments", "name"),
    [
        (Weighted, [{"cat": 2}], "weights"),
        (Weighted, [[[1, 2]]], "weights"),
        (Weighted, [["1"]], "weights"),
        (ClassBatches, [0, 2], "classes"),
        (ClassBatches, [2, 1.5], "per_class"),
        (RepeatedAugmentation, [0], "repeats"),
    ],
)
def test_a_wrong_argument_is_refused(make, arguments, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        make(*arguments)


def test_class_batches_need_labels():
    with pytest.raises(ValueError, match="ClassBatches needs a label"):
        stream({"images": np.zeros((4, 2, 2, 3), np.uint8)}, ClassBatches(2, 3), 0)
