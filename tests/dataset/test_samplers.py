"""The orders in tp.samplers."""

import itertools

import numpy as np
import pytest
from engine import encode
from numbered import ids, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac.samplers import Blocks

SIZE, BLOCK, WINDOW = 1003, 10, 4
BLOCKS = Blocks(window=WINDOW, block_size=BLOCK)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """A record's label is the number of its block."""
    return numbered(tmp_path_factory.mktemp("blocks") / "a.db", [at // BLOCK for at in range(SIZE)])


def stream(source, steps, transforms=(), **options):
    options = {"outputs": "ids", "sampler": BLOCKS, "repeat": True, "seed": 0} | options
    return list(itertools.islice(tp.batches(source, transforms, **options), steps))


def most_blocks(positions, length):
    """Returns the most blocks that any stretch of this many records touches."""
    stretches = np.lib.stride_tricks.sliding_window_view(np.asarray(positions) // BLOCK, length)
    return max(len(set(stretch)) for stretch in stretches.tolist())


@pytest.mark.parametrize("sampler", [BLOCKS, Blocks(), Blocks(1, 1), Blocks(3, 17), Blocks(1, SIZE), Blocks(500, 7)])
def test_each_epoch_has_every_record_once_in_a_new_order(database, sampler):
    first, second = stream(database, 2, sampler=sampler, batch_size=SIZE)
    assert sorted(first) == sorted(second) == list(range(SIZE))
    assert np.mean(first == second) < 0.05


def test_any_stretch_touches_only_the_windows_that_it_overlaps(database):
    positions = np.concatenate(stream(database, 3, batch_size=SIZE))
    smallest_window = (WINDOW - 2) * BLOCK + SIZE % BLOCK
    for windows in (1, 2, 5):
        assert most_blocks(positions, windows * smallest_window) <= (windows + 1) * WINDOW
    assert most_blocks(stream(database, 1, batch_size=SIZE, sampler=None)[0], smallest_window) > 2 * WINDOW


def test_blocks_come_anywhere_and_a_windows_records_are_mixed(database):
    epochs = np.array(stream(database, 60, batch_size=SIZE))
    places = np.argsort(epochs)
    assert np.abs(places.mean(0) - SIZE / 2).max() < 170  # 4.5 standard deviations
    assert np.mean(np.diff(epochs // BLOCK) != 0) > 0.7  # about 3 neighbours in 4 are from different blocks


def test_a_seed_names_one_stream_that_resumes_in_both_front_ends(database):
    whole = np.concatenate(stream(database, 150, batch_size=8)).tolist()
    # A run that is resumed after an upgrade must go on with the same stream.
    assert whole[:8] == [468, 469, 12, 463, 16, 13, 696, 464]
    assert ids(database, 30, sampler=BLOCKS, repeat=True, seed=0, batch_size=8, start_step=120) == whole[960:]
    assert stream(database, 1, batch_size=8, seed=1)[0].tolist() != whole[:8]


@pytest.mark.parametrize("count", [2, 3, 7])
def test_each_shard_has_its_own_blocks(database, count):
    lengths = [len(part) for part in np.array_split(range(SIZE), count)]
    streams = [np.concatenate(stream(database, 64, batch_size=16, shard=(index, count))) for index in range(count)]
    full = SIZE // (count * BLOCK) * count * BLOCK  # the few records after these are divided among the shards
    for epoch in range(2):
        parts = [found[epoch * length : (epoch + 1) * length] for found, length in zip(streams, lengths, strict=True)]
        assert sorted(np.concatenate(parts)) == list(range(SIZE))
        assert sum(len(set(part[part < full] // BLOCK)) for part in parts) == full // BLOCK
    resumed = stream(database, 4, batch_size=16, shard=(1, count), start_step=60 * count)
    np.testing.assert_array_equal(np.concatenate(resumed), streams[1][-64:])


def test_a_subsets_window_spans_as_much_of_the_source(database):
    split = {"validation_split": 0.7, "subset": "training", "stratify": True}
    (positions,) = stream(database, 1, repeat=False, batch_size=SIZE, **split)
    assert sorted(positions) == ids(database, shuffle=False, **split)
    assert most_blocks(positions[:-1], 6) <= 4 * WINDOW  # two windows, whose blocks straddle two of the source's
    windows = np.array_split(positions, len(positions) // (3 * WINDOW))
    assert np.mean([len(set(window // BLOCK)) for window in windows]) > WINDOW


@pytest.mark.parametrize("step", [T.MixUp(alpha=50), T.Mosaic(8)])
def test_partners_come_from_the_window(database, step):
    batches = stream(database, 150, step, outputs="labels", label_mode="categorical", batch_size=4)
    assert np.mean([np.count_nonzero(batch, axis=1) > 1 for batch in batches]) > 0.5
    stretches = np.lib.stride_tricks.sliding_window_view(np.sum(batches, 1), 5, axis=0)
    assert np.count_nonzero(stretches.sum(-1), axis=1).max() <= 2 * WINDOW


def test_stand_ins_come_from_the_window(tmp_path):
    for at in range(120):
        (tmp_path / f"{at:03}.png").write_bytes(encode(tile(at)) if at % 3 else b"junk")
    dataset = tp.dataset(
        tmp_path, outputs=("images", "ids"), sampler=Blocks(1, BLOCK), on_error="skip", repeat=True, batch_size=5
    )
    for _, positions in dataset.take(24).as_numpy_iterator():
        assert len(set(positions // BLOCK)) == 1
        assert (positions % 3).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"balance": True}, "cannot go with balance.*class_weights"),
        ({"source_weights": [1]}, "cannot go with balance or source_weights"),
        ({"sampler": "blocks"}, "sampler.*tp.samplers"),
        ({"shard": (0, 2000)}, "1,003 records among 2,000 shards"),
    ],
)
def test_what_cannot_stay_in_a_window_is_refused(database, options, message):
    with pytest.raises(ValueError, match=message):
        stream(database, 0, **options)


def test_a_window_and_a_block_hold_something():
    for name in ("window", "block_size"):
        with pytest.raises(ValueError, match=name):
            Blocks(**{name: 0})
