"""Validation splits and folds."""

import io
import itertools
import os
from collections import Counter
from hashlib import blake2b

import numpy as np
import pytest
from engine import encode
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import ids, joined, numbered, tile
from picpac_reader import crc32c
from PIL import Image

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._dataset.catalog import open_catalog
from tfpicpac._dataset.splits import held_out
from tfpicpac.loaders import picpac

SIZES = {"ant": 50, "bee": 10, "cat": 5}
LABELS = np.repeat([0, 1, 2], list(SIZES.values()))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for at, name in enumerate(np.array(list(SIZES))[LABELS]):
        (root / name).mkdir(exist_ok=True)
        (root / name / f"{at:02}.png").write_bytes(encode(tile(at)))
    return root


def noise(seed, shape=(12, 12, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def saved(pixels, format):
    Image.fromarray(pixels).save(file := io.BytesIO(), format)
    return file.getvalue()


def sides(source, **split):
    """Whether each record is held out, without the cost of making a dataset."""
    return held_out(open_catalog(source, None, "raise", 2**30), **split)


def documented_key(image):
    """As docs/internals/file-format.md defines it."""
    count = 2 if image.startswith((b"\xff\xd8", b"\x89PNG")) else 62
    offsets = [k * 40503 % 65536 * (len(image) - 256) // 65536 for k in range(1, count + 1)]
    windows = b"".join(image[offset : offset + 256] for offset in offsets)
    whole = len(image) <= max(4096, 256 * (count + 2)) or len(set(windows)) < 32
    return len(image) << 32 | crc32c(image if whole else image[:256] + windows + image[-256:])


def documented_place(key):
    x = (key + 1) * 0x9E3779B97F4A7C15 % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return (x ^ x >> 31) / 2**64


def places_of(path):
    return np.array([documented_place(documented_key(record.fields[0])) for record in tp.Database(path)])


def test_a_split_is_disjoint_and_fixed_across_epochs_and_seeds(tmp_path):
    path = numbered(tmp_path / "a.db", 100)
    held = ids(path, validation_split=0.2, subset="validation")
    assert held == np.flatnonzero(places_of(path) < 0.2).tolist()
    assert sorted(ids(path, validation_split=0.2, subset="validation", seed=3, shuffle=True)) == held
    training = tp.dataset(path, outputs="ids", validation_split=0.2, subset="training", shuffle=True)
    for _ in range(3):
        assert sorted([*joined(training), *held]) == list(range(100))


def test_every_kind_of_source_follows_the_documented_hash(tmp_path):
    """It can never change, or a model would be validated, after an upgrade, on what it was trained on."""
    assert (documented_key(b"123456789"), round(documented_place(0), 6)) == (9 << 32 | 0xE3069283, 0.883311)
    sparse = np.zeros((90, 90, 3), np.uint8)
    sparse[40, 40] = 9
    shapes = [(3, 3, 3), (50, 50, 3), (90, 90, 3)]
    images = [saved(noise(0, shape), format) for shape in shapes for format in ("JPEG", "PNG", "BMP")]
    images.append(saved(sparse, "BMP"))
    with tp.Writer(tmp_path / "ours.db") as ours, picpac.Writer(tmp_path / "picpacs.db", 0) as picpacs:
        for at, image in enumerate(images):
            ours.append(image)
            picpacs.append(0, image)
            (tmp_path / f"{at}.jpg").write_bytes(image)
    tp.import_data(tmp_path / "*.jpg", tmp_path / "shrunk.db", short_side=2)
    keys = list(map(documented_key, images))
    for name in "ours.db", "picpacs.db", "*.jpg", "shrunk.db":
        assert open_catalog(tmp_path / name, None, "raise", 2**30).image_keys().tolist() == keys, name


def test_images_that_differ_in_a_small_part_of_a_plain_background_get_different_keys():
    images = np.zeros((50, 128, 128, 3), np.uint8)
    images[np.arange(50), 60, np.arange(50)] = 255
    assert len({_core.records.image_key(saved(image, "BMP")) for image in images}) == 50


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_opening_a_split_reads_little_of_each_image(tmp_path, format):
    def bytes_read():
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])

    with picpac.Writer(tmp_path / "a.db", 0) as writer:
        for at in range(10):
            writer.append(at % 2, image := saved(noise(at, (400, 400, 3)), format))
            (tmp_path / f"{at}.jpg").write_bytes(image)
    for source in tmp_path / "a.db", tmp_path / "*.jpg":
        catalog, before = open_catalog(source, None, "raise", 2**30), bytes_read()
        held_out(catalog, validation_split=0.2)
        assert bytes_read() - before < 0.1 * os.path.getsize(tmp_path / "a.db")


class Edits:
    """Each method makes a new database from `self.path`. A record's file name says which photo it shows."""

    def __init__(self, folder, seed):
        self.random, self.photos = np.random.default_rng(seed), itertools.count()
        self.names = (folder / f"{number}" for number in itertools.count())
        self.shown = []
        self.path = self.fresh(90)

    def fresh(self, count):
        """Imports new photos, and copies of some that were seen before."""
        folder = next(self.names)
        copies = self.random.choice(self.shown, 3).tolist() if self.shown else []
        self.shown += (new := list(itertools.islice(self.photos, count)))
        for at, photo in enumerate(new + copies):
            (place := folder / "ab"[self.random.integers(2)]).mkdir(parents=True, exist_ok=True)
            (place / f"{photo}-{at}.png").write_bytes(saved(noise(photo), "PNG"))
        shrink = {"short_side": 10} if self.random.random() < 0.5 else {}
        return tp.import_data(folder, next(self.names), classes=["a", "b"], **shrink).destination

    def append(self):
        with tp.Writer(self.path, append=True) as writer:
            for photo in [next(self.photos), self.random.choice(self.shown)]:
                label = self.random.choice(tp.Database(self.path).classes)
                writer.append(saved(noise(photo), "PNG"), str(label), filename=f"{photo}-0.png")

    def drop(self):
        kept = np.flatnonzero(self.random.random(len(tp.Database(self.path))) < 0.95)
        self.run(tp.tools.filter, self.path, positions=kept)

    def relabel(self):
        first, *rest = tp.Database(self.path).classes
        options = {"mapping": {first: rest[0]}} if rest and self.random.random() < 0.5 else {"classes": [*rest, first]}
        self.run(tp.tools.relabel, self.path, **options)

    def merge(self):
        self.run(tp.tools.merge, [self.fresh(90), self.path][:: self.random.choice([1, -1])])

    def convert(self):
        choices = [{"encoding": "jpeg"}, {"encoding": "raw"}, {"encoding": "png"}, {"short_side": 8}]
        self.run(tp.tools.convert, self.path, **choices[self.random.integers(4)])

    def repair(self):
        self.run(tp.repair, self.path)

    def run(self, tool, source, **options):
        tool(source, path := next(self.names), **options)
        self.path = path


@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    edits=st.lists(
        st.sampled_from(["append", "drop", "relabel", "merge", "convert", "repair"]), min_size=4, max_size=8
    ),
)
def test_no_edit_moves_a_record_or_puts_an_image_on_both_sides(tmp_path_factory, seed, edits):
    database, side_of = Edits(tmp_path_factory.mktemp("edits"), seed), {}
    for edit in [None, *edits]:
        if edit:
            getattr(database, edit)()
        photos = [os.path.basename(record.filename).split("-")[0] for record in tp.Database(database.path)]
        for name, split in {"share": {"validation_split": 0.4}, "fold": {"fold": (1, 3)}}.items():
            for photo, held in zip(photos, sides(database.path, **split), strict=True):
                assert side_of.setdefault((name, photo), held) == held, (edit, photo)
    assert 0.15 < np.mean(list(side_of.values())) < 0.6


