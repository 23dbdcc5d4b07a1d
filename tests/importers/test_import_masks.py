"""Importing images with masks, and with target images."""

import cv2
import numpy as np
import pytest
from exports import BLANK, picture, voc

import tfpicpac as tp

INDICES = np.zeros((20, 40), np.uint8)
INDICES[2:10, 4:20], INDICES[12:18, 22:38] = 1, 2
COLOURS = np.uint8([(0, 0, 0), (250, 50, 83), (61, 61, 245)])
MASK, PAINTED = picture(INDICES), picture(COLOURS[INDICES])
NOISE = np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8)


def pair(mask, **more):
    return {"images/a.png": BLANK, "masks/a.png": mask} | more


def test_a_palette_gives_indices_as_a_mask_and_colours_as_an_image(imported):
    indices, palette = np.uint8([[0, 1, 15, 255]] * 4), np.random.default_rng(0).integers(0, 256, (256, 3))
    data = picture(indices, palette=palette)
    (record,) = imported({"images/a.png": data, "masks/a.png": data}).records
    assert np.array_equal(record.mask, indices) and np.array_equal(record.image, palette[indices])


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
        ("images/training/a.jpg", "annotations/training/a.png"),
        ("train/a.png", "trainannot/a.png"),
        ("train/a.png", "train_labels/a_L.png"),
        ("train/a.rf.1.jpg", "train/a.rf.1_mask.png"),
        ("Img/image_007.png", "Ground Truth/mask_007.png"),
        ("leftImg8bit/train/ulm/ulm_1_leftImg8bit.png", "gtFine/train/ulm/ulm_1_gtFine_labelIds.png"),
        ("images/A.JPG", "annotations/trimaps/a.png"),
    ],
)
def test_images_find_their_masks(imported, image, mask):
    others = dict.fromkeys(["SegmentationObject/a.png", "gtFine/train/ulm/ulm_1_gtFine_color.png"], PAINTED)
    result = imported({image: BLANK, mask: MASK} | others, strict=True)
    assert [record.filename for record in result.records] == [image] and np.array_equal(result.records[0].mask, INDICES)
    assert result.report.mask_counts == {0: 1, 1: 1, 2: 1}


def test_masks_can_be_named_and_what_has_no_partner_is_listed(imported):
    files = dict.fromkeys(["x/a.png", "x/b.png", "x/c.png"], BLANK)
    files |= {"y/a-drawn.png": MASK, "y/c-drawn.png": picture((40, 20)), "y/d-drawn.png": MASK}
    result = imported(files, "x", masks="y", allow_losses=True)
    assert [record.filename for record in result.records] == ["a.png"]
    assert result.skipped[:2] == ["b.png: it has no mask", "d-drawn.png: its image is missing"]
    assert "the mask is 20x40, but its image is 40x20" in result.skipped[2]


@pytest.mark.parametrize("classes", [["mask", "face"], ["with_mask", "without_mask"], ["gt", "suv"]])
def test_class_folders_that_sound_like_masks_stay_classes(imported, classes):
    assert imported({f"{name}/1.png": BLANK for name in classes}).db.classes == sorted(classes)


def test_binary_masks_become_0_and_1(imported):
    disc = cv2.circle(np.zeros((20, 40), np.uint8), (20, 10), 8, 255, -1)
    smooth = cv2.resize(cv2.circle(np.zeros((160, 320), np.uint8), (164, 84), 66, 255, -1), (40, 20), interpolation=3)
    opacity = np.dstack([np.zeros((20, 40, 3), np.uint8), disc])
    kinds = [
        picture(disc),
        picture(disc > 0),
        picture(np.dstack([disc] * 3), "JPEG"),
        picture(opacity),
        picture(smooth),
    ]
    files = {f"masks/{i}.png": data for i, data in enumerate([*kinds, BLANK])}
    result = imported(files | {name.replace("masks", "images"): BLANK for name in files}, strict=True)
    for record, expected in zip(result.records, [disc] * 4 + [smooth, 0 * disc], strict=True):
        assert np.array_equal(record.mask, expected > 127)
    assert result.db.mask_classes == ["background", "foreground"]


@pytest.mark.parametrize(
    ("file", "text", "mask"),
    [
        ("labelmap.txt", "# label:color_rgb:parts:actions\nsky:0,0,0::\ncar:250,50,83::\nbig dog:61,61,245::", PAINTED),
        ("labelmap.txt", "sky:0,0,0::\ncar:250,50,83::\nbig dog:61,61,245::", MASK),
        ("labelmap.txt", "label:color_rgb:parts:actions\nsky:0,0,0::\ncar:250,50,83:\nbig dog:61,61,245", PAINTED),
        ("labelmap.txt", "sep=;\nsky:0;0;0::\ncar:250;50;83::\nbig dog:61;61;245::", PAINTED),
        ("labelmap.txt", '"sky:0","0","0::"\n"car:250","50","83::"\n"big dog:61","61","245::"', PAINTED),
        ("class_dict.csv", "\ufeffName;R;G;B;note\r\nsky;0;0;0;x\r\ncar;250;50;83.0;y\r\nbig dog;61;61;245;z", PAINTED),
        ("label_colors.txt", "0 0 0\tsky\n250 50 83\t\tcar\n61 61 245\tbig dog\n", PAINTED),
        ("label_colors.txt", "0 0 0\tsky\tseen\n250 50 83\tcar\tseen\n61 61 245\tbig dog\n", PAINTED),
        ("label_colors.txt", "sky #000000\ncar #FA3253\nbig dog #3d3df5\n", PAINTED),
        ("_classes.csv", "Pixel Value, Class\n0, sky\n1, car\n2, big dog", MASK),
        ("_classes.csv", "Pixel Value, Class\n0, sky\n100, car\n200, big dog", picture(100 * INDICES)),
        ("class_names.txt", "sky\ncar\nbig dog", MASK),
    ],
    ids=range(12),
)
def test_a_legend_names_the_classes(imported, file, text, mask):
    result = imported(pair(mask, **{file: text}), strict=True)
    assert result.db.mask_classes == ["sky", "car", "big dog"] and np.array_equal(result.records[0].mask, INDICES)


