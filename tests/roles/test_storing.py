"""Named images through the writer, import, tables and the tools."""

import os
import shutil
import struct

import numpy as np
import pytest
from engine import encode, npy, smooth
from scenes import write

import tfpicpac as tp
from tfpicpac import cli
from tfpicpac import transforms as T

RANDOM = np.random.default_rng(0)
PHOTOS = np.stack([smooth(24, 32, seed) for seed in range(3)])
DEPTHS = np.where(RANDOM.random((3, 24, 32)) < 0.2, 0, 3000).astype(np.uint16)
TRIMAPS = RANDOM.choice(np.uint8([0, 128, 255]), (3, 24, 32))
IMAGES = {"depth": DEPTHS, "trimap": TRIMAPS, "next": PHOTOS[::-1]}
ROLES = {"depth": "depth", "trimap": "mask", "next": "photo"}
STATED = {"next": "photo"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(path="written.db", **others):
    records = [{"image": PHOTOS[i], "images": {name: IMAGES[name][i] for name in IMAGES}} | others for i in range(3)]
    return write(path, records, roles=STATED)


def folders():
    for name, stack in (IMAGES | {"rgb": PHOTOS}).items():
        os.mkdir(name)
        for index, pixels in enumerate(stack):
            with open(f"{name}/{name}_{index}.png", "wb") as file:
                file.write(encode(pixels))
    return {name: name for name in IMAGES}


def assert_holds_all(db):
    assert db.roles.items() >= ROLES.items()
    for name, stack in IMAGES.items():
        np.testing.assert_array_equal([record.images[name].squeeze() for record in db], stack)
    assert_gives_all(db.path)
    assert tp.check(db.path, progress=False).faults == []


def assert_gives_all(source):
    outputs = {name: name for name in ("images", *IMAGES)}
    found = next(iter(tp.batches(source, T.RandomFlip(p=1), outputs=outputs, shuffle=False)))
    for name, stack in (IMAGES | {"images": PHOTOS}).items():
        np.testing.assert_array_equal(found[name].squeeze(), stack[:, :, ::-1])


def test_a_record_holds_more_images_than_picpac_has_fields():
    images = {f"band {number}": DEPTHS[0] + number for number in range(9)}
    record = {"image": PHOTOS[0], "objects": [], "mask": TRIMAPS[0], "target": PHOTOS[1], "images": images}
    db = write("a.db", [record], roles=dict.fromkeys(images, "measurement"))
    assert list(db[0].images) == list(db.roles) == ["segmentation_masks", "targets", *images]
    np.testing.assert_array_equal(next(iter(tp.batches(db.path, outputs="band 8")))[0, ..., 0], DEPTHS[0] + 8)


def test_only_a_file_with_named_images_has_the_later_version_and_it_is_not_linked():
    def version_of_records(db):
        with open(db.path, "rb") as file:
            return struct.unpack_from("<H", file.read(), 8192 + 24)[0]

    assert version_of_records(db := written()) == 2
    assert not db._store.file.has_links()
    assert (
        version_of_records(write("a.db", [{"image": PHOTOS[0], "target": DEPTHS[0]}], roles={"targets": "depth"})) == 1
    )


@pytest.mark.parametrize(
    ("roles", "images", "message"),
    [
        (None, {"other": PHOTOS[0]}, r"pass roles=\{'other': ROLE\}"),
        (None, {"labels": PHOTOS[0]}, "cannot be named 'labels'"),
        (None, {"depth": PHOTOS[0]}, "its image 'depth': a depth map has one channel"),
        (None, {"depth": DEPTHS[0, :9]}, "its image 'depth': it is 32x9"),
        (None, {"right": PHOTOS[0].repeat(2, 0).repeat(2, 1)}, "a second photo has the size of the first"),
        (None, {"age": DEPTHS[0]}, "ROLE"),
        ({"age": "depth"}, {"age": DEPTHS[0]}, "both an image and a column"),
        ({"dept": "depth"}, {"depth": DEPTHS[0]}, "roles names 'dept'"),
        ({"depth": "distance"}, {}, "the role of 'depth'"),
    ],
)
def test_the_writer_refuses_an_image_that_cannot_be_right(roles, images, message):
    with pytest.raises(ValueError, match=message):
        write("a.db", [{"image": PHOTOS[0], "images": images, "age": 3}], roles=roles)


def test_every_record_has_the_images_of_the_first_also_after_reopening():
    written()
    with tp.Writer("written.db", append=True, roles=STATED) as writer:
        with pytest.raises(ValueError, match="needs the named images of the first"):
            writer.append(PHOTOS[0], images={"depth": DEPTHS[0]})
        writer.append(PHOTOS[0], images={name: stack[1] for name, stack in IMAGES.items()})
    np.testing.assert_array_equal(tp.Database("written.db")[3].images["trimap"], TRIMAPS[1])
    with pytest.raises(ValueError, match="no target named 'next'"):
        tp.Writer("written.db", append=True, roles={"next": "target"})


@pytest.mark.parametrize("copy", [True, False])
def test_import_pairs_folders_with_the_source(copy):
    tp.import_data("rgb", "a.db", images=folders(), roles=STATED, copy=copy)
    assert_holds_all(tp.Database("a.db"))
    tp.tools.merge(["a.db"], "b.db", progress=False)
    assert_holds_all(tp.Database("b.db"))
    shutil.rmtree("depth")
    assert len(tp.check("b.db", progress=False).faults) == (0 if copy else 3)


def test_the_command_takes_them_from_an_archive_and_info_lists_them(capsys):
    folders()
    shutil.make_archive("depth", "zip", "depth")
    flags = "--image depth=depth.zip --image trimap=trimap --image next=next/*.png --role next=photo"
    cli.main(f"import rgb a.db {flags}".split())
    assert_holds_all(tp.Database("a.db"))
    cli.main(["info", "a.db"])
    assert "depth (depth), trimap (mask)" in capsys.readouterr().out


def test_import_refuses_images_that_are_missing_or_in_the_source():
    folders()
    with pytest.raises(ValueError, match="both an image of the source and one of 'depth'"):
        tp.import_data(".", "a.db", images={"depth": "depth"}, format="folders")
    os.remove("depth/depth_1.png")
    with pytest.raises(tp.DataError, match=r"rgb_1\.png: it has no depth"):
        tp.import_data("rgb", "a.db", images={"depth": "depth"}, strict=True)


@pytest.mark.parametrize(
    ("photo", "depth"),
    [("rgb/{}.png", "depth/{}.png"), ("room/rgb_0{}.png", "room/sync_depth_0{}.png"), ("{}.png", "{}_depth.png")],
)
def test_photos_beside_their_depth_maps_are_recognised_and_are_no_two_classes(imported, photo, depth):
    files = {photo.format(i): encode(PHOTOS[i]) for i in range(3)} | {
        depth.format(i): encode(DEPTHS[i]) for i in range(3)
    }
    np.testing.assert_array_equal([record.images["depth"][..., 0] for record in imported(files).records], DEPTHS)


def test_a_class_of_photos_may_be_named_depth(imported):
    files = {f"{name}/{i}.png": encode(PHOTOS[i]) for name in ("depth", "surface") for i in range(3)}
    assert [record.label for record in imported(files).records] == [0, 0, 0, 1, 1, 1]


def test_named_images_may_lie_inside_a_source_of_another_format():
    folders()
    shutil.rmtree("next")
    os.rename("rgb", "images")
    os.rename("trimap", "masks")
    tp.import_data(".", "a.db", images={"depth": "depth"}, mask_values={0: 0, 128: 1, 255: 2})
    np.testing.assert_array_equal(tp.Database("a.db")[2].images["depth"][..., 0], DEPTHS[2])
    np.testing.assert_array_equal(tp.Database("a.db")[2].mask, (TRIMAPS[2] + 1.0) // 128)


def test_a_table_of_arrays_or_files_gives_them_in_place_and_on_import():
    folders()
    with open("list.csv", "w") as file:
        file.write("image,depth,trimap,next\n")
        file.writelines(",".join(f"{name}/{name}_{i}.png" for name in ("rgb", *IMAGES)) + "\n" for i in range(3))
    roles = {"next": "photo", "trimap": "mask"}
    for number, table in enumerate([{"images": PHOTOS} | IMAGES, "list.csv"]):
        assert_gives_all(tp.Table(table, roles=roles))
        tp.import_data(table, f"{number}.db", roles=roles)
        assert_holds_all(tp.Database(f"{number}.db"))
    with pytest.raises(ValueError, match="roles names 'prev'"):
        tp.batches(tp.Table({"images": PHOTOS}, roles={"prev": "photo"}))


def test_a_lone_depth_map_is_what_there_is_to_learn():
    images, depths = next(iter(tp.batches({"images": PHOTOS, "depth": DEPTHS}, shuffle=False)))
    np.testing.assert_array_equal(images, PHOTOS)
    np.testing.assert_array_equal(depths[..., 0], DEPTHS)


def test_shrinking_invents_no_depth_or_class_and_compresses_neither():
    heights = np.where(DEPTHS, np.float32(-2.5), np.nan)
    table = {"images": PHOTOS, "targets": DEPTHS, "height": list(map(npy, heights)), "disparity": TRIMAPS} | IMAGES
    roles = ROLES | {"height": "measurement"}
    tp.import_data(table, "whole.db", roles=roles)
    tp.import_data(table, "imported.db", roles=roles, short_side=8, encoding="jpeg")
    tp.tools.convert("whole.db", "converted.db", short_side=8, encoding="jpeg", progress=False)
    wanted = {"targets": DEPTHS, "depth": DEPTHS, "trimap": TRIMAPS, "disparity": TRIMAPS, "height": heights}
    for path in "imported.db", "converted.db":
        images = tp.Database(path)[1].images
        assert images["next"].shape == (8, 11, 3)
        for name, stack in wanted.items():
            centres = stack[1, 1::3][:, ((np.arange(11) + 0.5) * 32 / 11).astype(int)]
            np.testing.assert_array_equal(images[name].squeeze(), centres)


def test_the_tools_keep_them():
    written(objects=[tp.Object(0, xyxy=(1, 1, 9, 9))])
    tp.tools.filter("written.db", "kept.db", where=lambda record: True, progress=False)
    tp.repair("written.db", "repaired.db", progress=False)
    tp.tools.export("written.db", "a.tfrecord", format="tfrecord", progress=False)
    tp.import_data("a.tfrecord", "back.db")
    tp.import_data("a.tfrecord", "linked.db", copy=False)
    for path in "kept.db", "repaired.db", "back.db", "linked.db":
        assert_holds_all(tp.Database(path))
        assert not tp.Database(path).columns


def test_the_tools_that_cannot_keep_them_say_so():
    written(objects=[tp.Object(0, xyxy=(1, 1, 9, 9))])
    assert "the named images of 3 records" in str(tp.tools.export("written.db", "coco", format="coco", progress=False))
    assert "Left out the images" in str(tp.tools.crop("written.db", "crops.db", progress=False))
    assert tp.Database("crops.db")[0].images == {}
    write("plain.db", [{"image": PHOTOS[0], "objects": []}])
    with pytest.raises(ValueError, match="has the named images"):
        tp.tools.merge(["written.db", "plain.db"], "both.db", progress=False)


def test_check_finds_an_image_that_does_not_decode():
    write("a.db", [{"image": PHOTOS[0], "images": {"depth": encode(DEPTHS[0])[:-60]}}])
    assert "its image 'depth'" in tp.check("a.db", progress=False).faults[0].reason


def test_an_imported_column_of_keypoints_or_boxes_moves_with_the_image():
    table = {"image": [PHOTOS[0]], "keypoints": [[[4.0, 12, 2]]], "bounding_boxes": [[[2.0, 10, 6, 14]]]}
    tp.import_data(tp.Table(table, box_format="xyxy"), "a.db")
    options = {"outputs": ("keypoints", "bounding_boxes"), "box_format": "xyxy"}
    points, boxes = next(iter(tp.batches("a.db", T.RandomFlip(p=1), **options)))
    assert points.ravel().tolist() == [28, 12, 2]
    assert boxes["boxes"].ravel().tolist() == [26, 10, 30, 14]


@pytest.mark.parametrize("text", ["image,mask\n{0},{1}\n", "mask,photo\n{1},{0}\n"])
def test_a_tables_column_of_masks_gives_masks_wherever_it_stands(text):
    for name, data in ("a.png", encode(PHOTOS[0])), ("a_mask.png", encode(np.ones((24, 32), np.uint8))):
        with open(name, "wb") as file:
            file.write(data)
    with open("train.csv", "w") as file:
        file.write(text.format("a.png", "a_mask.png"))
    tp.import_data("train.csv", "a.db", strict=True)
    assert tp.Database("a.db")[0].filename == "a.png"
    assert (tp.Database("a.db")[0].mask == 1).all()
