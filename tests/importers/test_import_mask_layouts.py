"""Where masks lie and how they were saved: beside their images, in several folders, with palettes, or as JPEG."""

import io
import re

import numpy as np
import pytest
from exports import BLANK, picture
from PIL import Image

import tfpicpac as tp

INDICES = np.zeros((20, 40), np.uint8)
INDICES[2:10, 4:20], INDICES[12:18, 22:38] = 1, 2
MASK, OTHER = picture(INDICES), picture(INDICES[::-1])
PHOTO = picture(np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8))


def numbered(patterns):
    return {pattern.format(number): data for pattern, data in patterns.items() for number in (21, 22)}


def assert_has_the_masks(result):
    assert np.array_equal([record.mask for record in result.records], [INDICES] * 2)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{}.jpg", "{}_mask.png"),
        ("{}.jpg", "{}.png"),
        ("glands/train_{}.bmp", "glands/train_{}_anno.bmp"),
        ("images/{}_training.tif", "1st_manual/{}_manual1.gif"),
        ("images/{}_sat.png", "masks/{}_road.png"),
        ("input/{}.jpg", "gt/{}.png"),
        ("images/{}.jpg", "targets/{}.png"),
    ],
)
def test_masks_are_found_by_their_names_or_their_pixels(imported, image, mask):
    assert_has_the_masks(imported(numbered({image: PHOTO, mask: MASK}), strict=True))


@pytest.mark.parametrize("line", ["a/{0}.png b/{0}.png", "a/{0}.png,b/{0}.png", "/net/a/{0}.png\t/net/b/{0}.png"])
@pytest.mark.parametrize("source", ["", "list.txt"])
def test_a_list_pairs_images_with_masks(imported, line, source):
    files = numbered({"a/{}.png": PHOTO, "b/{}.png": MASK}) | {"list.txt": "\n".join(map(line.format, (21, 22)))}
    assert_has_the_masks(imported(files, source, strict=True))


def test_a_listed_mask_is_never_its_own_image(imported):
    files = {"images/a.png": PHOTO, "l.txt": "/net/images/a.png /net/masks/a.png"}
    assert np.array_equal(imported(files | {"masks/a.png": MASK}, "l.txt").records[0].mask, INDICES)
    with pytest.raises(tp.DataError, match="the only file named as its mask is the image"):
        imported({"images/a.png": BLANK, "l.txt": "images/a.png drawn/a.png"}, "l.txt")


def test_a_list_pairs_images_with_targets_in_a_folder_named_so(imported):
    (record,) = imported({"LR/a.png": BLANK, "HR/a.png": PHOTO, "l.txt": "LR/a.png HR/a.png"}, "l.txt").records
    assert record.target.shape == (20, 40, 3)


def test_photos_that_are_named_after_others_are_no_masks(imported):
    assert len(imported(numbered({"{}.jpg": PHOTO, "{}_flipped.png": PHOTO})).records) == 4


@pytest.mark.parametrize(
    ("image", "mask", "other"),
    [
        ("images/{}.png", "masks/{}.png", "annotations/{}.png"),
        ("images/{}_training.tif", "1st_manual/{}_manual1.gif", "mask/{}_training_mask.gif"),
        ("{0}/images/a{0}.png", "{0}/1st_manual/a{0}.png", "{0}/2nd_manual/a{0}.png"),
        ("{}L.jpg", "{}L_1stHO.png", "{}L_2ndHO.png"),
        ("{}.jpg", "{}_label.png", "{}_mask.png"),
    ],
)
def test_several_sets_of_masks_are_refused_with_advice_that_works(imported, image, mask, other):
    files = numbered({image: PHOTO, mask: MASK, other: OTHER})
    with pytest.raises(tp.DataError, match=r"several sets of masks.*--masks") as refusal:
        imported(files)
    places = re.findall(r"'[^']*/export\d+/([^']*)'", str(refusal.value))
    results = [imported(files, masks=place, strict=True).records for place in places]
    found = sorted([record.mask.tolist() for record in records] for records in results)
    assert found == sorted([mask.tolist()] * 2 for mask in (INDICES, INDICES[::-1]))


@pytest.mark.parametrize(("masks", "others"), [("labels", "labels_color"), ("labels/ids", "labels/colour")])
def test_masks_that_are_for_looking_at_give_way(imported, masks, others):
    result = imported(
        numbered({"images/{}.png": PHOTO, masks + "/{}.png": MASK, others + "/{}.png": OTHER}), strict=True
    )
    assert_has_the_masks(result)
    assert [file.name for file in result.report.passed_over] == [f"{others}/21.png", f"{others}/22.png"]


def test_images_and_masks_that_do_not_pair_are_no_classes(imported):
    with pytest.raises(tp.DataError, match=r"has a mask of the same name.*--masks"):
        imported({"images/a.png": PHOTO, "masks/b.png": MASK})


def test_shades_in_a_folder_of_targets_could_be_either(imported):
    shades = np.uint8([0, 128, 255])[INDICES]
    files = numbered({"input/{}.png": PHOTO, "target/{}.png": picture(shades)})
    with pytest.raises(tp.DataError, match="format='masks' or format='targets'"):
        imported(files)
    assert_has_the_masks(imported(files, format="masks"))
    assert np.array_equal(imported(files, format="targets").records[0].target.squeeze(), shades)


