"""CopyPaste. test_joint.py puts it into random chains with every kind of label."""

import numpy as np
import pytest
from engine import noise
from scenes import bounds, load, write

import tfpicpac as tp
from tfpicpac import transforms as T

ALL = [T.CopyPaste(1)]


def outlined(label, box, **options):
    x0, y0, x1, y1 = box
    return tp.Object(label, polygons=[[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]], **options)


def pair(tmp_path, beneath, above, **options):
    """Two images of 40x60. The first one's partner is the second."""
    records = [{"image": noise(40, 60, seed=n), "objects": objects} for n, objects in enumerate([beneath, above])]
    return write(tmp_path / "a.db", records, **options)


def first(db, steps, outputs, **options):
    return next(iter(tp.batches(db.path, steps, outputs=outputs, shuffle=False, seed=0, batch_size=1, **options)))


def test_pixels_masks_and_a_larger_target_are_pasted_along_the_same_outline(tmp_path):
    disc = np.hypot(*(np.indices((40, 60)) - [[[18]], [[33]]])) < 11
    images, masks = [noise(40, 60, seed=n) for n in range(2)], [noise(40, 60, 1, seed=n) for n in range(2)]
    records = [
        {"image": image, "mask": mask[..., 0], "target": image.repeat(2, 0).repeat(2, 1), "objects": objects}
        for image, mask, objects in zip(images, masks, [[], [tp.Object(0, mask=disc)]], strict=True)
    ]
    image, mask, target, instances = load(write(tmp_path / "a.db", records), ALL, "image mask target instances")
    assert np.array_equal(image, np.where(disc[..., None], images[1], images[0]))
    assert np.array_equal(mask, np.where(disc[..., None], masks[1], masks[0]))
    assert np.array_equal(target, image.repeat(2, 0).repeat(2, 1))
    assert np.array_equal(instances, [disc])


def test_what_is_covered_is_cut_from_the_labels_beneath(tmp_path):
    joints = [(8, 8, 2), (25, 8, 2), (0, 0, 0)]
    beneath = [
        outlined(0, (5, 5, 30, 15), keypoints=joints),
        outlined(1, (22, 18, 28, 22)),  # hidden
        tp.Object(2, xyxy=(30, 20, 55, 25)),
        outlined(3, (2, 32, 12, 38), xyxy=(1.5, 31, 13, 39)),  # untouched, so it keeps its stored box
    ]
    # The second keypoint lies just off its outline.
    above = [outlined(4, (20, 2, 40, 30), keypoints=[(25, 8, 2), (42, 10, 1), (0, 0, 0)])]
    db = pair(tmp_path, beneath, above, keypoint_names=["a", "b", "c"])
    boxes, labels, instances, keypoints, drawn = load(db, ALL, "boxes labels instances keypoints drawn")
    assert labels.tolist() == [0, 2, 3, 4]
    assert boxes.tolist() == [[5, 5, 20, 15], [40, 20, 55, 25], [1.5, 31, 13, 39], [20, 2, 40, 30]]
    assert [bounds(pixels) for pixels in instances[[0, 1, 3]]] == boxes[[0, 1, 3]].tolist()
    assert np.array_equal(drawn[..., 0], np.tensordot(labels + 1, instances, 1))
    assert keypoints[0].tolist() == [[8, 8, 2], [0, 0, 0], [0, 0, 0]]
    assert keypoints[3].tolist() == [[25, 8, 2], [42, 10, 1], [0, 0, 0]]
    for least, kept in [(0.59, [0, 2, 3, 4]), (0.61, [3, 4])]:  # both that are cut keep 0.6
        found = first(db, ALL, "bounding_boxes", box_format="xyxy", min_visibility=least)["labels"]
        assert found[found >= 0].tolist() == kept


def test_only_chosen_objects_come_and_those_that_lie_on_them(tmp_path):
    above = [
        outlined(0, (10, 10, 30, 30)),
        tp.Object(1, xyxy=(15, 15, 20, 20)),  # on the first
        tp.Object(2, xyxy=(25, 10, 50, 30)),  # mostly beside it
        outlined(3, (40, 0, 60, 8), crowd=True),
        outlined(4, (40, 32, 60, 40), difficult=True),
    ]
    labels, drawn, image = load(pair(tmp_path, [], above), ALL, "labels drawn image")
    assert labels.tolist() == [0, 1]
    assert np.unique(drawn).tolist() == [0, 1, 2]
    assert bounds((image != noise(40, 60)).any(-1)) == [10, 10, 30, 30]


def test_each_object_is_pasted_by_itself_with_the_share_as_its_chance(tmp_path):
    db = pair(tmp_path, [], [outlined(n, (6 * n, 5, 6 * n + 5, 10)) for n in range(10)])
    pasted = np.array([np.isin(range(10), load(db, [T.CopyPaste(0.3)], "labels", key=key)[0]) for key in range(150)])
    assert pasted.mean() == pytest.approx(0.3, abs=0.04)
    assert pasted.sum(1).var() == pytest.approx(10 * 0.3 * 0.7, rel=0.35)
    assert np.array_equal(load(db, [T.CopyPaste(0)], "image")[0], noise(40, 60))


