"""One test or more for each of PicPac's known defects, in the order of the list in the loader's docstring."""

import gc
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from picpac_streams import GOLDEN, facets, ids, noise, png, shape, step, stream, write

import tfpicpac as tp
from tfpicpac.loaders import picpac

BLANK = np.zeros((40, 48), np.uint8)
RECT = shape("rect", x=0.125, y=0.2, width=0.3, height=0.35)


@pytest.fixture
def db(tmp_path):
    return lambda *records, **options: write(tmp_path / "test.db", *records, **options)


def test_a_missing_or_cut_file_raises(db, tmp_path):
    for opener in (stream, picpac.Reader):
        with pytest.raises(FileNotFoundError, match=r"absent\.db"):
            opener(tmp_path / "absent.db")
    path = db([BLANK], [BLANK], [BLANK])
    os.truncate(path, path.stat().st_size - 10)
    with pytest.warns(match="cut short"):
        with pytest.raises(tp.DataError, match=r"test\.db record 2: .* cut short"):
            list(picpac.Reader(path))
        with pytest.raises(tp.DataError, match=r"test\.db: the file is cut short"):
            stream(path)
        assert set(ids(path, on_error="skip")) == {0, 1}


@pytest.mark.parametrize(
    ("transforms", "config", "message"),
    [
        ([step("resise")], {}, "no transform 'resise'; did you mean \"resize\""),
        ([step("resize", width=3)], {}, "both width and height"),
        ([step("clip", min=9, max=4)], {}, "at most 4"),
        ([step("augment.rotate", border_type="wrap")], {}, r'\[0\]\["border_type"\] must be one of .* \'wrap\''),
        ([step("sometimes", transforms=[{}])], {}, r'\[0\]\["transforms"\]\[0\]\["type"\]'),
        ([step("normalize", std=[1, 0])], {}, "std cannot be 0"),
        ([step("rasterize", use_tag=True, use_palette=True)], {}, "exclude each other"),
        ([], {"batch": 0}, r'config\["batch"\] .* but is 0'),
        ([], {"order": "CHW"}, "'CHW'"),
        ([], {"images": [6]}, "but is 6"),
        ([], {"db": None}, "the path of a database"),
        ([], {"split_negate": True}, "split of 2 or more"),
        ([step("pad", size=8)], {}, "record 0: pad: the image is 48 wide"),
        ([step("scale", scale=0.001)], {}, "record 0: scale: the result would be 0 wide"),
        ([step("resize", size=10**6)], {}, "record 0: resize: .* pixels"),
        ([step("drop", index=4)], {}, "record 0: drop: there is no facet 4"),
        ([step("colorspace", code="BGR2HSV")], {}, "has 1 channels"),
        ([step("featurize", index=0)], {}, "one channel of float32"),
        ([step("rasterize"), step("box_feature")], {"annotate": [1]}, "facet 1 has no shapes"),
        ([step("keypoints.basic", downsize=7)], {"annotate": [1]}, "does not divide"),
        ([step("anchors.dense.point")], {"annotate": [1]}, "shape 1 is no point"),
        ([], {"annotate": [1]}, "facet 1 still holds shapes"),
        ([], {"annotate": [1], "images": []}, "need an image"),
        ([], {"annotate": [2]}, "record 0: .* type must be rect"),
        ([], {"images": [3]}, "record 0: field 3: there is no image"),
        ([], {"batch": 2}, "record 1: facet 0 comes out as 40x8x1, but others in its batch as 40x48x1"),
    ],
)
def test_what_aborted_raises(db, transforms, config, message):
    path = db([BLANK, [RECT], [shape("star")]], [BLANK[:, :8]])
    with pytest.raises(ValueError, match=message):
        picpac.ImageStream({"db": path, "shuffle": False, "transforms": transforms} | config).next()


