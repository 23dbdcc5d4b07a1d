"""Databases whose images stay in their own files."""

import os
import shutil
from pathlib import Path

import numpy as np
import picpac_reader
import pytest
from databases import noise
from exports import picture, write
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._looking.overview import summarize
from tfpicpac.cli import main

CROPS = [T.RandomResizedCrop(16), T.RandomFlip()]


@pytest.fixture
def project(tmp_path):
    """A folder with photos in four formats, and a linked and a copied database of them."""
    for number, suffix in enumerate(["jpg", "png", "webp", "bmp"] * 3):
        folder = tmp_path / "project" / "photos" / ("cat", "dog")[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise(number, 96, 128)).save(folder / f"{number:02}.{suffix}")
    tp.import_data(tmp_path / "project/photos", tmp_path / "project/linked.db", copy=False)
    tp.import_data(tmp_path / "project/photos", tmp_path / "copied.db")
    return tmp_path / "project"


def everything(source, **options):
    batches = tp.batches(source, CROPS, batch_size=5, seed=1, outputs=("images", "labels", "filenames"), **options)
    return [[part.tolist() for part in batch] for batch in batches]


@pytest.mark.parametrize(
    "options", [{}, {"balance": True}, {"validation_split": 0.4, "subset": "validation", "stratify": True}]
)
def test_it_gives_the_batches_of_a_copy(project, options):
    assert everything(project / "linked.db", **options) == everything(project.parent / "copied.db", **options)


def test_it_holds_no_image(project):
    stored = (project / "linked.db").read_bytes()
    photos = [path.read_bytes() for path in sorted(project.glob("photos/*/*"))]
    assert [record.fields[0] for record in tp.Database(project / "linked.db")] == photos
    assert not any(photo[-200:] in stored for photo in photos)


def test_only_its_records_have_the_version_that_older_readers_refuse(project):
    def versions(path):
        data = path.read_bytes()
        return {data[offset + 24] for offset, count, _ in picpac_reader.segments(data) if count}

    assert versions(project / "linked.db") == {2}
    assert versions(project.parent / "copied.db") == {1}


def test_a_stored_file_of_version_2_opens():
    golden = Path(__file__).parents[1] / "golden/containers"
    photos = [path.read_bytes() for path in sorted(golden.glob("photos/*.jpg"))]
    assert [record.fields[0] for record in tp.Database(golden / "linked-v2.db")] == photos


def test_it_moves_with_its_files_and_can_be_reached_through_a_symbolic_link(project):
    wanted = everything(project / "linked.db")
    moved = project.rename(project.parent / "elsewhere")
    assert everything(moved / "linked.db") == wanted
    (project.parent / "alias.db").symlink_to(moved / "linked.db")
    assert everything(project.parent / "alias.db") == wanted


def test_a_source_under_a_symbolic_link_is_linked_by_the_nearer_way(project):
    (project.parent / "shortcut").symlink_to(project)
    tp.import_data(project.parent / "shortcut/photos", project / "second.db", copy=False)
    moved = project.rename(project.parent / "elsewhere")
    assert not tp.check(moved / "second.db").faults


@pytest.mark.parametrize("change", [lambda data: data[:-1], lambda data: data[:900] + b"x" + data[901:]])
def test_changed_bytes_are_an_error_that_names_the_file(project, change):
    photo = project / "photos/dog/03.bmp"
    photo.write_bytes(change(photo.read_bytes()))
    with pytest.raises(tp.DataError, match=r"linked file .*photos/dog/03\.bmp: .* changed since they were linked"):
        everything(project / "linked.db")
    [fault] = tp.check(project / "linked.db").faults
    assert "03.bmp" in fault.reason


