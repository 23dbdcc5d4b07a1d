"""tfpicpac.loaders.picpac beyond the recorded cases: against OpenCV, and as a stream, a loader and a plug-in host."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from engine import encode
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from picpac_streams import GOLDEN, facets, ids, noise, png, shape, step, stream, write
from simd import on_both_paths

import tfpicpac as tp
from tfpicpac.loaders import picpac
from tfpicpac.loaders.picpac import _plugins

BORDERS = {"constant": cv2.BORDER_CONSTANT, "replicate": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101}
FLIP = step("augment.flip", horizontal=True, vertical=True, transpose=True)


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """A database of one JPEG with a seek index's worth of bytes, and a label image."""
    image = cv2.imencode(".jpg", cv2.resize(noise(40, 50, 3), (150, 117), interpolation=cv2.INTER_CUBIC))[1]
    mask = noise(117, 150)
    return (
        write(tmp_path_factory.mktemp("photo") / "photo.db", [image.tobytes(), png(mask)]),
        cv2.imdecode(image, 1),
        mask,
    )


def numbers(seed):
    while True:
        yield (seed := seed * 16807 % (2**31 - 1))


def with_opencv(image, transform, drawn, interpolation):
    height, width = image.shape[:2]
    if transform["type"] == "resize":
        return cv2.resize(image, (transform["width"], transform["height"]), interpolation=interpolation)
    if transform["type"] == "augment.flip":
        image = image[:, ::-1] if next(drawn) % 2 else image
        image = image[::-1] if next(drawn) % 2 else image
        return np.ascontiguousarray(image.swapaxes(0, 1) if next(drawn) % 2 else image)
    size = transform["size"]
    x, y = (next(drawn) % (abs(side - size) + 1) * (1 if side > size else -1) + 200 for side in (width, height))
    padded = cv2.copyMakeBorder(image, *[200] * 4, cv2.BORDER_CONSTANT, value=[transform["pad"]] * 3)
    return padded[y : y + size, x : x + size]


sides = st.integers(1, 200)
moves = st.one_of(
    st.just(FLIP),
    st.builds(step, st.just("resize"), width=sides, height=sides),
    st.builds(step, st.just("random_square_clip"), size=sides, pad=st.sampled_from([0, 9, -1.5])),
)


@settings(max_examples=120)
@given(st.lists(moves, max_size=4), st.integers(1, 10**6), st.sampled_from(["uint8", "float32"]), st.booleans())
def test_putting_work_off_changes_no_pixels(photo, transforms, seed, dtype, cache):
    path, image, mask = photo
    ours = facets(path, *transforms, annotate=[1], perturb=True, seed=seed, dtype=dtype, cache=cache, threads=1)
    resizes = sum(transform["type"] == "resize" for transform in transforms)
    for facet, expected, interpolation in zip(ours, (image.astype(dtype), mask), (1, 0), strict=True):
        drawn = numbers(seed)
        for transform in transforms:
            expected = with_opencv(expected, transform, drawn, interpolation)
        most = resizes * interpolation * (1 if dtype == "uint8" else 3e-3)
        assert_allclose(facet[0], expected.reshape(*expected.shape[:2], -1), atol=most, rtol=0)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int32"])
def test_warping_only_what_is_kept_changes_no_pixels(photo, border, dtype):
    steps = [step("augment.rotate", range=180, border_type=border), step("augment.scale", range=0.4)]
    steps += [step("augment.add", range=30), FLIP, step("random_square_clip", size=50)]
    finish = step("pyramid", count=1)  # which needs all of the image
    config = {"perturb": True, "loop": True, "batch": 1, "dtype": dtype}
    lazy, eager = (
        stream(photo[0], *steps, **config),
        stream(photo[0], *[s for one in steps for s in (one, finish)], **config),
    )
    for _ in range(6):
        difference = np.abs(lazy.next()[1].astype(float) - eager.next()[1])
        assert difference.max() <= 2 and difference.mean() < 0.01


