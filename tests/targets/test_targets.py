"""Training targets, called on arrays and as outputs of the dataset."""

import json
import pickle
from pathlib import Path

import numpy as np
import picpac_reader
import pytest
import tensorflow as tf
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import first, write

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac.targets import Anchors, CenterHeatmaps, DenseAnchors, KeypointHeatmaps, KeypointMaps

GOLDEN = Path(__file__).parents[1] / "golden"


def golden_cases(family):
    cases = json.loads((GOLDEN / f"loaders/{family}.json").read_text())
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def retinanet_anchors(height, width, denser, fmap_strides=(8, 16, 32, 64, 128), scales=None, ratios=(0.5, 1, 2), **_):
    def cells(side):
        counts = [side // 8, side // 16, side // 32]
        for _ in range(2):
            counts.append(int((counts[-1] - 3) / 2) + 1)
        return counts

    options = {"strides": fmap_strides, "sizes": scales, "ratios": ratios, **({} if denser else {"scales": [1]})}
    return Anchors((height, width), grids=list(zip(cells(height), cells(width), strict=True)), shift=0, **options)


@golden_cases("retina_anchors")
def test_anchors_are_retinanets(case):
    wanted = np.load(GOLDEN / "loaders/retina_anchors.npz")[f"{case['name']}/out/anchors"]
    np.testing.assert_array_equal(retinanet_anchors(**case["args"]).boxes[:: case["args"]["sample_step"]], wanted)


@golden_cases("retina_targets")
def test_targets_are_retinanets(each_simd_path, case):
    file = np.load(GOLDEN / "loaders/retina_targets.npz")
    arrays = {key: file[f"{case['name']}/out/{key}"] for key in case["outputs"]}
    boxes, labels = file[f"{case['name']}/in/boxes"], file[f"{case['name']}/in/class_ids"] - 1
    anchors = retinanet_anchors(**case["args"])
    found = anchors(boxes, labels, box_format="yxyx")
    if case.get("defect") in ("R1", "R2"):  # the original fails on no boxes, or on a first one that no anchor touches
        np.testing.assert_equal(found, anchors(boxes[1:], labels[1:], box_format="yxyx"))
        assert (found["labels"] != -1).any() == (len(boxes) > 1) and np.isfinite(found["offsets"]).all()
        return
    wanted = np.choose(arrays["indicators"] + 1, [-1, -2, arrays["class_ids"].argmax(-1)])
    np.testing.assert_array_equal(found["labels"], wanted)
    np.testing.assert_allclose(found["offsets"], arrays["offsets"], atol=1e-5)


def intersections(anchors, boxes):
    sides = np.minimum(anchors[:, None, 2:], boxes[:, 2:]) - np.maximum(anchors[:, None, :2], boxes[:, :2])
    return np.maximum(sides, 0).prod(-1)


def areas(boxes):
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def match_by_matrix(anchors, boxes, crowds, negative, positive, force):
    shared = intersections(anchors, boxes)
    ious = shared / (areas(anchors)[:, None] + areas(boxes) - shared)
    most, nearest = ious.max(1), ious.argmax(1)
    matches = np.select([(most < negative) | (most == 0), most < positive], [-1, -2], nearest)
    if force == "ties":
        forced = ((ious == ious.max(0)) & (ious > 0)).any(1)
        matches[forced] = nearest[forced]
    for box in range(len(boxes)) if force == "best" else ():
        if ious[:, box].max() > 0:
            anchor = ious[:, box].argmax()
            matches[anchor], ious[anchor] = box, 0
    in_crowd = (intersections(anchors, crowds) >= 0.5 * areas(anchors)[:, None]).any(1)
    return np.where(in_crowd & (matches == -1), -2, matches)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 999),
    st.sampled_from([(0.4, 0.5), (0.3, 0.7), (0.5, 0.5), (0, 0.2), (1, 1)]),
    st.sampled_from(["ties", "best", None]),
    st.booleans(),
)
def test_matches_are_those_of_the_whole_matrix(each_simd_path, seed, limits, force, shuffled):
    random = np.random.default_rng(seed)
    rules = {"negative_iou": limits[0], "positive_iou": limits[1], "force": force, "offset_units": (0.1, 0.2, 0.3, 0.4)}
    anchors = Anchors((72, 100), **rules)
    if shuffled:
        anchors = Anchors((72, 100), boxes=random.permutation(anchors.boxes)[:301], **rules)
    corners = random.integers(-40, 110, (12, 2))
    boxes = np.hstack([corners, corners + np.exp(random.uniform(0, 5, (12, 2))).round()])
    boxes[5] = boxes[2]
    found = anchors(boxes, np.arange(12), box_format="yxyx", crowd=np.arange(12) >= 10)
    wanted = match_by_matrix(anchors.boxes, boxes[:10], boxes[10:], *limits, force)
    np.testing.assert_array_equal(found["labels"], wanted)
    decoded = anchors.decode(found["offsets"], box_format="yxyx")
    np.testing.assert_allclose(decoded, np.where(wanted[:, None] >= 0, boxes[wanted], anchors.boxes), atol=1e-3)


