import itertools

import cv2
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from loader_cases import assert_same, assert_trains, each_case, first_in_function, noise
from simd import NARROW, WIDEST, simd_path

from tfpicpac import DataError
from tfpicpac.loaders._engine import Recipe
from tfpicpac.loaders.neuralgym import DataFromFNames, np_random_crop, read_flist
from tfpicpac.loaders.neuralgym._sizing import ArraySizer, steps_for

SHAPE = [8, 12, 3]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def names():
    names = [f"{i}.{'jpg' if i % 2 else 'png'}" for i in range(5)]
    for i, name in enumerate(names):
        cv2.imwrite(name, noise(6 + 9 * i, 40 - 7 * i, 3, seed=i))
    return names


def take(dataset, count):
    """Each part of the first batches, joined."""
    batches = [tf.nest.flatten(batch) for batch in itertools.islice(dataset.as_numpy_iterator(), count)]
    return [np.concatenate(part) for part in zip(*batches, strict=True)]


def key_that_crops_at(name, size, origin):
    recipe = Recipe(steps_for(size, True), [{"kind": "matrices", "view": 0, "dtype": "float32"}])
    return next(key for key in range(10**5) if (-recipe.of_file(name, key)[0][0, [1, 0], 2]).tolist() == origin)


@each_case("fnames")
def test_recorded_batches(case, monkeypatch):
    arguments = dict(case.args)
    for name, data in case.inputs.items():
        data.tofile(name)
    del arguments["variant"]
    picks, origins = arguments.pop("picks", None), arguments.pop("crop_origins", None)
    batch_size, batches = arguments.pop("batch_size"), arguments.pop("num_batches")
    count = batch_size * batches
    entries = [tuple(entry) if isinstance(entry, list) else (entry,) for entry in arguments.pop("fnamelists")]
    if arguments.get("fn_preprocess"):
        arguments["fn_preprocess"] = lambda image: image[2:]
    if case.defect in ("N4", "N6"):
        kind, text = (FileNotFoundError, "missing.png") if case.defect == "N4" else (ValueError, "3 channels")
        with pytest.raises(kind, match=text):
            DataFromFNames(entries, **arguments)
        return
    if case.name == "sampled_skips_unreadable":
        with pytest.warns(UserWarning, match="missing.png"):
            data = DataFromFNames(entries, **arguments, on_error="skip")
    else:
        data = DataFromFNames(entries, **arguments)

    # The recorded draws take the place of the loader's own.
    positions = [i % len(entries) for i in range(count)]
    if picks and case.defect != "N1":
        positions = [data.fnamelists_.index(entries[pick]) for pick in picks]
    keys = [0] * count
    if origins:
        size = arguments["shapes"][:2]
        keys = [key_that_crops_at(entries[p][0], size, o[0]) for p, o in zip(positions, origins, strict=True)]
    if (picks or origins or case.defect == "N3") and case.defect != "N1":
        table = np.array([positions, keys])
        monkeypatch.setattr(data, "_order", pinned_order(data._order, table))
        monkeypatch.setattr(data, "_picks", lambda *picks: picks)
    got = take(data.dataset(batch_size), batches)

    members = len(entries[0])
    wanted = [array.reshape(count, *array.shape[2:]) for array in case.outputs.values()]
    wanted_names = np.ravel(case.expect.get("fnames", []))
    if case.defect in ("N1", "N3"):
        height, width, _ = arguments["shapes"]
        wanted = [np.float32([cv2.resize(cv2.imread(entries[p][0]), (width, height)) for p in positions])]
        wanted_names = [entries[p][0] for p in positions]
    if case.defect == "N2":
        crops = zip(positions, origins, strict=True)
        wanted[1] = np.float32([np_random_crop(cv2.imread(entries[p][1]), size, *o[0], False)[0] for p, o in crops])
    if case.defect == "N5":
        wanted_names = [entries[p] for p in positions]
    for images, recorded in zip(got[:members], wanted, strict=True):
        assert_same(images, recorded)
    if arguments.get("return_fnames"):
        np.testing.assert_array_equal(got[members].astype(str), wanted_names)


def pinned_order(make_order, table):
    def pinned(batch_size):
        order = make_order(batch_size)
        places = lambda step: (step * batch_size + tf.range(batch_size, dtype=tf.int64)) % table.shape[1]  # noqa: E731
        order.picks_in_graph = lambda step: tf.unstack(tf.gather(table, places(step), axis=1))
        return order

    return pinned


@each_case("fnames_crop")
def test_recorded_crops(case):
    crop, y, x = np_random_crop(case.inputs["image"], **case.args)
    assert_same(crop, case.outputs["crop"])
    assert (y, x) == (case.args["random_h"], case.args["random_w"])
    height, width = np.subtract(case.outputs["scaled"].shape[:2], case.args["shape"])
    last = np_random_crop(case.inputs["image"], case.args["shape"], height, width, case.args["align"])[0]
    assert_same(last, case.outputs["scaled"][height:, width:])
    with pytest.raises(ValueError, match="random_h"):
        np_random_crop(case.inputs["image"], case.args["shape"], height + 1, 0, case.args["align"])


