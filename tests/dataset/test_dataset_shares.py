"""How often classes and databases are drawn, and how much each sample counts in the loss."""

import tracemalloc
from collections import Counter

import keras
import numpy as np
import pytest
from numbered import ids, joined, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T


def epochs(source, size, count, **options):
    """Returns the first epochs of an endless stream, with a row for each."""
    stream = tp.batches(source, repeat=True, seed=0, batch_size=size * count, num_parallel_calls=1, **options)
    return next(iter(stream)).reshape(count, size)


def test_balance_meets_ratios_and_uses_every_record_in_turn(tmp_path):
    path = numbered(tmp_path / "a.db", ["common"] * 990 + ["rare"] * 10)
    for balance, rare in [(True, 500), ({"rare": 3}, 750), ([9, 1], 100), ({0: 0}, 1000)]:
        counts = Counter(ids(path, balance=balance, batch_size=500, seed=0))
        assert sum(counts.values()) == 1000 and {counts[at] for at in range(990, 1000)} == {rare // 10}
    two_epochs = ids(path, 2, balance=True, batch_size=1000, seed=0, repeat=True)
    assert set(two_epochs) == set(range(1000))
    assert 20 < sum(at >= 990 for at in two_epochs[:100]) < 80


def test_balance_of_a_thousand_classes(tmp_path):
    path = numbered(tmp_path / "a.db", [*range(1000), *[0] * 1000])
    labels = joined(tp.dataset(path, outputs="labels", balance=True, batch_size=500))
    assert np.bincount(labels).tolist() == [2] * 1000


def test_databases_mix_by_weight_and_agree_on_class_names(tmp_path):
    large = numbered(tmp_path / "a.db", ["cat", "dog"] * 45)
    small = numbered(tmp_path / "b.db", ["eel", "cat"] * 5, first=90)
    dataset = tp.dataset([large, small], outputs=("ids", "labels"), source_weights=[1, 3], seed=0)
    found, labels = joined(dataset)
    assert (len(found), (found >= 90).sum()) == (100, 75)
    names = ["cat", "dog"] * 45 + ["eel", "cat"] * 5
    assert [dataset.class_names[label] for label in labels] == [names[at] for at in found]
    assert ids(str(tmp_path / "*.db"), shuffle=False) == list(range(100))


def test_shards_with_the_same_classes_hold_them_once(tmp_path):
    names = [f"n{number:08}" for number in range(2000)]
    paths = [numbered(tmp_path / f"{at}.db", [at], classes=names) for at in range(20)]

    def peak_bytes(source):
        tracemalloc.start()
        try:
            tp.batches(source)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert np.concatenate(list(tp.batches(paths, outputs="labels"))).tolist() == list(range(20))
    assert peak_bytes(paths) < 1.5 * peak_bytes(paths[:2])


def test_a_databases_weight_is_divided_among_the_classes_that_it_has(tmp_path):
    source = [numbered(tmp_path / "a.db", ["cat"] * 15 + ["dog"] * 3), numbered(tmp_path / "b.db", ["eel"] * 2)]
    labels = joined(tp.dataset(source, outputs="labels", balance=True, source_weights=[1, 1]))
    assert np.bincount(labels).tolist() == [5, 5, 10]
    assert np.bincount(joined(tp.dataset(source, outputs="labels", balance=[19, 1, 0]))).tolist() == [19, 1]


def test_each_epoch_rounds_the_shares_anew_and_they_add_up_exactly(tmp_path):
    ratios = np.random.default_rng(0).uniform(0.01, 1, 23)
    path = numbered(tmp_path / "a.db", [at % 23 for at in range(37)])
    exact = 37 * ratios / ratios.sum()
    drawn = epochs(path, 37, 256, outputs="labels", balance=ratios.tolist())
    counts = np.array([np.bincount(epoch, minlength=23) for epoch in drawn])
    assert np.abs(counts - exact).max() < 1
    assert np.abs(counts.sum(0) - 256 * exact).max() < 1


def test_single_passes_have_the_shares_on_average(tmp_path):
    source = [numbered(tmp_path / "a.db", list(range(1, 11))), numbered(tmp_path / "b.db", 20)]
    batches = tp.batches(source, outputs="labels", balance=True, source_weights=[1, 19], seed=0, num_parallel_calls=1)
    counts = np.bincount(np.concatenate([labels for _ in range(400) for labels in batches]))
    assert counts[0] / counts.sum() == pytest.approx(0.95, abs=0.005)
    assert np.abs(counts[1:] - 60).max() < 30  # 4 standard deviations


@pytest.mark.parametrize("shuffle", [True, False])
def test_no_record_of_a_class_comes_again_until_all_have_come(tmp_path, shuffle):
    labels = np.repeat([0, 1, 2], [90, 7, 4])
    path = numbered(tmp_path / "a.db", labels.tolist())
    stream = epochs(path, 101, 21, outputs="ids", balance=True, shuffle=shuffle).ravel()
    for label in range(3):
        members, drawn = np.flatnonzero(labels == label), stream[labels[stream] == label]
        decks = drawn[: len(drawn) // len(members) * len(members)].reshape(-1, len(members))
        assert len(decks) >= 7
        assert (np.sort(decks) == members).all()


def test_a_class_is_equally_likely_at_every_place_and_after_any_other(tmp_path):
    drawn = epochs(numbered(tmp_path / "a.db", [0] * 47 + [1, 2, 3]), 50, 800, outputs="labels", balance=True)
    assert np.abs(np.array([np.bincount(place) for place in drawn.T]) - 200).max() < 55  # 4.5 standard deviations
    pairs = np.bincount((4 * drawn[:, :-1] + drawn[:, 1:]).ravel())
    assert pairs.max() < 1.25 * pairs.min()


def test_partners_in_a_mix_have_the_shares_too(tmp_path):
    path = numbered(tmp_path / "a.db", [0] * 190 + [1] * 10 + [2] * 50)
    options = {"outputs": "labels", "label_mode": "categorical", "balance": [1, 1, 0], "batch_size": 250, "seed": 0}
    shares = joined(tp.dataset(path, T.MixUp(alpha=50), **options)).mean(0)
    np.testing.assert_allclose(shares[:2], 0.5, atol=0.05)
    assert shares[2] == 0


def test_an_images_weight_applies_to_each_of_its_pixels_in_keras(tmp_path):
    """The batch is as long as the images are wide, so a weight for each image would pass for one for each column."""
    with tp.Writer(tmp_path / "a.db") as writer:
        for value, weight in [(0, 1.0), (0, 1.0), (0, 1.0), (1, 0.0)]:
            writer.append(tile(0), mask=np.full((4, 4), value, np.uint8), sample_weights=weight)
    dataset = tp.dataset(tmp_path / "a.db", outputs=("images", "segmentation_masks", "sample_weights"), batch_size=4)
    model = keras.Sequential([keras.layers.Conv2D(2, 1, bias_initializer=keras.initializers.Constant([20, 0]))])
    overlap = keras.metrics.IoU(2, [0], sparse_y_pred=False, dtype="float32")
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(loss=loss, weighted_metrics=[overlap], run_eagerly=True)
    assert model.evaluate(dataset, verbose=0) == pytest.approx([0, 1], abs=1e-3)


def test_weights_take_the_layout_of_what_is_learned(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(tile(0)[:3], 1, target=tile(0, size=8)[:6], sample_weights=2.5)
    learned = {"class": "labels", "large": "targets", "same": "images"}
    options = {"outputs": ("images", learned, "sample_weights"), "data_format": "channels_first"}
    _, _, weights = joined(tp.dataset(tmp_path / "a.db", **options))
    np.testing.assert_equal(
        weights, {"class": [2.5], "large": np.full((1, 6, 8), 2.5), "same": np.full((1, 3, 4), 2.5)}
    )
    assert weights["large"].shape == (1, 6, 8)
