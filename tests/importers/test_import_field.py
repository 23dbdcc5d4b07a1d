"""Layouts and slips that public sets have, rebuilt from generated files."""

import numpy as np
import pytest
from exports import BLANK, MASK, PHOTO, picture

import tfpicpac as tp


def yolo(names, ids):
    return {"a.png": BLANK, "classes.txt": names, "a.txt": "".join(f"{id} 0.5 0.5 0.5 0.5\n" for id in ids)}


def keras_yolo(names, ids):
    boxes = " ".join(f"10,5,30,15,{id}" for id in ids)
    return {"a.png": BLANK, "_classes.txt": names, "_annotations.txt": f"a.png {boxes}\n"}


@pytest.mark.parametrize("layout", [yolo, keras_yolo])
@pytest.mark.parametrize(
    ("names", "ids", "meant"),
    [
        ("ant\n\nbee\ncow\n", [2, 3], ["bee", "cow"]),
        ("\nant\nbee\ncow\n", [1, 3], ["ant", "cow"]),
        ("ant\n\nbee\ncow\n", [1, 2], ["bee", "cow"]),
        ("ant\n\nbee\ncow\n", [0], ["ant"]),
        ("ant\n\nbee\n\ncow\n\n", [0, 2], ["ant", "cow"]),
        ("# animals\nant\nbee\ncow\n\n\n", [2], ["cow"]),
    ],
    ids=["counted", "counted at the top", "skipped", "either", "double spaced", "at the end"],
)
def test_the_ids_in_use_show_whether_a_blank_line_is_a_class(imported, layout, names, ids, meant):
    result = imported(layout(names, ids))
    assert [name for name, *_ in result.boxes["a.png"]] == meant
    assert list(result.db.classes) == ["ant", "bee", "cow"]


@pytest.mark.parametrize(
    "files",
    [
        yolo("ant\n\nbee\ncow\n", [0, 2]),
        keras_yolo("ant\n\nbee\ncow\n", [2]),
        {"images/a.png": PHOTO, "masks/a.png": MASK, "classes.txt": "\nant\nbee\n"},
    ],
    ids=["yolo", "keras-yolo3", "masks"],
)
def test_a_blank_line_that_may_shift_the_classes_is_refused(imported, files):
    with pytest.raises(tp.DataError, match=r"classes\.txt has a blank line"):
        imported(files)


def test_darknet_s_settings_beside_keras_yolo3_s_lines_do_not_make_them_yolo(imported):
    files = {f"train/{name}": content for name, content in keras_yolo("ant\nbee\n", [1]).items()}
    settings = {
        "obj.data": "classes = 2\ntrain = train/_annotations.txt\nnames = obj.names\n",
        "obj.names": "ant\nbee\n",
    }
    assert imported(files | settings).boxes == {"train/a.png": [("bee", 10, 5, 30, 15)]}