def test_the_crops_of_a_photo_share_its_side(tmp_path):
    with tp.Writer(tmp_path / "a.db", classes=["car"]) as writer:
        for at in range(30):
            writer.append(noise(at), objects=[tp.Object("car", xyxy=(k, 0, k + 6, 6)) for k in range(3)])
    tp.tools.crop(tmp_path / "a.db", tmp_path / "crops.db")
    photos = sides(tmp_path / "a.db", validation_split=0.3)
    assert sides(tmp_path / "crops.db", validation_split=0.3).tolist() == photos.repeat(3).tolist()


def test_a_file_indexed_by_label2_keeps_its_sides_and_its_index_when_converted(tmp_path):
    with picpac.Writer(tmp_path / "a.db", picpac.INDEX_LABEL2) as writer:
        for at in range(40):
            writer.append(at + 0.5, saved(noise(at), "PNG"), label2=at % 2)
    tp.tools.convert(tmp_path / "a.db", tmp_path / "b.db", encoding="jpeg")
    tp.tools.filter(tmp_path / "b.db", tmp_path / "c.db", positions=range(40))
    assert sides(tmp_path / "c.db", fold=(0, 2)).tolist() == sides(tmp_path / "a.db", fold=(0, 2)).tolist()
    assert tp.Database(tmp_path / "c.db")._store.groups().tolist() == [0, 1] * 20


