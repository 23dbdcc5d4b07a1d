"""`records=`, and the columns that it is made from."""

import itertools

import numpy as np
import pytest
from engine import encode
from numbered import ids, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T

SIZE = 60
COLUMNS = {
    "count": [at * 2**56 for at in range(SIZE)],
    "even": [at % 2 == 0 for at in range(SIZE)],
    "score": [at / 4 if at else np.nan for at in range(SIZE)],
    "site": [f"sité {at % 3}" for at in range(SIZE)],
    "point": [np.float32([at, -at]) for at in range(SIZE)],
    "tags": [["a"] * (at % 3) for at in range(SIZE)],
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """A record's label is its position."""
    names = [f"{at:02}" for at in range(SIZE)]
    return numbered(tmp_path_factory.mktemp("chosen") / "a.db", list(range(SIZE)), names, **COLUMNS)


def taken(source, steps=None, transforms=(), **options):
    batches = tp.batches(source, transforms, **{"outputs": "ids"} | options)
    return np.concatenate(list(itertools.islice(batches, steps)))


def test_a_column_holds_what_was_written(database):
    db = tp.Database(database)
    for name, values in COLUMNS.items():
        np.testing.assert_equal(list(db.column(name)), values)
    assert [db.column(name).dtype for name in COLUMNS] == ["int64", "bool", "float64", "O", "float32", "O"]
    assert db.column("labels").tolist() == list(range(SIZE))
    assert db.column("filenames").tolist() == [f"{at}.png" for at in range(SIZE)]
    with pytest.raises(ValueError, match=r"'count'.*but is 'cuont'"):
        db.column("cuont")


def test_positions_come_in_their_order_and_as_often_as_they_are_listed(database):
    positions = [7, 3, 3, 59, 0, 3]
    assert taken(database, records=positions, batch_size=4).tolist() == positions
    assert ids(database, records=np.uint8(positions), batch_size=4) == positions
    assert sorted(taken(database, records=positions, seed=0)) == sorted(positions)
    shards = [taken(database, records=positions, batch_size=2, shard=(index, 2)).tolist() for index in range(2)]
    assert shards == [[7, 3, 0], [3, 59, 3]]


def test_a_mask_runs_through_all_the_databases(database):
    mask = tp.Database(database).column("site") == "sité 1"
    found = taken([database, database], records=np.concatenate([mask, ~mask]))
    assert found.tolist() == [*np.flatnonzero(mask), *np.flatnonzero(~mask)]


@pytest.mark.parametrize("stratify", [False, True])
def test_no_choice_of_records_moves_one_to_the_other_side_of_a_split(database, stratify):
    chosen = np.random.default_rng(0).integers(SIZE, size=40)
    for subset in ("training", "validation"):
        split = {"validation_split": 0.3, "subset": subset, "stratify": stratify}
        side = taken(database, **split)
        assert taken(database, records=chosen, **split).tolist() == [at for at in chosen if at in side]


@pytest.mark.parametrize(
    "order",
    [{}, {"balance": True}]
    + [{"sampler": sampler} for sampler in (tp.samplers.Blocks(2, 4), tp.samplers.Weighted("count"))]
    + [{"sampler": sampler} for sampler in (tp.samplers.AspectBuckets(), tp.samplers.RepeatedAugmentation())],
)
def test_partners_are_chosen_records_of_the_same_side(database, order):
    split = {"validation_split": 0.3, "subset": "training"}
    mixed = {"outputs": "labels", "label_mode": "categorical", "repeat": True, "seed": 0, "batch_size": 8}
    labels = taken(database, 100, T.MixUp(50), records=range(1, 30), **split, **mixed, **order)
    assert np.flatnonzero(labels.any(0)).tolist() == [at for at in taken(database, **split) if 1 <= at < 30]


def test_stand_ins_are_chosen_records(tmp_path):
    for at in range(12):
        (tmp_path / f"{at:02}.png").write_bytes(encode(tile(at)) if at != 2 else b"junk")
    options = {"outputs": ("images", "ids"), "records": [1, 2, 9], "on_error": "skip"}
    assert next(iter(tp.batches(tmp_path, **options)))[1].tolist() == [1, 9]
    assert set(next(iter(tp.batches(tmp_path, repeat=True, **options)))[1]) == {1, 9}


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "records must be a list of positions"),
        ([1.0], "records must be a list of positions"),
        ("even", "records must be a list of positions"),
        ([[1], [2, 3]], "records must be a list of positions"),
        ([5, 60], r"records\[1\] must be a position from 0 to 59, but is 60"),
        ([-1], r"records\[0\] must be a position"),
        ([True] * 59, "mask of 59, but the source has 60"),
        ([False] * 60, "False everywhere"),
        ([0, 1] * 30, "for a mask, pass"),
    ],
)
def test_wrong_records_are_refused(database, records, message):
    with pytest.raises(ValueError, match=message):
        tp.batches(database, records=records)


def test_records_that_are_all_on_the_other_side_are_refused(database):
    held = taken(database, validation_split=0.3, subset="validation")
    with pytest.raises(ValueError, match=r"none of the .* is in this subset"):
        tp.batches(database, records=held, validation_split=0.3, subset="training")