def test_a_throng_of_small_boxes_matches_as_the_whole_matrix_does():
    anchors, corners = Anchors(64), np.random.default_rng(0).integers(0, 60, (300, 2))
    boxes = np.hstack([corners, corners + 4.0])
    found = anchors(boxes, np.arange(300), box_format="yxyx")
    np.testing.assert_array_equal(found["labels"], match_by_matrix(anchors.boxes, boxes, boxes[:0], 0.4, 0.5, "ties"))


FORMATS = {
    "xyxy": [10, 20, 50, 40],
    "yxyx": [20, 10, 40, 50],
    "xywh": [10, 20, 40, 20],
    "center_yxhw": [30, 30, 20, 40],
    "rel_yxyx": [0.25, 0.1, 0.5, 0.5],
    "rel_center_xywh": [0.3, 0.375, 0.4, 0.25],
}


@pytest.mark.parametrize("name", FORMATS)
def test_boxes_go_in_and_come_out_in_any_format(name):
    anchors = pickle.loads(pickle.dumps(Anchors((80, 100), boxes=[[22, 10, 42, 42], [0, 0, 8, 8]])))
    found = anchors([FORMATS[name]], [7], box_format=name)
    assert found["labels"].tolist() == [7, -1]
    np.testing.assert_allclose(found["offsets"][0], [-0.1, 0.125, 0, np.log(1.25)], atol=1e-6)
    np.testing.assert_allclose(anchors.decode(found["offsets"], box_format=name)[0], FORMATS[name], 1e-5)


def picpac_shapes(record, size):
    """Bounds and labels, from PicPac's JSON."""
    bounds, labels = [], []
    for shape in json.loads(record or "{}").get("shapes", []):
        place = shape["geometry"]
        points = [[point["x"], point["y"]] for point in np.hstack(place.get("points", [place]))]
        low, high = np.min(points, 0), np.max(points, 0) + np.array([place.get("width", 0), place.get("height", 0)])
        bounds.append([*low * size[::-1], *high * size[::-1]])
        labels.append(shape.get("label", 1) - 1)
    return np.reshape(bounds, (-1, 4)), np.array(labels, int)


PRIORS = {"priors": [[12, 10], [18, 12], [10, 16]], "lower": 0.3, "upper": 0.5, "weighted": True, "params_default": 1}
PICPAC_TARGETS = {
    "anchors_box": ("boxes", DenseAnchors((32, 48), stride=2)),
    "anchors_box_priors": ("boxes", DenseAnchors((32, 48), stride=4, **PRIORS)),
    "anchors_circle": ("boxes", DenseAnchors((32, 48), "circle")),
    "anchors_point": ("points", DenseAnchors((32, 48), "point", stride=2, lower=0.05, upper=0.25)),
    "keypoints": ("points", KeypointMaps((32, 48), 1, num_classes=2)),
    "keypoints_downsize": ("points", KeypointMaps((32, 48), 1, num_classes=2, stride=4, radius=6.5)),
}


@pytest.mark.parametrize("name", PICPAC_TARGETS)
def test_dense_anchors_and_keypoint_maps_are_picpacs(name):
    (database, target), wanted = PICPAC_TARGETS[name], np.load(GOLDEN / f"picpac/expected/{name}.npz")
    records = picpac_reader.read(GOLDEN / f"picpac/db/{database}.db")
    assert len(records) == len(wanted["b0.ids"])
    for index, record in enumerate(records):
        bounds, labels = picpac_shapes(b"".join(record.fields[1:2]), np.array([32, 48]))
        if isinstance(target, KeypointMaps):
            found = target(np.hstack([bounds[:, :2], np.ones((len(bounds), 1))])[:, None], labels)
        else:
            found = target(bounds, box_format="xyxy")
        for facet, part in enumerate(found.values(), 2):
            np.testing.assert_allclose(part, wanted[f"b0.facet{facet}"][index], atol=1e-5, strict=True)
    if database == "points":  # the dataset clips boxes to the image, which PicPac does not
        streamed = first(GOLDEN / "picpac/db/points.db", outputs=target)
        for facet, part in enumerate(found, 2):
            np.testing.assert_allclose(streamed[part], wanted[f"b0.facet{facet}"], atol=1e-3)