def test_a_comma_for_cvat_s_colon_makes_no_class(imported):
    with pytest.raises(tp.DataError, match=r"labelmap\.txt: line 2"):
        imported(pair(PAINTED, **{"labelmap.txt": "sky:0,0,0::\ncar,250,50,83::"}))


def test_a_legend_s_bad_line_is_named(imported):
    with pytest.raises(tp.DataError, match=r"label_colors\.txt: line 2"):
        imported(pair(PAINTED, **{"label_colors.txt": "sky 0 0 0\ncar 250 ? 83\ndog 61 61 245"}))


def test_colours_without_a_legend_are_numbered_across_splits(imported):
    files = {"train/images/a.png": BLANK, "train/masks/a.png": PAINTED, "val/images/a.png": BLANK}
    result = imported(files | {"val/masks/a.png": picture(COLOURS[INDICES % 2])}, split="val")
    assert result.db.mask_classes == ["#000000", "#3d3df5", "#fa3253"]
    assert np.array_equal(result.records[0].mask, INDICES % 2 * 2)
    in_voc_colours = picture(np.uint8([(0, 0, 0), (192, 128, 128), (224, 224, 192)])[INDICES])
    assert np.array_equal(imported(pair(in_voc_colours)).records[0].mask, np.uint8([0, 15, 255])[INDICES])
    with pytest.raises(tp.DataError, match=r"over 255 colours.*format='targets'"):
        imported(pair(picture(NOISE)))


@pytest.mark.parametrize("classes", [None, ["sky", "edge", "car"]])
def test_in_even_shades_white_is_a_class_and_is_not_ignored(imported, classes):
    result = imported(pair(picture(np.uint8([0, 128, 255])[INDICES])), classes=classes, strict=True)
    assert np.array_equal(result.records[0].mask, INDICES)
    assert result.db.mask_classes == (classes or ["0", "128", "255"])
    kept = np.uint8([0, 26, 255])[INDICES]
    assert np.array_equal(imported(pair(picture(kept))).records[0].mask, kept)


def test_mask_values_rename_merge_and_ignore(imported):
    result = imported(
        pair(PAINTED), mask_values={(0, 0, 0): "sky", "#fa3253": "car"}, classes=["car", "sky"], allow_losses=True
    )
    assert np.array_equal(result.records[0].mask, np.uint8([1, 0, 255])[INDICES]) and "#3d3df5" in result.problems[0]
    result = imported(pair(MASK), mask_values={0: None, 1: 300, 2: 300}, strict=True)
    assert np.array_equal(result.records[0].mask, np.uint16([255, 300, 300])[INDICES])
    with pytest.raises(tp.DataError, match="no class has the values 2"):
        imported(pair(MASK), classes=["a", "b"], strict=True)


def test_masks_shrink_on_pixel_centres(imported):
    mask = NOISE[..., 0] % 5
    (record,) = imported(pair(picture(mask)), short_side=4).records
    assert np.array_equal(record.mask, mask[2::5, 2::5])


def test_voc_keeps_the_masks_that_it_has_and_ignores_the_pixels_of_other_images(imported):
    files = {f"JPEGImages/{name}.png": BLANK for name in "ab"} | {"SegmentationClass/a.png": MASK}
    files |= {f"Annotations/{name}.xml": voc(("cat", 1, 1, 5, 5), filename=f"{name}.png") for name in "ab"}
    files |= {"ImageSets/Main/train.txt": "a\nb", "ImageSets/Segmentation/train.txt": "a"}
    result = imported(files, split="train", strict=True)
    assert np.array_equal(result.records[0].mask, INDICES)
    assert np.array_equal(result.records[1].mask, np.full((20, 40), 255))
    assert [len(record.objects) for record in result.records] == [1, 1]
    (record,) = imported(files, split="Segmentation/train", strict=True).records
    assert len(record.objects) == 1 and np.array_equal(record.mask, INDICES)
    assert len(imported(files, split="train", format="masks", strict=True).records) == 1


@pytest.mark.parametrize(
    ("image", "target"),
    [
        ("input/a.png", "target/a.png"),
        ("train_LR_bicubic/X2/0001x2.png", "train_HR/0001.png"),
        ("noisy/1.png", "GT/1.png"),
    ],
)
def test_images_find_their_targets(imported, image, target):
    large = NOISE.repeat(2, 0).repeat(2, 1)
    (record,) = imported({image: picture(NOISE), target: picture(large)}, strict=True).records
    assert record.filename == image and np.array_equal(record.target, large)


def test_targets_shrink_with_their_images_and_must_be_whole_multiples(imported):
    files = {
        "x/a.png": picture((21, 40)),
        "y/a.png": picture((63, 120)),
        "x/b.png": BLANK,
        "y/b.png": picture((30, 60)),
    }
    result = imported(files, "x", targets="y", long_side=30, allow_losses=True)
    assert [(r.image.shape[:2], r.target.shape[:2]) for r in result.records] == [((16, 30), (48, 90))]
    assert "60x30, which is no whole multiple of the image's 40x20" in result.skipped[0]
