"""Which records a dataset delivers, and when."""

from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import encode, smooth
from numbered import ids, joined, number_of, numbered

import tfpicpac as tp
from tfpicpac import transforms as T


@pytest.fixture(scope="module")
def hundred_and_one(tmp_path_factory):
    return numbered(tmp_path_factory.mktemp("order") / "a.db", [at % 3 for at in range(101)])


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    path = tmp_path_factory.mktemp("order") / "photos.db"
    with tp.Writer(path) as writer:
        for at in range(12):
            writer.append(encode(smooth(60 + at, 80, seed=at), "JPEG"), at % 2)
    return path


AUGMENT = (T.RandomResizedCrop(16), T.RandomFlip(), T.RandAugment(), T.GaussianNoise(3))


def test_each_pass_has_every_record_once_in_a_new_order(hundred_and_one):
    dataset = tp.dataset(hundred_and_one, outputs=("images", "labels", "ids"), seed=0)
    orders = set()
    for _ in range(3):
        images, labels, order = joined(dataset)
        assert sorted(order) == list(range(101))
        assert number_of(images).tolist() == order.tolist() and labels.tolist() == (order % 3).tolist()
        orders.add(tuple(order))
    assert len(orders) == 3
    assert ids(hundred_and_one, shuffle=False) == list(range(101))


def test_the_order_of_a_seed_never_changes(hundred_and_one):
    """A run that is resumed after an upgrade must go on with the same stream."""
    assert ids(hundred_and_one, 1, seed=7, repeat=True, batch_size=8) == [97, 85, 98, 47, 26, 57, 42, 46]
    assert ids(hundred_and_one, 1, seed=7, batch_size=8) == [69, 24, 99, 68, 63, 41, 42, 88]


def test_neighbouring_seeds_share_no_epochs(hundred_and_one):
    streams = [ids(hundred_and_one, 3, seed=seed, repeat=True, batch_size=101) for seed in range(3)]
    assert len({tuple(stream[at : at + 101]) for stream in streams for at in (0, 101, 202)}) == 9


def test_the_shuffle_puts_each_record_anywhere_equally_often(tmp_path):
    epochs = np.reshape(ids(numbered(tmp_path / "a.db", 7), 1, seed=0, repeat=True, batch_size=7 * 7000), (-1, 7))
    counts = np.array([np.bincount(place, minlength=7) for place in epochs.T])
    assert np.abs(counts - 1000).max() < 130  # 4.4 standard deviations
    assert len(np.unique(epochs, axis=0)) > 3600  # 3783 of the 5040 orders are expected