@pytest.mark.parametrize(
    ("offset", "patch"), [(0, b"\0"), (3, b"\2"), (4, (1021).to_bytes(2, "little")), (8192 + 8, b"\7")]
)
def test_magic_version_and_counts_are_checked(db, offset, patch):
    path = db([BLANK])
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(patch)
    with pytest.raises(tp.DataError, match=r"test\.db"):
        facets(path)


def test_unknown_keys_warn(db):
    with pytest.warns() as caught:
        facets(db([BLANK]), step("clip", size=8, shfit=2), shufle=False)
    assert [str(warning.message) for warning in caught] == [
        'config["transforms"][0]["shfit"] is unknown and has no effect; did you mean "shift"?',
        'config["shufle"] is unknown and has no effect; did you mean "shuffle"?',
    ]
    assert caught[0].filename.endswith("picpac_streams.py")


def test_a_writer_is_finished_by_close_deletion_or_exit(tmp_path):
    closed, deleted = (picpac.Writer(tmp_path / name, 0) for name in ("closed", "deleted"))
    for writer in (closed, deleted):
        writer.append(1, b"a")
    closed.close()
    closed.close()
    with pytest.raises(ValueError, match="is closed"):
        closed.append(1, b"a")
    del deleted, writer
    gc.collect()
    script = (
        "import ctypes; from tfpicpac.loaders import picpac; w = picpac.Writer('exited', 0); w.append(1, b'a');"
        "ctypes.pythonapi.Py_IncRef(ctypes.py_object(w));"  # never deleted
        f"s = picpac.ImageStream({{'db': {str(GOLDEN / 'png.db')!r}}}); s.next()"  # nor does a live stream hold up exit
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)
    assert len({(tmp_path / name).read_bytes() for name in ("closed", "deleted", "exited")}) == 1
    assert list(picpac.Reader(tmp_path / "exited")) == [(0, 1, 0, [b"a"])]
    with pytest.raises(FileExistsError, match="OVERWRITE"):
        picpac.Writer(tmp_path / "closed", 0)


@pytest.mark.parametrize(("flags", "count"), [(0, 5), (picpac.COMPACT, 1025)])
def test_whole_records_of_an_unclosed_file_are_recovered(tmp_path, flags, count):
    fields = [bytes([i % 256]) * (4032 - i if flags == 0 else i % 50 + 20) for i in range(count)]
    with picpac.Writer(tmp_path / "open.db", flags) as writer:
        for i, field in enumerate(fields):
            writer.append(i, field)
        (tmp_path / "killed.db").write_bytes((tmp_path / "open.db").read_bytes()[:-10])
    with pytest.warns(match="has not finished"):
        records = list(picpac.Reader(tmp_path / "killed.db"))
    assert records == [(i, i, 0, [field]) for i, field in enumerate(fields[:-1])]


def test_an_empty_last_field_is_read():
    assert picpac.Reader(GOLDEN / "empty_last_field.db").read(0).fields[-1] == b""


def test_a_bad_image_is_reported_or_skipped(db):
    cut = cv2.imencode(".jpg", noise(40, 48))[1].tobytes()[:900]
    path = db([cut], [BLANK + 1], [b"not an image"], [BLANK + 3], [BLANK + 4])
    reporting = stream(path)
    with pytest.raises(tp.DataError, match=r"test\.db record 0: field 0: JPEG data ends"):
        reporting.next()
    assert reporting.next()[0].ids.tolist() == [1]
    with pytest.raises(tp.DataError, match="record 2"):
        reporting.next()

    meta, images = stream(path, batch=5, on_error="skip").next()
    assert set(meta.ids) == {1, 3, 4} and meta.ids[[1, 3, 4]].tolist() == [1, 3, 4]
    assert_array_equal(images[:, 0, 0, 0], meta.ids)
    with pytest.raises(tp.DataError, match="no usable stand-in"):
        facets(db([b"bad"], [b"worse"]), loop=True, on_error="skip")