@pytest.mark.parametrize("objects", [None, [tp.Object(0, xyxy=(0, 0, 9, 9))]])
def test_without_outlines_whole_classes_of_the_mask_are_pasted(tmp_path, objects):
    masks = [np.full((40, 60), 3, np.uint8), np.tile(np.uint8([0, 1, 2, 255, 1, 0]).repeat(10), (40, 1))]
    db = write(tmp_path / "a.db", [{"image": mask, "mask": mask, "objects": objects} for mask in masks])
    seen = set()
    outputs = ("images", "segmentation_masks")
    batches = tp.batches(db.path, T.CopyPaste(), outputs=outputs, channels=1, batch_size=2, repeat=True, seed=0)
    for _, (images, pasted) in zip(range(30), batches, strict=False):
        assert np.array_equal(images, pasted)
        seen |= {tuple(mask[0, ::10, 0]) for mask in pasted if mask[0, 0, 0] == 3 and len(np.unique(mask)) > 1}
    assert seen == {(3, 1, 3, 3, 1, 3), (3, 3, 2, 3, 3, 3), (3, 1, 2, 3, 1, 3)}


def test_it_is_refused_when_built_if_there_is_nothing_to_cut_along(tmp_path):
    boxed = {"image": noise(20, 20), "objects": [tp.Object(0, xyxy=(2, 2, 9, 9))]}
    boxes = write(tmp_path / "boxes.db", [boxed])
    both = write(tmp_path / "both.db", [boxed | {"mask": np.eye(20, dtype=np.uint8)}])
    with pytest.raises(ValueError, match="CopyPaste needs outlines, instance masks or segmentation masks"):
        tp.batches(boxes.path, ALL, outputs="images")
    with pytest.raises(ValueError, match="CopyPaste needs outlines"):
        boxes.show(0, ALL)
    with pytest.raises(ValueError, match="CopyPaste needs outlines"):
        tp.augment(np.stack([noise(20, 20)] * 2), ALL, seed=[0, 0])
    with pytest.raises(ValueError, match="whole classes of the masks, which bounding_boxes would leave unlabelled"):
        tp.batches(both.path, ALL, outputs="bounding_boxes", box_format="xyxy")
    with pytest.raises(ValueError, match="which MixUp would blend"):
        tp.batches(both.path, [T.MixUp(), *ALL], outputs="images")
    with pytest.raises(ValueError, match="share"):
        T.CopyPaste(1.5)


@pytest.mark.parametrize(
    "steps",
    [[T.Mosaic(70), *ALL], [*ALL, T.Mosaic(70, resize=False)], [*ALL, T.RandomFlip(), *ALL]],
    ids=["after a mosaic", "before a mosaic", "twice"],
)
def test_instances_stay_on_their_pixels_where_many_images_are_mixed(tmp_path, steps):
    """Each record's image is 1 in its own channel on its object, and 0 elsewhere."""
    discs = [np.hypot(*(np.indices((40, 60)) - [[[15 + n]], [[12 + 5 * n]]])) < 11 for n in range(8)]
    records = [
        {"image": np.float32(disc[..., None] * np.eye(8)[n]), "objects": [tp.Object(n, mask=disc)]}
        for n, disc in enumerate(discs)
    ]
    db = write(tmp_path / "a.db", records)
    for key in range(8):
        image, labels, instances = load(db, steps, "image labels instances", key=key, channels=None)
        assert len(labels) > 1
        assert instances.sum(0).max() == 1
        labelled = np.tensordot(instances, np.eye(8)[labels], (0, 0)) > 0
        assert image[labelled].min() > 0
        assert image[~labelled].max() < 0.9


def test_augment_pastes_and_distorts_by_a_batchs_instance_masks():
    instances = np.zeros((2, 1, 40, 60), np.uint8)
    instances[0, 0, 5:25, 5:30] = instances[1, 0, 15:35, 20:50] = 1
    boxes = {"boxes": np.float32([[bounds(own[0])] for own in instances]), "labels": np.int32([[0], [1]])}
    images = instances[:, 0, ..., None] * np.uint8([1, 2])[:, None, None, None]
    batch = {"images": images, "bounding_boxes": boxes, "instance_masks": instances}
    steps = [*ALL, T.ElasticTransform(interpolation="nearest")]
    made = tp.augment(batch, steps, seed=[0, 0], box_format="xyxy")
    labels, masks = made["bounding_boxes"]["labels"].numpy(), made["instance_masks"].numpy()
    assert labels.tolist() == [[0, 1], [1, 0]]
    assert np.array_equal(np.einsum("bn,bnhw->bhw", labels + 1, masks), made["images"][..., 0])