@pytest.mark.parametrize("path", sorted({WIDEST, NARROW}))
@given(st.lists(st.integers(1, 70), min_size=4, max_size=4), st.sampled_from([1, 3]))
def test_resizing_equals_opencv(path, sides, channels):
    image = noise(*sides[:2], channels)
    with simd_path(path):
        got = ArraySizer(steps_for(sides[2:], False))(image)
    assert_same(got, np.atleast_3d(cv2.resize(image, sides[:1:-1])))


def test_real_photos_equal_opencv(real_data):
    paths = [str(path) for path in sorted((real_data / "photos").iterdir())[::25]]
    paths.append(str(real_data / "photos" / "n02951585_can_opener.JPEG"))  # turned by its EXIF tag
    (got,) = take(DataFromFNames(paths, [200, 256, 3], dtypes=tf.uint8, queue_size=1).dataset(len(paths)), 1)
    assert_same(got, np.stack([cv2.resize(cv2.imread(path), (256, 200)) for path in paths]))


@pytest.mark.parametrize("crop", [False, True])
def test_every_way_of_reading_gives_one_stream(names, crop):
    def data(**more):
        pairs = [(name, name) for name in names]
        return DataFromFNames(pairs, [SHAPE, [6, 5, 3]], True, crop, dtypes=[tf.float32, tf.int32], **more, seed=3)

    wanted = [np.stack(member) for member in data(enqueue_size=12).next_batch()]
    with tf.Graph().as_default():
        graph_data = data()
        towers = graph_data.data_pipeline(2), graph_data.data_pipeline(2)
        with tf.compat.v1.Session() as session:
            assert tf.compat.v1.train.start_queue_runners(session) == []
            in_session = [session.run(tower) for tower in towers * 3]
    eager = data()
    for got in (
        take(data().dataset(4), 3),
        take(data(nthreads=1).dataset(3), 4),
        take(data(fn_preprocess=lambda image: image).dataset(6), 2),
        map(np.concatenate, zip(*in_session, strict=True)),
        map(np.concatenate, zip(eager.data_pipeline(6), eager.data_pipeline(6), strict=True)),
        first_in_function(data().dataset(12)),
    ):
        for member, expected in zip(got, wanted, strict=True):
            assert_same(member, expected)


def test_feeds_keras(names):
    assert_trains(DataFromFNames([(name, name) for name in names], SHAPE).dataset(2), SHAPE, 3)


def test_order_holds_on_many_threads(names):
    _, got = take(DataFromFNames(names, SHAPE, nthreads=8, return_fnames=True).dataset(2), 20)
    assert got.astype(str).tolist() == names * 8


def test_sampling_is_uniform_with_replacement_and_follows_numpy(names):
    def drawn():
        np.random.seed(0)
        return DataFromFNames(names, SHAPE, random=True, return_fnames=True, enqueue_size=300).next_batch()[1]

    picks = drawn()
    assert picks == drawn()
    assert all(35 < picks.count(name) < 85 for name in names)
    assert 35 < sum(a == b for a, b in itertools.pairwise(picks)) < 85


def test_an_image_and_its_mask_share_every_crop():
    image = np.arange(10 * 13, dtype=np.uint8).reshape(10, 13)
    cv2.imwrite("image.png", np.dstack([image] * 3))
    cv2.imwrite("mask.png", image)
    images, masks = take(DataFromFNames([("image.png", "mask.png")], SHAPE, random_crop=True, seed=0).dataset(80), 1)
    assert_same(images, masks)
    assert {divmod(int(corner), 13) for corner in images[:, 0, 0, 0]} == set(itertools.product(range(3), range(2)))


def test_members_of_unequal_size_cannot_share_a_crop(names):
    data = DataFromFNames([(names[2], names[2]), (names[2], names[3])], SHAPE, random_crop=True)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"2\.png and 3\.jpg differ in size"):
        take(data.dataset(2), 1)
    with pytest.raises(ValueError, match=r"2\.png and 3\.jpg differ in size"):
        data.next_batch()