def test_a_file_that_is_cut_short_keeps_its_sides(tmp_path):
    path = numbered(tmp_path / "a.db", 1030)
    whole = sides(path, validation_split=0.2)
    os.truncate(path, tp.Database(path)._store.file.offsets()[1020])
    with pytest.warns(match="missing"):
        catalog = open_catalog(path, None, "skip", 2**30)
    assert held_out(catalog, validation_split=0.2)[:1020].tolist() == whole[:1020].tolist()


def test_a_class_that_would_miss_a_side_lends_it_the_record_nearest_the_boundary(tmp_path):
    labels = np.arange(90) // 3
    path = numbered(tmp_path / "a.db", [*labels, 30])
    places = places_of(path)
    expected = places < 0.3
    for members in np.arange(90).reshape(-1, 3):
        expected[members[places[members].argmin()]] = True
        expected[members[places[members].argmax()]] = False
    assert (expected != (places < 0.3)).sum() > 5
    assert sides(path, validation_split=0.3).tolist() == expected.tolist()


def test_a_class_of_one_image_and_its_copy_stays_on_one_side(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        for at in range(40):
            writer.append(tile(at // 2), at // 2)
    held = sides(tmp_path / "a.db", validation_split=0.5)
    assert held[::2].tolist() == held[1::2].tolist()


@pytest.mark.parametrize("stratify", [False, True])
def test_a_rare_class_of_objects_is_on_both_sides_though_it_is_never_first(tmp_path, stratify):
    with tp.Writer(tmp_path / "a.db", classes=list(map(str, range(11)))) as writer:
        for at in range(400):
            labels = [0, at // 40 + 1] if at % 20 == 0 else [0]
            writer.append(tile(at), objects=[tp.Object(label, xyxy=(0, 0, 2, 2)) for label in labels])
    held = sides(tmp_path / "a.db", validation_split=0.1, stratify=stratify)
    assert held[::20].reshape(10, 2).sum(1).tolist() == [1] * 10


def test_folds_are_disjoint_cover_everything_and_each_have_every_class(folders):
    folds = [ids(folders, fold=(k, 5), subset="validation") for k in range(5)]
    assert sorted(np.concatenate(folds)) == list(range(65))
    assert all(set(LABELS[fold]) == {0, 1, 2} for fold in folds)
    assert sorted(ids(folders, fold=(3, 5), subset="training") + folds[3]) == list(range(65))


def test_there_can_be_a_fold_for_each_record(tmp_path):
    path = numbered(tmp_path / "a.db", [at % 3 for at in range(12)])
    assert sorted(np.flatnonzero(sides(path, fold=(k, 12))).item() for k in range(12)) == list(range(12))


def test_stratify_gives_exact_shares_in_the_order_of_the_hash(tmp_path):
    path = numbered(tmp_path / "a.db", LABELS.tolist())
    folds = [ids(path, fold=(k, 5), subset="validation", stratify=True) for k in range(5)]
    assert [np.bincount(LABELS[fold]).tolist() for fold in folds] == [[10, 2, 1]] * 5
    held = sides(path, validation_split=0.2, stratify=True)
    assert np.flatnonzero(held[:50]).tolist() == sorted(places_of(path)[:50].argsort()[:10])


def test_stratify_gives_an_exact_total_of_many_small_classes(tmp_path):
    path = numbered(tmp_path / "a.db", [at // 7 for at in range(350)])
    assert [sides(path, fold=(k, 5), stratify=True).sum() for k in range(5)] == [70] * 5


@pytest.mark.parametrize("kind", [str, int])
def test_no_group_lies_on_both_sides(tmp_path, kind):
    patients = np.random.default_rng(0).integers(0, 40, 400)
    labels = (patients % 4 == 0).astype(int)
    column = [kind(patient) for patient in patients]
    # One patient's records may lie in several files.
    source = [numbered(tmp_path / f"{at}.db", labels[at:][:200], first=at, patient=column[at:]) for at in (0, 200)]
    for stratify in False, True:
        folds = [ids(source, fold=(k, 4), subset="validation", group_by="patient", stratify=stratify) for k in range(4)]
        assert sorted(np.concatenate(folds)) == list(range(400))
        assert sum(len(set(patients[fold])) for fold in folds) == len(set(patients))
    assert all(abs(len(fold) - 100) <= 15 and abs(labels[fold].mean() - labels.mean()) < 0.1 for fold in folds)


@pytest.mark.parametrize("kind", [int, float, str])
def test_a_group_goes_by_the_hash_of_its_digits_whatever_its_type(tmp_path, kind):
    path = numbered(tmp_path / "a.db", 60, video=[kind(at // 2) for at in range(60)])
    keys = [int.from_bytes(blake2b(b"%d" % (at // 2), digest_size=8).digest(), "little") for at in range(60)]
    expected = [documented_place(key) < 0.25 for key in keys]
    assert sides(path, validation_split=0.25, group_by="video").tolist() == expected


def test_many_whole_amounts_are_no_classes_that_lend(tmp_path):
    path = numbered(tmp_path / "a.db", [at // 2 for at in range(400)])
    assert sides(path, validation_split=0.1).tolist() == (places_of(path) < 0.1).tolist()


def test_frames_that_the_sample_cannot_tell_apart_are_refused_until_they_are_pngs(tmp_path):
    with tp.Writer(tmp_path / "raw.db") as raw, tp.Writer(tmp_path / "png.db") as png:
        for at in range(30):
            frame = noise(0, (256, 256, 3))
            frame[100 + at, 100] = 0
            raw.append(frame)
            png.append(saved(frame, "PNG"))
    with pytest.raises(ValueError, match="differ too little"):
        sides(tmp_path / "raw.db", fold=(0, 2))
    assert 8 < sides(tmp_path / "png.db", fold=(0, 2)).sum() < 22


def test_each_side_gets_a_group_while_there_are_enough(tmp_path):
    path = numbered(tmp_path / "a.db", 12, patient=[0] * 6 + [1] * 6)
    assert len(ids(path, validation_split=0.1, subset="validation", group_by="patient")) == 6


def test_a_source_of_one_repeated_image_cannot_be_split(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        for at in range(10):
            writer.append(tile(0), at % 2)
    with pytest.raises(ValueError, match=r"too few different images \(1\)"):
        tp.dataset(tmp_path / "a.db", validation_split=0.5, subset="training")


def test_balancing_draws_only_on_its_subset(folders):
    split = {"fold": (0, 5), "stratify": True}
    held = ids(folders, subset="validation", **split)
    drawn = ids(folders, 3, subset="training", balance=True, repeat=True, batch_size=52, **split)
    assert set(drawn).isdisjoint(held)
    assert max(Counter(LABELS[drawn]).values()) <= 54


def test_regression_labels_split_without_classes(tmp_path):
    path = numbered(tmp_path / "a.db", [at / 7 for at in range(30)])
    labels = joined(tp.dataset(path, outputs="labels", validation_split=0.3, subset="validation"))
    np.testing.assert_array_equal(labels, np.float32(np.flatnonzero(places_of(path) < 0.3) / 7))
    assert sides(path, validation_split=0.3, stratify=True).sum() == 9


def test_regression_labels_are_stratified_by_picpacs_second_label(tmp_path):
    with picpac.Writer(tmp_path / "a.db", picpac.INDEX_LABEL2) as writer:
        for at in range(40):
            writer.append(at + 0.5, encode(tile(at)), label2=at // 4)
    held = ids(tmp_path / "a.db", fold=(0, 4), subset="validation", stratify=True)
    assert [at // 4 for at in held] == list(range(10))