def painted(*shades, stray=None):
    """Returns a mask of upright stripes, with one pixel of another value."""
    mask = np.array(shades, np.uint8)[np.arange(40) * len(shades) // 40] * np.ones((20, 1), np.uint8)
    mask[0, 0] = shades[0] if stray is None else stray
    return mask


def with_masks(*masks):
    files = {f"masks/{number}.png": picture(mask) for number, mask in enumerate(masks)}
    return files | {name.replace("masks", "images"): PHOTO for name in files}


def test_stray_greys_do_not_make_the_whitest_shade_ignored(imported):
    result = imported(with_masks(painted(0, 128, 255), painted(0, 128, 255, stray=7)))
    assert np.array_equal(result.records[0].mask, painted(0, 1, 2))
    assert np.array_equal(result.records[1].mask, painted(0, 1, 2, stray=255))
    assert "no class has 7" in result.problems[0]


def test_stray_greys_do_not_make_white_ignored_in_masks_of_black_and_white(imported):
    result = imported(with_masks(painted(0, 255), painted(0, 255), painted(0, 255, stray=7)))
    assert np.array_equal(result.records[0].mask, painted(0, 1))


def test_a_small_class_beside_ignored_pixels_is_no_stray(imported):
    mask = painted(0, 255, stray=1)
    assert np.array_equal(imported(with_masks(mask, mask)).records[0].mask, mask)


def test_jpeg_masks_in_colour_are_not_promised_a_legend(imported):
    colours = np.array([(68, 1, 84), (253, 231, 36)], np.uint8)[np.random.default_rng(0).integers(0, 2, (20, 40))]
    files = {"images/a.png": PHOTO, "masks/a.jpg": picture(colours, "JPEG")}
    with pytest.raises(tp.DataError, match="export them as PNG"):
        imported(files)


@pytest.mark.parametrize("source", ["", "labels.csv"])
def test_a_csv_may_have_spaces_between_its_cells(imported, source):
    images = {"images/a.png": BLANK, "images/b c.png": BLANK}
    result = imported(images | {"labels.csv": "images/a.png big dog\nimages/b c.png cat\n"}, source)
    assert [result.db.classes[record.label] for record in result.records] == ["big dog", "cat"]
    result = imported(images | {"labels.csv": "images/a.png  0.25  mono\nimages/b c.png  1.0   poly\n"}, source)
    assert [record.columns for record in result.records] == [{"0": 0.25, "1": "mono"}, {"0": 1.0, "1": "poly"}]


def test_targets_may_lie_beside_their_inputs(imported):
    large = picture(np.random.default_rng(1).integers(0, 256, (40, 80, 3), np.uint8))
    files = {f"img_{n}_SRF_2_{mark}.png": image for n in (1, 2) for mark, image in (("LR", PHOTO), ("HR", large))}
    records = imported(files).records
    assert [record.filename for record in records] == ["img_1_SRF_2_LR.png", "img_2_SRF_2_LR.png"]
    assert [record.target.shape for record in records] == [(40, 80, 3)] * 2


def test_label_files_are_noticed_when_their_images_have_a_word_more(imported):
    files = {f"g{n}/boards/10{n}_{word}.png": PHOTO for n in (1, 2) for word in ("temp", "test")}
    files |= {f"g{n}/notes/10{n}.txt": "2 2 12 9 1\n" for n in (1, 2)}
    with pytest.raises(tp.DataError, match=r"101\.txt and the files like it look like labels"):
        imported(files)
    assert len(imported(files, format="folders").records) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [("l.json", ""), ("l.json", "[]\n"), ("annotations.xml", "\ufeff\n"), ("project-1.csv", "id,image,label\n")],
)
def test_an_empty_label_file_does_not_pass_for_no_labels(imported, name, text):
    files = {"a.png": BLANK, "b.png": BLANK, name: text}
    with pytest.raises(tp.DataError, match=f"{name} is empty.*format='folders'"):
        imported(files)
    assert len(imported(files, format="folders").records) == 2


def test_an_empty_file_beside_class_folders_is_passed_over(imported):
    assert len(imported({"cat/a.png": BLANK, "dog/b.png": BLANK, "l.json": ""}).records) == 2


@pytest.mark.parametrize("layout", ["train/{}", "{}/train"])
def test_a_copy_of_a_set_inside_it_does_not_confuse_its_labels(imported, layout):
    def copy(folder, id):
        return {
            f"{folder}data.yaml": f"train: {layout.format('images')}\nnames: [ant, bee]\n",
            f"{folder}{layout.format('images')}/a.png": BLANK,
            f"{folder}{layout.format('labels')}/a.txt": f"{id} 0.5 0.5 0.5 0.5\n",
        }

    result = imported(copy("", 0) | copy("download-1/", 1))
    assert result.boxes == {f"{layout.format('images')}/a.png": [("ant", 10, 5, 30, 15)]}