def with_masks(*masks):
    return {
        f"{kind}/{n:02}.png": data
        for n, mask in enumerate(masks)
        for kind, data in (("images", BLANK), ("masks", mask))
    }


BLACK, RED, BLUE = (0, 0, 0), (250, 0, 0), (0, 0, 250)


def test_with_a_palette_for_each_mask_a_colour_is_one_class(imported):
    both = picture(INDICES, palette=[BLACK, RED, BLUE])
    blue = picture(INDICES // 2, palette=[BLACK, BLUE])
    result = imported(with_masks(both, blue, picture(0 * INDICES, palette=[RED])), strict=True)
    assert result.db.mask_classes == ["#000000", "#0000fa", "#fa0000"]
    expected = [np.uint8([0, 2, 1])[INDICES], INDICES // 2, np.full_like(INDICES, 2)]
    assert np.array_equal([record.mask for record in result.records], expected)
    black_last = [picture(1 - INDICES // 2, palette=[colour, BLACK]) for colour in (RED, BLUE)]
    assert [record.mask.max() for record in imported(with_masks(*black_last)).records] == [2, 1]


def test_palettes_that_leave_doubt_are_refused_until_mask_values_settles_it(imported):
    files = with_masks(*(picture(INDICES // 2, palette=[BLACK, colour]) for colour in (RED, BLUE)))
    with pytest.raises(tp.DataError, match=r"palettes \(index 1 is #fa0000 in one and #0000fa in another\)"):
        imported(files)
    assert [r.mask.max() for r in imported(files, mask_values={BLACK: 0, RED: 1, BLUE: 2}).records] == [1, 2]
    assert [r.mask.max() for r in imported(files, mask_values={0: 0, 1: 1}).records] == [1, 1]


def test_white_is_one_class_at_any_index(imported):
    white = picture(251 * (INDICES // 2), palette=[BLACK] * 251 + [(255, 255, 255)])
    result = imported(with_masks(white, picture(255 * (INDICES // 2))), strict=True)
    assert np.array_equal([record.mask for record in result.records], [INDICES // 2] * 2)
    assert result.db.mask_classes == ["background", "foreground"]


def test_a_palette_that_differs_is_noticed_among_many(imported):
    usual, odd = (picture(INDICES // 2, palette=[BLACK, colour]) for colour in (RED, BLUE))
    (skipped,) = imported(with_masks(*[usual] * 55, odd)).skipped
    assert "55.png: its palette differs" in skipped


def jpeg(*shades):
    Image.fromarray(np.uint8(shades)[INDICES.repeat(3, 0).repeat(3, 1)]).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def test_a_grey_class_in_jpeg_masks_does_not_become_background(imported):
    def files(*masks):
        return {name: picture((60, 120)) if "images" in name else data for name, data in with_masks(*masks).items()}

    with pytest.raises(tp.DataError, match="JPEG has blurred"):
        imported(files(jpeg(0, 255, 120)))
    (skipped,) = imported(files(*[jpeg(0, 255, 255)] * 55, jpeg(0, 255, 120))).skipped
    assert "55.png: JPEG has blurred" in skipped


def test_further_masks_of_an_image_are_refused_and_its_folder_is_kept(imported):
    files = {
        f"{kind}/{kind} ({n}){end}.png": data
        for kind in ("benign", "cyst")
        for n in (1, 2)
        for end, data in (("", PHOTO), ("_mask", MASK))
    }
    files["cyst/cyst (2)_mask_1.png"] = OTHER
    with pytest.raises(tp.DataError, match=r"further masks, such as 'cyst/cyst \(2\)_mask_1.png'.*/\*/\*_mask\.\*'"):
        imported(files)
    result = imported(files, masks="*/*_mask.*", strict=True)
    assert [record.columns["folder"] for record in result.records] == ["benign", "benign", "cyst", "cyst"]
    assert np.array_equal([record.mask for record in result.records], [INDICES] * 4)


def test_the_masks_of_one_class_are_not_offered_for_another(imported):
    files = numbered({"train/good/{}.png": PHOTO, "test/dent/{}.png": PHOTO, "ground_truth/dent/{}_mask.png": MASK})
    assert imported(files, split="train").report.imported == 2
    with pytest.raises(tp.DataError, match="looks like the mask of test/dent"):
        imported(files, split="test")


def test_masks_that_number_their_objects_are_not_taken_for_classes(imported):
    files = {f"images/{count}.png": PHOTO for count in range(1, 7)}
    files |= {f"masks/{n}.png": picture(np.tile(np.uint8(range(40)) // 5 % (n + 1), (20, 1))) for n in range(1, 7)}
    with pytest.raises(tp.DataError, match="at most 6, as if they counted objects"):
        imported(files)
    people = imported(files, mask_values={0: "street"} | dict.fromkeys(range(1, 7), "person"))
    assert people.records[-1].mask[0, ::5].tolist() == [0, 1, 1, 1, 1, 1, 1, 0]
    assert imported(files, classes=list("abcdefg")).records[-1].mask.max() == 6