def gaussian(x, y, sigma_x, sigma_y, rows=16, columns=20, stride=4):
    down, across = (np.mgrid[:rows, :columns] + 0.5) * stride
    return np.exp(-(((across - x) / sigma_x) ** 2 + ((down - y) / sigma_y) ** 2) / 2)


def test_centre_heatmaps_peak_in_the_centres_cell():
    boxes = [[5, 10, 45, 31], [21, 17, 30, 24], [30, 10, 70, 50], [0, 0, 12, 8], [70, 0, 100, 9]]
    found = CenterHeatmaps((62, 80), 3, spread=0.2)(boxes, [2, 0, 2, 0, 1], box_format="xyxy", crowd=[0, 0, 0, 1, 0])
    two = np.maximum(gaussian(26, 22, 8, 4.2), gaussian(50, 30, 8, 8))
    np.testing.assert_allclose(found["heatmaps"], np.dstack([gaussian(26, 22, 1.8, 1.4), 0 * two, two]), atol=4e-4)
    assert np.argwhere(found["heatmaps"] == 1).tolist() == [[5, 6, 0], [5, 6, 2], [7, 12, 2]]
    assert np.argwhere(found["box_weights"]).tolist() == [[5, 6], [7, 12]]
    assert found["sizes"][5, 6].tolist() == [7, 9] and found["offsets"][5, 6].tolist() == [0.125, 0.375]
    assert not found["heatmap_weights"][:2, :3].any() and found["heatmap_weights"].sum() == 16 * 20 - 6


def test_keypoint_heatmaps_have_a_gaussian_on_each_labelled_point():
    people = [[[10.3, 20.7, 2], [5, 5, 0], [79, 1, 1]], [[30, 30, 1], [np.nan, 5, 2], [0, 0, 0]], [[60, 9, 2]] * 3]
    found = KeypointHeatmaps((64, 80), 3, sigma=1.5)(people, [0, 0, -1])
    both = np.maximum(gaussian(10.3, 20.7, 6, 6), gaussian(30, 30, 6, 6))
    np.testing.assert_allclose(found["heatmaps"], np.dstack([both, 0 * both, gaussian(79, 1, 6, 6)]), atol=4e-4)
    assert found["weights"].tolist() == [1, 0, 1]


BOX_TARGETS = [Anchors((48, 64)), CenterHeatmaps((48, 64), 2), DenseAnchors((48, 64), "circle", weighted=True)]
KEYPOINT_TARGETS = [KeypointHeatmaps((48, 64), 2), KeypointMaps((48, 64), 2, stride=2)]


@pytest.mark.parametrize("target", BOX_TARGETS, ids=lambda target: type(target).__name__)
@pytest.mark.parametrize("boxes", [[], [[0, 0, 0, 0]], [[30, 30, 5, 5]], [[0, 0, np.inf, 9]], [[np.nan, 0, 9, 9]]])
def test_without_a_usable_box_all_is_background(target, boxes):
    blank = {"labels": -1, "heatmap_weights": 1, "anchor_weights": 1}
    for name, part in target(boxes, box_format="xyxy").items():
        assert part.size and (part == blank.get(name, 0)).all()


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    def person(label, x, y, **flags):
        return tp.Object(label, xyxy=(x, y, x + 30, y + 36), keypoints=[[x + 8, y + 9, 2], [x + 20, y + 9, 2]], **flags)

    lists = [
        [person(0, 10, 8), person(1, 55, 30), person(1, 0, 40, crowd=True)],
        [],
        [tp.Object(0, xyxy=(0, 0, 0, 0))],
        [person(1, 40, 20, difficult=True)],
    ]
    records = [{"image": np.zeros((80, 100, 3), "uint8"), "objects": objects} for objects in lists]
    return write(tmp_path_factory.mktemp("people") / "people.db", records, keypoint_names=["left_eye", "right_eye"])


