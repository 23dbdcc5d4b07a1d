"""The output "oriented_boxes". test_joint.py finds them on painted shapes after every geometric step."""

import itertools

import cv2
import numpy as np
import pytest
from scenes import load, write

import tfpicpac as tp
from tfpicpac import transforms as T

SHIP = (50, 40, 60, 14, 30)


def corners(box):
    return cv2.boxPoints((tuple(map(float, box[:2])), tuple(map(float, box[2:4])), float(box[4])))


def with_objects(folder, *objects):
    return write(folder / "a.db", [{"image": np.zeros((80, 100), np.uint8), "objects": objects}])


@pytest.fixture(scope="module")
def ship(tmp_path_factory):
    return with_objects(tmp_path_factory.mktemp("oriented"), tp.Object(0, polygons=[corners(SHIP)]))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], SHIP),
        (T.RandomFlip(p=1), (50, 40, 60, 14, -30)),
        (T.RandomRotate90([1]), (40, 50, 60, 14, -60)),
        (T.RandomAffine(rotation=(-70, -70)), (50, 40, 60, 14, -80)),
        ([T.Resize(scale=2), T.Pad(5)], (105, 85, 120, 28, 30)),
    ],
)
def test_a_rectangle_is_opencvs_with_its_longer_side_first(ship, steps, expected):
    np.testing.assert_allclose(load(ship, steps, "oriented")[0], [expected], atol=0.01)


def test_upright_boxes_and_squares_have_one_form(tmp_path):
    square = tp.Object(0, polygons=[corners((50, 40, 20, 20, 80))])
    database = with_objects(tmp_path, tp.Object(0, xyxy=(0, 0, 30, 10)), tp.Object(0, xyxy=(0, 0, 10, 30)), square)
    expected = [(15, 5, 30, 10, 0), (5, 15, 30, 10, -90), (50, 40, 20, 20, -10)]
    np.testing.assert_allclose(load(database, [], "oriented")[0], expected, atol=0.01)


def test_a_whole_outline_has_the_least_rectangle_after_any_warp(tmp_path):
    rng = np.random.default_rng(0)
    outlines = [rng.uniform((35, 28), (65, 52), (count, 2)).round(2) for count in range(4, 40)]
    database = with_objects(tmp_path, *(tp.Object(0, polygons=[outline]) for outline in outlines))
    steps = [T.RandomAffine(rotation=180, shear=20), T.RandomPerspective(0.5), T.Resize((90, 60)), T.RandomFlip()]
    batches = tp.batches(database, steps, outputs=("oriented_boxes", "matrices"), batch_size=None, repeat=True, seed=0)
    for found, matrix in itertools.islice(batches, 5):
        for box, outline in zip(found["boxes"], outlines, strict=True):
            moved = cv2.perspectiveTransform(outline[None].astype(np.float32), matrix)[0]
            assert box[2] * box[3] == pytest.approx(np.prod(cv2.minAreaRect(moved)[1]), rel=1e-3)
            assert min(cv2.pointPolygonTest(corners(box), point.tolist(), True) for point in moved) > -0.01


def test_a_cut_rectangle_keeps_its_direction_and_closes_in_on_what_is_left(ship):
    ((box,),) = load(ship, T.Crop((80, 50)), "oriented")
    length = 30 + 7 * np.tan(np.radians(30))  # along its longer edge, from its stern to the cut
    centre = np.array([50, 40]) + (length / 2 - 30) * np.array([np.cos(np.radians(30)), 0.5])
    np.testing.assert_allclose(box, (*centre, length, 14, 30), atol=0.35)


def test_they_are_the_objects_of_the_other_outputs(tmp_path):
    objects = [tp.Object(label, polygons=[corners((20 + 30 * label, 40, 30, 8, 45))]) for label in range(3)]
    options = {"outputs": ("oriented_boxes", "bounding_boxes"), "box_format": "xyxy", "min_visibility": 0.6}
    oriented, upright = next(iter(tp.batches(with_objects(tmp_path, *objects), T.Crop(80), **options)))
    assert oriented["labels"].tolist() == upright["labels"].tolist() == [[0, 1, -1]]
    np.testing.assert_allclose(oriented["boxes"], [[(20, 40, 30, 8, 45), (50, 40, 30, 8, 45), [0] * 5]], atol=0.01)


def test_augment_moves_them_as_a_dataset_does(ship):
    steps = [T.RandomAffine(rotation=(20, 20), shear=(10, 10)), T.Crop((80, 60))]
    given = {"boxes": np.float32([[SHIP, [0] * 5]]), "labels": [[0, -1]]}
    moved = tp.augment({"images": np.zeros((1, 80, 100, 1), np.uint8), "oriented_boxes": given}, steps, seed=[0, 0])
    assert moved["oriented_boxes"]["labels"].numpy().tolist() == [[0, -1]]
    np.testing.assert_allclose(moved["oriented_boxes"]["boxes"][0, :1], load(ship, steps, "oriented")[0], atol=0.01)


def test_they_map_back_to_the_photo(ship):
    steps = [T.Resize(200, letterbox=True), T.RandomFlip(), T.RandomAffine(rotation=180)]
    outputs = ("oriented_boxes", "matrices")
    found, matrices = next(iter(tp.batches(ship, steps, outputs=outputs, batch_size=8, repeat=True, seed=0)))
    np.testing.assert_allclose(tp.map_back.oriented_boxes(found["boxes"], matrices), [[SHIP]] * 8, atol=0.01)