def test_the_first_batch_of_a_large_sorted_database_is_mixed(tmp_path):
    path, image = tmp_path / "sorted.db", encode(np.zeros((1, 1), np.uint8))
    with tp.Writer(path) as writer:
        for at in range(100_000):
            writer.append(image, at // 10_000)
    dataset = tp.dataset(path, outputs=("labels", "ids"), batch_size=256, seed=0)
    labels, first = next(dataset.as_numpy_iterator())
    assert set(labels) == set(range(10)) and first.min() < 3000 and first.max() > 97_000
    # There is no shuffle buffer, and no list of positions either.
    assert len(dataset._as_serialized_graph().numpy()) < 50_000


@pytest.mark.parametrize(
    ("options", "sizes", "static"),
    [
        ({"batch_size": 50}, [50, 50, 1], None),
        ({"batch_size": 50, "drop_remainder": True}, [50, 50], 50),
        ({"batch_size": 101}, [101], 101),
        ({"batch_size": 500}, [101], None),
    ],
)
def test_length_and_shapes_are_known_ahead(hundred_and_one, options, sizes, static):
    dataset = tp.dataset(hundred_and_one, **options)
    assert [len(labels) for _, labels in dataset] == sizes and len(dataset) == len(sizes)
    assert dataset.element_spec == (tf.TensorSpec([static, 4, 4, 3]), tf.TensorSpec([static], tf.int32))


def test_without_a_batch_size_samples_come_singly(hundred_and_one):
    dataset = tp.dataset(hundred_and_one, batch_size=None, shuffle=False)
    assert dataset.element_spec == (tf.TensorSpec([None, None, 3]), tf.TensorSpec([], tf.int32))
    assert number_of(joined(dataset.batch(200))[0]).tolist() == list(range(101))


def test_an_endless_stream_has_full_batches_and_whole_epochs(hundred_and_one):
    assert tp.dataset(hundred_and_one, repeat=True).cardinality() == tf.data.INFINITE_CARDINALITY
    stream = ids(hundred_and_one, 7, repeat=True, seed=1)
    assert len(stream) == 7 * 32
    assert sorted(stream[:101]) == sorted(stream[101:202]) == list(range(101)) and stream[:101] != stream[101:202]


def test_start_step_and_shards_are_slices_of_one_stream(photos):
    def batches(count, **options):
        dataset = tp.dataset(photos, AUGMENT, outputs="images", batch_size=5, seed=3, repeat=True, **options)
        return np.stack(list(dataset.take(count).as_numpy_iterator()))

    whole = batches(12)
    np.testing.assert_array_equal(batches(5, start_step=7), whole[7:])
    np.testing.assert_array_equal(batches(4, shard=(1, 3)), whole[1::3])
    np.testing.assert_array_equal(batches(3, shard=(1, 2), start_step=6), whole[7::2])


@pytest.mark.parametrize("sampler", [None, tp.samplers.Blocks(window=2, block_size=3)])
@pytest.mark.parametrize(("count", "batch_size"), [(2, 8), (3, 50), (4, 25), (7, 2), (2, 50), (3, 1), (103, 4)])
def test_shards_of_a_pass_have_each_record_once(hundred_and_one, count, batch_size, sampler):
    options = {"outputs": "ids", "batch_size": batch_size, "shuffle": False, "sampler": sampler}
    shards = [tp.batches(hundred_and_one, shard=(index, count), **options) for index in range(count)]
    batches = [batch for shard in shards for batch in shard]
    assert sorted(np.concatenate(batches)) == list(range(101))
    assert all(1 <= len(batch) <= batch_size for batch in batches)
    assert sum(map(len, shards)) == len(batches)
    if batch_size > 1 and count <= 101:  # otherwise there are too few records for equally many batches
        assert len(set(map(len, shards))) == 1


def test_shards_that_drop_the_remainder_have_only_full_batches(hundred_and_one):
    options = {"batch_size": 25, "shuffle": False, "drop_remainder": True}
    shards = [ids(hundred_and_one, shard=(index, 4), **options) for index in range(4)]
    assert shards == np.arange(100).reshape(4, 25).tolist()


def test_a_seed_gives_the_same_pixels_at_any_thread_count(photos):
    def two_passes(seed, threads):
        dataset = tp.dataset(photos, AUGMENT, outputs="images", batch_size=2, seed=seed, num_parallel_calls=threads)
        return joined(dataset.repeat(2))

    expected = two_passes(5, 1)
    for threads in (2, 7, tf.data.AUTOTUNE):
        np.testing.assert_array_equal(two_passes(5, threads), expected)
    assert not np.array_equal(two_passes(6, 1), expected)


def test_without_a_seed_the_global_one_decides(hundred_and_one):
    def two_datasets(global_seed):
        tf.random.set_seed(global_seed)
        return ids(hundred_and_one, shuffle=True), ids(hundred_and_one, shuffle=True)

    first, second = two_datasets(4)
    assert first != second and two_datasets(4) == (first, second) != two_datasets(5)
    assert two_datasets(None) != two_datasets(None)


def test_a_given_seed_ignores_the_global_one(hundred_and_one):
    expected = ids(hundred_and_one, seed=1)
    tf.random.set_seed(9)
    assert ids(hundred_and_one, seed=1) == expected
    tf.random.set_seed(None)


def test_an_iterator_checkpoint_is_small_and_resumes_exactly(photos, tmp_path):
    def iterator():
        return iter(tp.dataset(photos, AUGMENT, outputs="images", batch_size=5, seed=3).repeat(3))

    running = iterator()
    for _ in range(4):
        next(running)
    saved = tf.train.Checkpoint(data=running).write(str(tmp_path / "state"))
    tf.train.Checkpoint(data=(resumed := iterator())).read(saved)
    np.testing.assert_array_equal(np.concatenate(list(resumed)), np.concatenate(list(running)))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 8000


def test_shards_are_not_sharded_again_and_their_last_batch_may_be_short(tmp_path):
    dataset = tp.dataset(numbered(tmp_path / "a.db", 12), outputs="ids", batch_size=4, shuffle=False, shard=(0, 2))
    assert dataset.options().experimental_distribute.auto_shard_policy == tf.data.experimental.AutoShardPolicy.OFF
    assert [len(batch) for batch in dataset] == [4, 2]


def test_a_shard_that_keras_would_shard_again_is_refused(hundred_and_one, monkeypatch):
    hosts = SimpleNamespace(auto_shard_dataset=True, num_processes=2)
    monkeypatch.setattr(keras.distribution, "distribution", lambda: hosts)
    with pytest.raises(ValueError, match="auto_shard_dataset=False"):
        ids(hundred_and_one, shuffle=False, shard=(0, 2))
    hosts.auto_shard_dataset = False
    assert len(ids(hundred_and_one, shuffle=False, shard=(0, 2))) == 51


def test_a_validation_subset_is_shuffled_if_asked(hundred_and_one):
    held = ids(hundred_and_one, validation_split=0.5, subset="validation", shuffle=True, seed=0)
    assert held != sorted(held)


def test_unshuffled_passes_still_have_new_draws(photos):
    dataset = tp.dataset(photos, T.RandomCrop(8), outputs="images", shuffle=False, seed=0)
    assert not np.array_equal(joined(dataset), joined(dataset))
