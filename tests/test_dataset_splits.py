"""Validation splits and folds."""

from collections import Counter

import numpy as np
import pytest
from engine import encode
from numbered import ids, joined, numbered, tile

import tfpicpac as tp
from tfpicpac.loaders import picpac

SIZES = {"ant": 50, "bee": 10, "cat": 5}
LABELS = np.repeat([0, 1, 2], list(SIZES.values()))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for name, size in SIZES.items():
        (root / name).mkdir()
        for at in range(size):
            (root / name / f"{at:02}.png").write_bytes(encode(tile(at)))
    return root


def test_a_split_is_disjoint_and_fixed_across_epochs_and_seeds(tmp_path):
    path = numbered(tmp_path / "a.db", 100)
    held = ids(path, validation_split=0.2, subset="validation")
    assert len(held) == 20 and held == sorted(held) and held[0] < 20 and held[-1] > 80
    assert sorted(ids(path, validation_split=0.2, subset="validation", seed=3, shuffle=True)) == held
    training = tp.dataset(path, outputs="ids", validation_split=0.2, subset="training")
    for _ in range(5):
        assert sorted([*joined(training), *held]) == list(range(100))


def test_folds_are_disjoint_cover_everything_and_keep_class_ratios(folders):
    folds = [ids(folders, fold=(k, 5), subset="validation") for k in range(5)]
    assert sorted(np.concatenate(folds)) == list(range(65))
    assert [np.bincount(LABELS[fold]).tolist() for fold in folds] == [[10, 2, 1]] * 5
    assert sorted(ids(folders, fold=(3, 5), subset="training") + folds[3]) == list(range(65))


def test_membership_never_changes(folders, tmp_path):
    """Or a model would be validated, after an upgrade, on what it was trained on."""
    tp.import_data(folders, tmp_path / "a.db")
    for source, classes in [(folders, None), (tmp_path / "a.db", None), (tmp_path / "a.db", ["cat", "ant", "bee"])]:
        assert ids(source, classes=classes, fold=(1, 5), subset="validation") == [
            2,
            4,
            16,
            17,
            20,
            25,
            29,
            35,
            37,
            39,
            52,
            57,
            62,
        ]
    assert ids(folders, validation_split=0.1, subset="validation") == [1, 14, 27, 43, 45, 59, 60]
    grouped = numbered(tmp_path / "b.db", [at % 2 for at in range(20)], video=[at // 2 for at in range(20)])
    assert ids(grouped, fold=(0, 3), subset="validation", group_by="video") == [0, 1, 2, 3, 16, 17, 18, 19]


@pytest.mark.parametrize("kind", [str, int])
def test_no_group_lies_on_both_sides(tmp_path, kind):
    random = np.random.default_rng(0)
    patients = random.integers(0, 40, 400)
    labels = (patients % 4 == 0).astype(int)
    column = [kind(patient) for patient in patients]
    # One patient's records may lie in several files.
    source = [numbered(tmp_path / f"{at}.db", labels[at:][:200], first=at, patient=column[at:]) for at in (0, 200)]
    folds = [ids(source, fold=(k, 4), subset="validation", group_by="patient") for k in range(4)]
    assert sorted(np.concatenate(folds)) == list(range(400))
    assert sum(len(set(patients[fold])) for fold in folds) == len(set(patients))
    for fold in folds:
        assert abs(len(fold) - 100) <= 12 and abs(labels[fold].mean() - labels.mean()) < 0.06
    held = ids(source, validation_split=0.2, subset="validation", group_by="patient")
    rest = ids(source, validation_split=0.2, subset="training", group_by="patient")
    assert abs(len(held) - 80) <= 12 and not set(patients[held]) & set(patients[rest])


def test_balancing_draws_only_on_its_subset(folders):
    held = ids(folders, fold=(0, 5), subset="validation")
    drawn = ids(folders, 3, fold=(0, 5), subset="training", balance=True, repeat=True, batch_size=52)
    assert set(drawn).isdisjoint(held)
    assert max(Counter(LABELS[drawn]).values()) <= 54


def test_regression_labels_split_without_strata(tmp_path):
    path = numbered(tmp_path / "a.db", [at / 7 for at in range(30)])
    labels = joined(tp.dataset(path, outputs="labels", validation_split=0.3, subset="validation"))
    held = ids(path, validation_split=0.3, subset="validation")
    assert len(held) == 9
    np.testing.assert_array_equal(labels, np.float32(np.array(held) / 7))


def test_each_fold_gets_a_group_while_there_are_enough(tmp_path):
    path = numbered(tmp_path / "a.db", 12, patient=[0] * 6 + [1] * 6)
    assert len(ids(path, validation_split=0.1, subset="validation", group_by="patient")) == 6


def test_regression_labels_are_stratified_by_picpacs_second_label(tmp_path):
    with picpac.Writer(tmp_path / "a.db", picpac.INDEX_LABEL2) as writer:
        for at in range(40):
            writer.append(at + 0.5, encode(tile(at)), label2=at // 4)
    held = ids(tmp_path / "a.db", fold=(0, 4), subset="validation")
    assert [at // 4 for at in held] == list(range(10))