def test_the_dataset_makes_targets_from_the_transformed_objects(people):
    steps = [T.RandomFlip(p=1), T.RandomAffine(rotation=20), T.RandomResizedCrop((48, 64), scale=(0.7, 1))]
    names = ("bounding_boxes", "crowd", "keypoints", tuple(BOX_TARGETS), tuple(KEYPOINT_TARGETS))
    boxes, crowd, keypoints, of_boxes, of_keypoints = first(people, steps, outputs=names, box_format="xywh")
    wanted = [target(**boxes, box_format="xywh", crowd=crowd) for target in BOX_TARGETS]
    wanted += [target(keypoints, np.where(crowd, -1, 0)) for target in KEYPOINT_TARGETS]
    for found, parts in zip([*of_boxes, *of_keypoints], wanted, strict=True):
        for name, part in parts.items():
            assert part[0].any()
            np.testing.assert_allclose(found[name], part, atol=1e-4, strict=True)
    assert set(of_boxes[0]["labels"][0]) == {-2, -1, 0, 1}
    alone = first(people, steps, outputs=KEYPOINT_TARGETS[0])  # left and right swap without the output "keypoints" too
    np.testing.assert_array_equal(alone["heatmaps"], of_keypoints[0]["heatmaps"])


def test_images_without_objects_train_as_background(people):
    dataset = tp.dataset(
        people.path,
        outputs=(Anchors((80, 100)), "bounding_boxes"),
        box_format="xyxy",
        ragged=True,
        shuffle=False,
        batch_size=4,
    )
    assert dataset.element_spec[0]["offsets"].shape == [4, len(Anchors((80, 100))), 4]
    targets, boxes = next(iter(dataset))
    for image in (1, 2):
        assert boxes["boxes"][image].shape == (0, 4)
        assert (targets["labels"][image].numpy() == -1).all() and not targets["offsets"][image].numpy().any()


def test_objects_that_the_dataset_ignores_are_not_background(people):
    plain, ignoring = (
        first(people, outputs=Anchors((80, 100), sizes=[16] * 5), ignore=flag)["labels"] for flag in ((), "difficult")
    )
    assert set(plain[3]) >= {1} and set(ignoring[3]) == {-1, -2}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda db: Anchors(64)(np.ones((2, 3, 4)), np.ones((2, 4)), box_format="xyxy"), r"\(2, 3, 4\).*\(2, 4\)"),
        (lambda db: Anchors(64)(np.ones((3, 5)), box_format="xyxy"), r"\(n, 4\).*\(3, 5\)"),
        (lambda db: Anchors(64).decode(np.ones((5, 4)), box_format="xyxy"), r"\(774, 4\).*\(5, 4\)"),
        (lambda db: Anchors(64, sizes=[32]), "sizes must be a list of 5"),
        (lambda db: Anchors(64, negative_iou=0.6), "negative_iou"),
        (lambda db: Anchors(64, boxes=[[0, 0, 0, 5]]), "anchor 0 is empty"),
        (lambda db: CenterHeatmaps(100_000, 80), "use a larger stride"),
        (lambda db: Anchors(100_000), "use larger strides"),
        (lambda db: CenterHeatmaps(64, 2)([[0, 0, 9, 9]], [2], box_format="xyxy"), "label 2, but num_classes is 2"),
        (lambda db: KeypointMaps(64, 2)(np.ones((1, 3, 3))), "3 keypoints, but num_keypoints is 2"),
        (lambda db: DenseAnchors(64, "circle", priors=[(3, 4)]), "only for"),
        (lambda db: tp.dataset(db, T.Resize(32), outputs=Anchors(64)), r"\(32, 32\), but Anchors is for \(64, 64\)"),
        (lambda db: tp.dataset(db, outputs=KeypointMaps((80, 100), 17)), "num_keypoints=17"),
    ],
)
def test_wrong_arguments_are_named(people, make, message):
    with pytest.raises(ValueError, match=message):
        make(people.path)


def test_a_single_image_of_another_size_is_named(people):
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"record 0.*\(80, 100\), but the target is for \(64, 64\)"
    ):
        first(people, outputs=Anchors(64, boxes=[[0, 0, 9, 9]]), batch_size=1)


def test_a_target_cannot_be_written_in_python():
    with pytest.raises(TypeError, match=r"dataset\.map"):
        type("Mine", (tp.targets.Target,), {})(64)