def test_both_simd_paths_give_equal_floats(photo):
    def run():
        steps = [
            step("resize", size=99),
            step("clip", size=99),
            step("augment.rotate", range=40),
            step("scale", scale=1.3),
        ]
        return [facets(photo[0], *steps[k:], perturb=True, dtype="float32")[0].tobytes() for k in (0, 1)]

    fast, portable = on_both_paths(run)
    assert fast == portable


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "uint16"])
def test_borders_match_opencv(photo, border, dtype, each_simd_path):
    path, image, mask = photo
    image, mode = image.astype(dtype), BORDERS[border]
    config = {"annotate": [1], "perturb": True, "dtype": dtype}
    turned, turned_mask = facets(path, step("augment.rotate", min=-33, max=-33, border_type=border), **config)
    matrix = cv2.getRotationMatrix2D((75, 58), -33, 1)
    difference = np.abs(turned[0] - cv2.warpAffine(image, matrix, (150, 117), borderMode=mode).astype(float))
    assert difference.max() <= 7 and difference.mean() < 0.6
    assert (turned_mask[0, ..., 0] != cv2.warpAffine(mask, matrix, (150, 117), flags=0, borderMode=mode)).mean() < 0.003

    blurred, same = facets(path, step("augment.blur", min=2.6, max=2.6, border_type=border), **config)
    expected = cv2.GaussianBlur(image.astype(float), (9, 9), 2.6, borderType=mode)
    assert_allclose(blurred[0], expected, atol=1e-3 if dtype == "float32" else 0.6)
    assert_array_equal(same[0, ..., 0], mask)

    padded, _ = facets(path, step("clip", size=500, center=True, border_type=border), **config)
    assert_array_equal(padded[0], cv2.copyMakeBorder(image, 191, 192, 175, 175, mode), strict=True)