@pytest.mark.filterwarnings("ignore:skipping")
@pytest.mark.parametrize("preprocess", [None, np.copy])
def test_unreadable_files_are_named_or_skipped_with_their_entry(names, tmp_path, preprocess):
    (tmp_path / "bad.png").write_bytes((tmp_path / names[0]).read_bytes()[:200])
    entries = [(names[0], names[1]), ("bad.png", names[1]), (names[2], "bad.png"), (names[3], names[4])]

    def data(entries, on_error):
        return DataFromFNames(entries, SHAPE, fn_preprocess=preprocess, return_fnames=True, on_error=on_error)

    with pytest.raises(tf.errors.OpError, match=r"bad\.png: .*PNG"):
        take(data(entries, "raise").dataset(2), 1)
    with pytest.raises(DataError, match=r"bad\.png: .*PNG"):
        data(entries, "raise").next_batch()
    wanted = data([entries[0], entries[3]], "raise").next_batch()
    images, _, paths = take(data(entries, "skip").dataset(8), 4)
    assert_same(images, np.stack(wanted[0]))
    assert list(map(tuple, paths.astype(str))) == list(wanted[2]) == list(data(entries, "skip").next_batch()[2])
    with pytest.raises(tf.errors.OpError, match="no entry of fnamelists is readable"):
        take(data(entries[1:3], "skip").dataset(2), 1)
    with pytest.raises(DataError, match="no entry of fnamelists is readable"):
        data(entries[1:3], "skip").next_batch()


def test_the_callers_lists_stay_as_they_were(names):
    shapes, dtypes = [SHAPE], [tf.float32]
    DataFromFNames(names, shapes, dtypes=dtypes, return_fnames=True)
    assert (shapes, dtypes) == ([[8, 12, 3]], [tf.float32])


def test_overriding_read_img():
    class Generated(DataFromFNames):
        def read_img(self, filename):
            if filename == "broken":
                raise KeyError("no such thing")
            return noise(20, 30, 3, seed=len(filename)) / np.float32(255), filename == "absent"

    (got,) = take(Generated(["a", "bb"], SHAPE).dataset(2), 1)
    assert_same(got, np.stack([cv2.resize(noise(20, 30, 3, seed=i) / np.float32(255), (12, 8)) for i in (1, 2)]), 1e-5)
    for name, text in ("broken", "no such thing"), ("absent", "absent"):
        with pytest.raises(tf.errors.OpError, match=text):
            Generated([name], SHAPE).data_pipeline(1)


def test_overriding_next_batch(names):
    class Negated(DataFromFNames):
        def next_batch(self):
            return [[255 - image for image in member] for member in super().next_batch()]

    (got,), (plain,) = (take(kind(names, SHAPE, enqueue_size=3).dataset(4), 2) for kind in (Negated, DataFromFNames))
    assert_same(got, 255 - plain)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"fnamelists": []}, "not empty"),
        ({"fnamelists": "0.png"}, "a list"),
        ({"fnamelists": [["0.png", "0.png"]]}, "entry 1"),
        ({"fnamelists": ["0.png", ("0.png", "0.png")]}, "entry 2"),
        ({"shapes": [8, 8]}, "3 channels"),
        ({"shapes": [SHAPE, SHAPE]}, "list of 1"),
        ({"dtypes": tf.int8}, "0 to 255"),
        ({"fnamelists": [("0.png",) * 2], "shapes": [[4, 4, 3], SHAPE], "random_crop": True}, "no larger"),
    ],
)
def test_bad_arguments(names, arguments, text):
    with pytest.raises(ValueError, match=text):
        DataFromFNames(**{"fnamelists": names, "shapes": SHAPE} | arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_flists_as_windows_saves_them(names, tmp_path, encoding):
    (tmp_path / "a.flist").write_bytes("0.png\r\n1.jpg\r\n\r\n".encode(encoding))
    assert read_flist("a.flist") == names[:2]


def test_an_flist_in_another_encoding_needs_it_named(names, tmp_path):
    (tmp_path / "a.flist").write_bytes("0.png\r\n1.jpg\r\n".encode("utf-16"))
    with pytest.raises(ValueError, match=r"a\.flist line 1 is not UTF-8 text.*text_encoding"):
        read_flist("a.flist")
    assert read_flist("a.flist", text_encoding="utf-16") == names[:2]


def test_guided_flist(names, tmp_path):
    cv2.imwrite("0_edge.jpg", noise(4, 4))
    (tmp_path / "a.flist").write_text("0.png")
    assert read_flist("a.flist", guided=True) == [("0.png", "0_edge.jpg")]


def test_bad_flists_give_the_line_and_the_resolved_path(names, tmp_path):
    flist = tmp_path / "a.flist"
    flist.write_text("0.png\n\n1.jpg \n")
    with pytest.raises(FileNotFoundError, match=f"{flist} line 3: '{tmp_path}/1.jpg '"):
        read_flist("a.flist")
    with pytest.warns(UserWarning, match="skipping 1 of 2"):
        assert read_flist("a.flist", on_error="skip") == ["0.png"]
    flist.write_text("gone.png\nlost.png\n")
    for on_error in "raise", "skip":
        with pytest.raises(FileNotFoundError, match=f"line 1: '{tmp_path}/gone.png'"):
            read_flist("a.flist", on_error=on_error)
    flist.write_text("")
    with pytest.raises(DataError, match=f"{flist} has no lines"):
        read_flist("a.flist")