def test_a_finite_stream_always_ends():
    finite = stream(GOLDEN / "classes.db", batch=10, threads=3, preload=1)
    for _ in range(500):
        assert [len(meta.ids) for meta, _ in finite] == [10, 10, 10, 10, 7]


def test_the_cache_keeps_mixin_records_and_fields_apart(db, tmp_path):
    mixin = write(tmp_path / "mixin.db", [png(BLANK + 3), png(BLANK + 4)])
    cached = stream(db([png(BLANK + 1), png(BLANK + 2)]), mixin=mixin, images=[0, 1], batch=2, cache=True)
    for _ in range(2):
        ((_, first, second),) = cached
        assert (first[:, 0, 0, 0].tolist(), second[:, 0, 0, 0].tolist()) == ([1, 3], [2, 4])


def test_folds_are_those_of_the_dataset_however_each_side_is_shuffled(db):
    path = db(*[[np.full((2, 2), at // 2, np.uint8)] for at in range(100)], labels=[at % 3 for at in range(100)])
    fold = {"split": 5, "split_fold": 1}
    validation = ids(path, split_negate=True, shuffle=False, **fold)
    training = ids(path, shuffle=True, seed=5, stratify=True, **fold)
    assert sorted(training + validation) == list(range(100))
    assert {at // 2 for at in training}.isdisjoint(at // 2 for at in validation)
    held = tp.dataset(path, outputs="ids", fold=(1, 5), subset="validation", batch_size=None)
    assert list(held.as_numpy_iterator()) == validation


def test_an_impossible_fold_is_rejected():
    with pytest.raises(ValueError, match=r'"split_fold"\] must be an integer from 0 to 4, but is 5'):
        stream(GOLDEN / "classes.db", split=5, split_fold=5)
    with pytest.raises(ValueError, match=r"stratify needs whole labels .*regression\.db record 0 has"):
        stream(GOLDEN / "regression.db", split=5, stratify=True)
    with pytest.warns(match="all records form one group"):
        stream(GOLDEN / "regression.db", stratify=True)


def test_int32_and_16_bit_values_are_returned_exactly(db):
    wide = np.random.default_rng(0).integers(-(2**31), 2**31, (7, 7), np.int32)
    path = db([wide, wide, png(wide.astype(np.uint16)), [shape("point", 2**24 + 1, x=0, y=0)]])
    turn = step("augment.rotate", min=90, max=90)
    image, _, _, drawn = facets(path, step("rasterize", index=3, dtype="int32"), annotate=[1, 2, 3], dtype="int32")
    assert_array_equal(image[0, ..., 0], wide, strict=True)
    assert drawn.dtype == np.int32 and drawn.max() == 2**24 + 1
    small = facets(db([wide >> 12]), step("normalize", mean=0.75, std=-3), step("scale", scale=1), dtype="int32")[0]
    assert_array_equal(small[0, ..., 0], np.rint(((wide >> 12) - 1) / -3).astype(np.int32), strict=True)
    path = db([wide, wide, png(wide.astype(np.uint16))])
    _, ints, shorts = facets(path, turn, step("scale", scale=2), annotate=[1, 2], perturb=True)
    expected = np.rot90(wide).repeat(2, 0).repeat(2, 1)
    assert_array_equal(ints[0, ..., 0], expected, strict=True)
    assert_array_equal(shorts[0, ..., 0], expected.astype(np.uint16), strict=True)


def test_raw_arrays_follow_channels(db):
    grey, bgra = noise(5, 6, 1), noise(5, 6, 4)
    assert_array_equal(facets(db([grey]), channels=3)[0][0], grey.repeat(3, 2))
    assert_array_equal(facets(db([bgra]), channels=3)[0][0], bgra[..., :3])
    assert_allclose(facets(db([bgra]), channels=1)[0][0, ..., 0], cv2.cvtColor(bgra, cv2.COLOR_BGRA2GRAY), atol=1)
    with pytest.raises(tp.DataError, match="2 channels cannot be turned into 3"):
        facets(db([bgra[..., :2]]), channels=3)


def test_encode_raw_takes_any_strides():
    array = noise(6, 8, 3).astype(np.int16)
    for view in (array[::-2, 1::3], array.transpose(1, 0, 2), array[..., 1], array.astype(">i2")):
        assert picpac.encode_raw(view)[16:] == np.ascontiguousarray(view, np.int16).tobytes()
    for bad in (array.astype(np.int64), array[0, 0], array[None]):
        with pytest.raises(ValueError, match=r"int64|height, width"):
            picpac.encode_raw(bad)


def test_json_may_follow_any_white_space_and_arrays_are_not_taken_for_it(db):
    text = b'{"shapes": [{"type": "point", "geometry": {"x": 0.5, "y": 0.5}}]}'
    for start in (b"\r\n \t", b"\xef\xbb\xbf"):
        assert facets(db([BLANK, start + text]), step("rasterize"), annotate=[1])[1].sum() == 81
    braced = np.ones((2, 2, 16), np.int16)
    assert picpac.encode_raw(braced)[:1] == b"{"
    assert_array_equal(facets(db([BLANK, braced]), annotate=[1])[1][0], braced)


def test_rgb_gives_rgba_in_both_orders(db):
    bgra = noise(5, 6, 4)
    for dtype in ("uint8", "float32"):
        config = {"colorspace": "RGB", "dtype": dtype}
        assert_array_equal(facets(db([png(bgra)]), **config)[0][0], bgra[..., [2, 1, 0, 3]])
        assert_array_equal(facets(db([png(bgra)]), order="NCHW", **config)[0][0], bgra.transpose(2, 0, 1)[[2, 1, 0, 3]])


def test_clip_needs_no_max(db):
    assert facets(db([BLANK]), step("clip", round=32))[0].shape == (1, 32, 32, 1)
    assert facets(db([BLANK]), step("clip", min=44))[0].shape == (1, 44, 48, 1)


def test_clip_keeps_the_corner_or_the_centre(db):
    image = noise(10, 21, 1)
    corner, centre = (facets(db([image]), step("clip", size=15, center=center))[0][0] for center in (False, True))
    assert_array_equal(corner, np.pad(image[:, :15], [(0, 5), (0, 0), (0, 0)]))
    assert_array_equal(centre, np.pad(image[:, 3:18], [(2, 3), (0, 0), (0, 0)]))


def test_combinators_run_their_lists(db):
    def add(value):
        return step("augment.add", min1=value, max1=value)

    def counts(transform):
        (images,) = facets(db([BLANK[:1, :1]]), transform, perturb=True, loop=True, batch=3000)
        return np.bincount(images.ravel(), minlength=8) / 3000

    sometimes = step("sometimes", chance=0.3, transforms=[add(1), add(2)])
    assert_allclose(counts(sometimes), [0.7, 0, 0, 0.3, 0, 0, 0, 0], atol=0.03)
    some_of = step("some_of", count=2, transforms=[add(1), add(2), add(4)])
    assert_allclose(counts(some_of), np.array([0, 0, 0, 1, 0, 1, 1, 0]) / 3, atol=0.03)
    in_order = step("some_of", count=2, transforms=[add(6), step("normalize", std=3)])
    assert counts(in_order)[2] == 1


def test_clip_square_and_affine_work(db):
    image = noise(10, 21, 1)
    assert_array_equal(facets(db([image]), step("clip_square", shift=2))[0][0], image[:, 5:15])
    ramp = np.arange(1, 22, dtype=np.uint8)[None].repeat(10, 0)
    (shifted,) = facets(db([ramp]), step("clip_square", shift=2), perturb=True, loop=True, batch=100)
    assert set(shifted[:, 5, 0, 0]) == {4, 5, 6, 7, 8}

    # Three points give the drawn matrix, by which OpenCV then moves the image.
    smooth = cv2.GaussianBlur(noise(40, 48), (0, 0), 2)
    points = np.float32([[20, 16], [30, 16], [20, 24]])
    path = db([smooth, [shape("point", x=x / 48, y=y / 40) for x, y in points.tolist()]])
    affine = step("augment.affine", rotate=30, scale=0.2, shear=15, shift=3, border_type="reflect")
    images, _, rows = facets(
        path, affine, step("box_feature"), step("drop"), annotate=[1], perturb=True, loop=True, batch=8
    )
    matrices = np.array([cv2.getAffineTransform(points, moved.copy()) for moved in rows[:, 3:5].reshape(8, 3, 2)])
    for warped, matrix in zip(images, matrices, strict=True):
        assert_allclose(warped[..., 0], cv2.warpAffine(smooth, matrix, (48, 40), borderMode=4), atol=2)
    scales = np.sqrt(np.linalg.det(matrices[:, :, :2]))
    assert 0.8 <= scales.min() < 0.97 and 1.03 < scales.max() <= 1.2 and matrices[:, 1, 0].std() > 0.1


def test_ellipses_and_rotated_rects_are_drawn_and_bounded(db):
    ellipse, arect = (
        shape("ellipse", x=0.125, y=0.25, width=0.75, height=0.5),
        shape("arect", x=24, y=20, w=30, h=10, a=0.6),
    )
    path = db([BLANK, [ellipse]], [BLANK, [arect]])
    _, masks, rows = facets(path, step("box_feature"), step("rasterize"), annotate=[1], batch=2)
    corners = cv2.boxPoints(((24, 20), (30, 10), np.degrees(0.6)))
    expected = [
        cv2.ellipse(BLANK.copy(), (24, 20), (18, 10), 0, 0, 360, 1, -1),
        cv2.fillPoly(BLANK.copy(), [np.rint(corners).astype(np.int32)], 1),
    ]
    for mask, reference in zip(masks, expected, strict=True):
        assert (mask[..., 0] != reference).sum() < 0.04 * reference.sum()
    assert_allclose(rows[:, 3:], [[6, 10, 42, 30], [*corners.min(axis=0), *corners.max(axis=0)]], atol=1e-4)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_flip_color_inverts_every_channel(db, dtype):
    image = noise(4, 5, 3)
    (images,) = facets(db([image]), step("augment.flip_color"), perturb=True, loop=True, batch=2, dtype=dtype)
    assert_array_equal(images, [image, 255 - image])


def test_scaling_invents_no_classes(db):
    board = (np.indices((40, 48)).sum(axis=0) % 2 * 7).astype(np.uint8)
    scaled = stream(db([BLANK, png(board)]), step("augment.scale", range=0.4), annotate=[1], perturb=True, loop=True)
    assert {value for _ in range(5) for value in np.unique(scaled.next()[2])} == {0, 7}


def test_a_flipped_mask_stays_on_its_pixels(db):
    halves = shape("rect", x=4.5 / 48, y=0.2, width=8 / 48, height=0.1)
    path = db([BLANK, [RECT, halves, shape("point", x=0.8, y=0.7)]])
    flip = step("augment.flip", horizontal=True, vertical=True, transpose=True)
    moves = [step("clip", size=44, shift=3), flip, flip]
    config = {"annotate": [1], "perturb": True, "loop": True, "batch": 40}
    drawn_first, drawn_last = (
        facets(path, *s, **config)[1] for s in ([step("rasterize"), *moves], [*moves, step("rasterize")])
    )
    assert_array_equal(drawn_last, drawn_first)
    assert len(np.unique(drawn_last, axis=0)) > 8


@pytest.mark.parametrize("border", ["constant", "replicate", "reflect"])
def test_erosion_has_a_defined_border(db, border):
    mask = noise(40, 48)
    for radius, iterations in ((0, 1), (1, 1), (2, 3), (50, 1)):
        erode = step("erode_mask", radius=radius, iterations=iterations, border_type=border)
        expected = cv2.erode(mask, np.ones((2 * radius + 1,) * 2, np.uint8), iterations=iterations)
        assert_array_equal(facets(db([BLANK, mask]), erode, annotate=[1])[1][0, ..., 0], expected)


def test_the_palette_follows_the_seed(db):
    path = db([BLANK, [shape("rect", x=i / 48, y=j / 40, width=0, height=0) for i in range(48) for j in range(8)]])
    first, again, other = (
        facets(path, step("rasterize", channels=3, use_palette=True), annotate=[1], seed=seed)[1] for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any() and len(np.unique(first[0, :8].reshape(-1, 3), axis=0)) == 20


def test_keypoints_take_any_number_of_classes_and_check_labels(db):
    path = db([BLANK, [shape("point", 5, x=0.5, y=0.5)]])
    *_, mask, offsets = facets(path, step("keypoints.basic", classes=5), step("drop"), annotate=[1])
    assert mask.sum(axis=(0, 1, 2)).tolist() == [0, 0, 0, 0, 81]
    assert offsets[0, 18, 27].tolist() == [0] * 8 + [-3, 2]
    with pytest.raises(tp.DataError, match=r"record 0: keypoints\.basic: a shape has the label 5"):
        facets(path, step("keypoints.basic", classes=4), annotate=[1])


def test_a_thin_box_is_encoded(db):
    thin, flat = (
        shape("rect", x=9.75 / 48, y=0.25, width=0.5 / 48, height=0.5),
        shape("rect", x=0, y=0, width=1, height=0),
    )
    maps = facets(db([BLANK, [thin, flat]]), step("anchors.dense.box", weighted=True), step("drop"), annotate=[1])[2:]
    assert maps[0][0, 20, 10] == 1 and all(np.isfinite(values).all() for values in maps)
    assert_allclose(maps[2][0, 20, 10], [0, 0, 0.5, 20], atol=1e-5)


def test_boxes_outside_are_dropped_and_an_empty_feature_keeps_its_width(db):
    outside = [
        shape("rect", x=x, y=y, width=0.3, height=0.3) for x, y in ((-0.4, 0.1), (1, 0.1), (0.1, -0.5), (0.1, 1.2))
    ]
    crossing = shape("rect", x=-0.25, y=0.5, width=0.5, height=1)
    batches = stream(
        db([BLANK, [*outside, crossing]], [BLANK, outside]), step("box_feature"), step("drop"), annotate=[1]
    )
    assert batches.next()[3].tolist() == [[0, 1, 0, 0, 20, 12, 39]]
    assert batches.next()[3].shape == (0, 7)


def test_the_bindings_take_bytes_plain_arrays_and_several_priors():
    image = noise(4, 5, 3)
    for data in (png(image), bytearray(png(image)), cv2.imencode(".png", image)[1]):
        assert_array_equal(picpac.ImageLoader({}).load_binary(data)[0], image)
    prob, params = np.zeros((3, 4, 2)), np.zeros((3, 4, 8))
    prob[1, 2], params[1, 2] = [0.6, 0.9], [0, 0, 2, 2, 1, 0, 12, 6]
    canvas = np.zeros((12, 16, 3), np.float32)
    boxes = picpac.BoxProposal(4, 0.5, 0.5).apply(prob, params, canvas)
    assert boxes.tolist() == [[3, 1, 15, 7], [7, 3, 9, 5]]
    assert canvas[1, 3].tolist() == [255, 0, 0] and canvas.sum() == 255 * (36 + 8)
    circles = picpac.CircleProposal(4, 0.5, 0.5).apply(prob, params[..., [0, 1, 2, 4, 5, 6]], canvas)
    assert circles.tolist() == [[9, 4, 12]]