def test_a_file_that_vanished_is_named_and_never_skipped(project):
    os.remove(project / "photos/cat/04.jpg")
    with pytest.raises(FileNotFoundError, match=r"photos/cat/04\.jpg.*moved together"):
        everything(project / "linked.db", on_error="skip")
    assert "unreadable" in summarize(tp.Database(project / "linked.db")._store)["images"]["kinds"]
    report = tp.repair(project / "linked.db", project / "saved/saved.db")
    assert (report.intact, len(report.faults)) == (11, 1)
    assert not tp.check(project / "saved/saved.db").faults


def test_tools_keep_the_links_of_images_that_they_leave_alone(project):
    tp.tools.merge([project / "linked.db"], project / "out/merged.db")
    tp.tools.convert(project / "linked.db", project / "out/small.db", short_side=32)
    assert everything(project / "out/merged.db") == everything(project / "linked.db")
    shutil.rmtree(project / "photos")
    assert tp.check(project / "out/merged.db").intact == 0
    assert tp.check(project / "out/small.db").intact == 12


def test_a_file_that_is_linked_into_is_never_a_destination(project):
    tp.tools.export(project / "linked.db", project / "a.tfrecord", format="tfrecord")
    tp.import_data(project / "a.tfrecord", project / "records.db", copy=False)
    with pytest.raises(ValueError, match=r"a\.tfrecord holds images of .*records\.db"):
        tp.tools.export(project / "records.db", project / "a.tfrecord", format="tfrecord", overwrite=True)
    assert main(["show", str(project / "linked.db"), str(project / "photos/dog/01.png"), "--overwrite"]) == 1
    assert not tp.check(project / "linked.db").faults


def test_masks_are_stored_and_targets_linked(tmp_path):
    photo, twice = picture(noise(0)), picture(noise(1, 40, 80))
    mask = picture(np.tile(np.repeat(np.uint8([0, 1, 2, 1]), 10), (20, 1)))
    write(tmp_path, {"in/a.png": photo, "big/a.png": twice, "drawn/a.png": mask})
    tp.import_data(tmp_path / "in", tmp_path / "targets.db", targets=tmp_path / "big", copy=False)
    tp.import_data(tmp_path / "in", tmp_path / "masks.db", masks=tmp_path / "drawn", copy=False)
    shutil.rmtree(tmp_path / "drawn")
    assert tp.Database(tmp_path / "masks.db")[0].mask[0, ::10].tolist() == [0, 1, 2, 1]
    assert np.array_equal(tp.Database(tmp_path / "targets.db")[0].target, noise(1, 40, 80))
    assert twice[-200:] not in (tmp_path / "targets.db").read_bytes()


def test_an_image_that_must_be_converted_is_stored(tmp_path, capsys):
    write(tmp_path / "in", {"a.png": picture(noise(0))})
    Image.fromarray(noise(1)).save(tmp_path / "in/b.ppm")
    main(["import", str(tmp_path / "in"), str(tmp_path / "a.db"), "--no-copy"])
    assert "Stored 1 image that had to be converted" in capsys.readouterr().out
    os.remove(tmp_path / "in/b.ppm")
    assert np.array_equal(tp.Database(tmp_path / "a.db")[1].image, noise(1))


@pytest.mark.parametrize("option", [{"short_side": 8}, {"encoding": "jpeg"}, {"baseline_jpeg": True}])
def test_options_that_change_images_are_refused(project, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} changes images.*--no-copy"):
        tp.import_data(project / "photos", project / "new.db", copy=False, **option)


def test_an_archive_is_refused(project):
    archive = shutil.make_archive(str(project / "photos"), "zip", project / "photos")
    with pytest.raises(ValueError, match="unpack it and link the folder"):
        tp.import_data(archive, project / "new.db", copy=False)


@pytest.mark.parametrize("position", [-1, 12])
def test_a_position_outside_the_source_is_an_error(project, position):
    engine = tp.batches(project / "linked.db", CROPS)._runner._engine
    with pytest.raises(ValueError, match=f"position {position} is outside the source's 12 records"):
        engine.records(np.int64([position]), np.int64([0]))