@pytest.mark.parametrize("code", ["BGR2GRAY", "BGR2RGB", "BGR2HSV", "HSV2BGR", "BGR2Lab", "Lab2BGR"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_colour_spaces_match_opencv(code, dtype, each_simd_path):
    image = noise(64, 64, 3) if dtype == "uint8" else noise(64, 64, 3) / np.float32(255)
    if not code.startswith("BGR"):
        image = cv2.cvtColor(image, getattr(cv2, f"COLOR_BGR2{code[:3]}"))
    loader = picpac.ImageLoader({"dtype": dtype, "transforms": [step("colorspace", code=code)]})
    most = 2 if dtype == "uint8" else {"BGR2Lab": 0.6, "BGR2HSV": 0.02}.get(code, 2e-3)
    expected = cv2.cvtColor(image, getattr(cv2, f"COLOR_{code}")).reshape(64, 64, -1)
    assert_allclose(loader.load_binary(picpac.encode_raw(image))[0], expected, atol=most, rtol=0)


@pytest.mark.parametrize("thickness", [-1, 1, 2, 5])
def test_polygons_match_opencv(tmp_path, thickness):
    rings = np.random.default_rng(1).integers(5, 95, (30, 5, 2), np.int32)
    blank = np.zeros((100, 100), np.uint8)
    records = [
        [blank, [shape("polygon", points=[{"x": x / 100, "y": y / 100} for x, y in ring.tolist()])]] for ring in rings
    ]
    _, masks = facets(write(tmp_path / "db", *records), step("rasterize", thickness=thickness), annotate=[1], batch=30)
    for mask, ring in zip(masks, rings, strict=True):
        canvas = blank.copy()
        cv2.fillPoly(canvas, [ring], 1) if thickness < 0 else cv2.polylines(canvas, [ring], True, 1, thickness)
        assert (mask[..., 0] != canvas).mean() <= (0 if thickness == 1 else 0.01)


def test_huge_shapes_cost_no_more_than_the_canvas(tmp_path):
    corners = [{"x": x, "y": y} for x, y in ((-1e7, -1e7), (1e7, -9e6), (0, 1e7))]
    far = shape("point", x=1e8, y=0)
    path = write(tmp_path / "db", [noise(30, 30), [shape("polygon", points=corners)]], [noise(30, 30), [far]])
    for thickness, value in ((-1, 1), (1, 0), (999, 0)):
        drawing = stream(path, step("rasterize", thickness=thickness), annotate=[1])
        assert (drawing.next()[2] == value).all()
    with pytest.raises(tp.DataError, match=r"record 1: .* coordinates are fractions"):
        drawing.next()


def test_an_image_stays_aligned_with_its_mask_and_shapes(tmp_path):
    outline = [(0.2, 0.15), (0.8, 0.3), (0.55, 0.5), (0.7, 0.85), (0.25, 0.7)]
    mask = cv2.fillPoly(
        np.zeros((100, 120), np.uint8), [np.rint(np.multiply(outline, (120, 100))).astype(np.int32)], 200
    )
    path = write(
        tmp_path / "db", [png(mask), png(mask), [shape("polygon", 200, points=[{"x": x, "y": y} for x, y in outline])]]
    )
    transforms = [
        FLIP,
        step("augment.rotate", range=180),
        step("clip", size=80, shift=9),
        FLIP,
        step("rasterize", index=2),
    ]
    images, stored, drawn = facets(path, *transforms, annotate=[1, 2], perturb=True, loop=True, batch=32)
    assert len(np.unique(stored, axis=0)) == 32 and set(np.unique(stored)) == {0, 200}
    solid = np.isin(images, (0, 200))
    assert solid.mean() > 0.9 and (images == stored)[solid].all()
    centres = [[np.argwhere(one[..., 0] > 100).mean(axis=0) for one in masks] for masks in (images, drawn)]
    assert np.linalg.norm(np.subtract(*centres), axis=1).mean() < 0.45


def test_shuffles_of_many_records_are_picpacs(tmp_path):
    for count, start in ((10, [8, 4, 3]), (46340, [26609, 43787]), (46341, [5569, 30259])):
        # Oversampling one group leaves out the second shuffle.
        path = tmp_path / f"{count}.db"
        with picpac.Writer(path, picpac.COMPACT) as writer:
            for _ in range(count):
                writer.append(0, b"x")
        assert ids(path, shuffle=True, oversample=True)[: len(start)] == start


def test_batches_do_not_depend_on_threads_or_look_ahead():
    def run(**tuning):
        looping = stream(GOLDEN / "png.db", step("augment.add", range=50), loop=True, perturb=True, batch=3, **tuning)
        batches = [looping.next() for _ in range(4)] + list(itertools.islice(looping, 4))  # which rewinds
        return np.array([images for _, images in batches])

    assert_array_equal(run(threads=1, preload=0), run(threads=5, preload=200, cache=False))


def test_reset_keeps_the_order_and_draws_anew():
    finite = stream(GOLDEN / "png.db", step("augment.add", range=50), shuffle=True, seed=1, perturb=True, batch=5)
    ((meta, first),), ((again, second),) = list(finite), list(finite)
    assert meta.ids.tolist() == again.ids.tolist() != sorted(meta.ids) and (first != second).mean() > 0.5
    assert list(stream(GOLDEN / "empty.db", loop=True)) == []


def test_dropped_streams_leave_no_threads():
    before = psutil.Process().num_threads()
    for _ in range(20):
        facets(GOLDEN / "png.db", loop=True)
    assert psutil.Process().num_threads() <= before + 4


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on_with_the_stream():
    looping = stream(GOLDEN / "classes.db", loop=True, preload=2)
    looping.next()
    time.sleep(0.2)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit([int(looping.next()[0].ids[0]) for _ in range(30)][-1])
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 30


def test_a_database_that_tfpicpac_wrote_streams(tmp_path):
    image = noise(8, 9, 3)
    with tp.Writer(tmp_path / "ours.db") as writer:
        writer.append(image, label=3)
    meta, images = stream(tmp_path / "ours.db", colorspace="RGB").next()
    assert meta.labels.tolist() == [3]
    assert_array_equal(images[0], image)


def test_the_reader_reads_by_position():
    reader = picpac.Reader(GOLDEN / "classes.db")
    assert [reader.next().id, next(reader).id, reader.read(46).id, next(iter(reader)).id] == [0, 1, 46, 0]
    for position in (-1, 47):
        with pytest.raises(IndexError, match=f"47 records, so none at {position}"):
            reader.read(position)


def test_a_refused_record_leaves_the_writer_usable(tmp_path):
    with picpac.Writer(tmp_path / "db", 0) as writer:
        for arguments in ((b"image",), (0, "text"), (0, noise(2, 2)), (b"a", b"b"), (0, *[b"a"] * 7)):
            with pytest.raises((TypeError, ValueError), match=r"field|label"):
                writer.append(*arguments)
        writer.append(np.int64(2), b"a", b"")
    assert list(picpac.Reader(tmp_path / "db")) == [(0, 2, 0, [b"a", b""])]


def test_the_loader_reads_paths_and_names_bad_ones(tmp_path):
    image = noise(6, 7, 3)
    (tmp_path / "good.png").write_bytes(png(image))
    (tmp_path / "bad.png").write_bytes(png(image)[:60])
    loader = picpac.ImageLoader({"db": "ignored", "batch": 32, "colorspace": "RGB"})
    assert_array_equal(loader.load_path(tmp_path / "good.png")[0], image[..., ::-1])
    with pytest.raises(tp.DataError, match=r"bad\.png"):
        loader.load_path(tmp_path / "bad.png")
    with pytest.raises(ValueError, match="must leave one image facet"):
        picpac.ImageLoader({"transforms": [step("mask")]}).load_binary(png(image))


def test_dump_saves_the_first_batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"annotate": [1], "batch": 2, "dump": 1, "order": "NCHW", "colorspace": "RGB", "dtype": "float32"}
    list(stream(GOLDEN / "boxes.db", step("box_feature"), step("rasterize"), **config))
    assert sorted(os.listdir("picpac_dump")) == ["0_0_0.png", "0_0_1.png", "0_1_0.png", "0_1_1.png"]
    assert_array_equal(cv2.imread("picpac_dump/0_0_1.png"), facets(GOLDEN / "boxes.db", batch=2)[0][1])


SECOND_PLUGIN = """
#include <string.h>
#include "tfpicpac_transform.h"
static const char* apply(const void* state, const float* random, tfpicpac_sample* sample) {
  tfpicpac_shape* shape = sample->facets[1].shapes;
  for (int i = 0; i < shape->point_count; ++i) shape->points[2 * i] += 10;
  shape->label = 7;
  if (sample->replace(sample, 9, TFPICPAC_LABEL, TFPICPAC_UINT8, 1, 1, 1)) return "took a bad index";
  float* row = sample->replace(sample, sample->facet_count, TFPICPAC_FEATURE, TFPICPAC_FLOAT32, 1, 2, 1);
  row[1] = sample->facets[0].width;
  return 0;
}
const char* tfpicpac_transform_factory(const tfpicpac_config* config, tfpicpac_transform* transform) {
  if (!strcmp(config->type, "cutout") || strstr(config->json, "mine")) transform->apply = apply;
  return 0;
}
"""


def test_plugins_add_and_override_transforms(tmp_path, monkeypatch):
    monkeypatch.setattr(_plugins, "_libraries", [])
    (tmp_path / "second.c").write_text(SECOND_PLUGIN)
    (tmp_path / "old.c").write_text("void* transform_factory(void* json) { return 0; }")
    for source in (Path(__file__).parents[2] / "examples/picpac_cutout.c", tmp_path / "second.c", tmp_path / "old.c"):
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-I{picpac.get_include()}", source, "-o", tmp_path / f"{source.stem}.so"],
            check=True,
        )
    with pytest.raises(ValueError, match="must be ported"):
        picpac.load_transform_library(tmp_path / "old.so")
    with pytest.raises(FileNotFoundError):
        picpac.load_transform_library(tmp_path / "absent.so")
    picpac.load_transform_library(tmp_path / "picpac_cutout.so")
    picpac.load_transform_library(tmp_path / "second.so")

    path = write(tmp_path / "db", [np.ones((20, 30, 3), np.uint8), [shape("point", x=0.5, y=0.5)]])
    (images,) = facets(path, step("cutout", size=4), perturb=True, loop=True, batch=8, dtype="float32")
    assert (images == 0).sum(axis=(1, 2, 3)).tolist() == [48] * 8 and len(np.unique(images, axis=0)) > 4
    assert facets(path, step("cutout"))[0].all()
    with pytest.raises(ValueError, match="cutout: `size` must be"):
        stream(path, step("cutout", size=0))
    with pytest.raises(tp.DataError, match="record 0: cutout: the image is smaller"):
        facets(path, step("cutout", size=25), perturb=True)

    transforms = [step("resize", size=5, whose="mine"), step("box_feature"), step("drop")]
    image, _, added, boxes = facets(path, *transforms, annotate=[1])
    assert (image.shape, added.tolist(), boxes.tolist()) == ((1, 20, 30, 3), [[0, 0, 30]], [[0, 7, 0, 25, 10, 25, 10]])


def test_an_imported_photo_is_turned_as_its_labels_are(tmp_path):
    stored = np.zeros((20, 40, 3), np.uint8)
    stored[:, :10] = 255  # the top, once it is upright
    with tp.Writer(tmp_path / "a.db") as writer:
        objects = [tp.Object(0, xyxy=(0, 0, 20, 10))]
        writer.append(encode(stored, "JPEG", orientation=6), objects=objects, filename="a.jpg")
    config = {"db": str(tmp_path / "a.db"), "batch": 1, "annotate": [1], "transforms": [{"type": "rasterize"}]}
    _, images, masks = picpac.ImageStream(config).next()
    assert images.shape == (1, 40, 20, 3) and images[masks[..., 0] > 0].mean() > 200
