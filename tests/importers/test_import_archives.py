"""Importing from zip and tar archives."""

import io
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from databases import class_names, noise, pixels
from exports import BLANK, coco, picture, write

import tfpicpac as tp

PETS = {"pets/cat/1.png": picture(noise(1)), "pets/cat/2.png": picture(noise(2)), "pets/chién/3.png": picture(noise(3))}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pack(path, files):
    """A tar's member may be a link: (type, target)."""
    if path.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:gz" if path.endswith("gz") else "w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                (member.type, member.linkname), data = data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_imports_as_its_folder_does(kind):
    archive = shutil.make_archive("pets", kind, write("folder", PETS))
    tp.import_data("folder", "folder.db"), tp.import_data(archive, "out/archive.db")
    assert Path("out/archive.db").read_bytes() == Path("folder.db").read_bytes()
    assert os.listdir("out") == ["archive.db"]


def test_a_tar_of_tars_has_a_class_in_each():
    inner = {f"{name}.tar": Path(pack("x.tar", {"1.png": BLANK})).read_bytes() for name in ("n02", "n01")}
    tp.import_data(pack("train.tar", inner), "a.db")
    assert class_names("a.db") == ["n01", "n02"]


def test_labels_and_images_in_separate_archives():
    labels = pack("labels.zip", {"annotations/instances.json": json.dumps(coco([{"bbox": [1, 2, 3, 4]}]))})
    tp.import_data(labels, "a.db", root=pack("images.zip", {"val2017/a.png": BLANK}))
    assert tp.Database("a.db")[0].objects[0].xyxy == (1, 2, 4, 6)
    mask = np.eye(20, 40, dtype=np.uint8) * 2
    tp.import_data("images.zip", "b.db", masks=pack("masks.tgz", {"drawn/a.png": picture(mask)}))
    assert np.array_equal(tp.Database("b.db")[0].mask, mask)


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_no_name_leads_out_of_the_destination(name, tmp_path):
    odd = [
        "../../../up.png",
        "pets/../../../../up.png",
        "..\\..\\..\\up.png",
        f"pets/cat/{'x' * 300}.png",
        "pets/cat/1.png/x",
    ]
    pack(name, PETS | dict.fromkeys(odd, BLANK))
    report = tp.import_data(name, "out/a.db", allow_losses=True)
    assert report.imported == 3 and [skip.name.partition(": ")[2] for skip in report.skipped] == odd
    pack(name, {f"{tmp_path}/top.png": BLANK})
    tp.import_data(name, "out/a.db", overwrite=True)
    assert {path.name for path in tmp_path.rglob("*")} == {name, "out", "a.db"}


def test_links_are_followed_only_inside_the_archive(tmp_path):
    write("elsewhere", {"secret.png": BLANK})
    links = {
        "pets/owl/hard.png": (tarfile.LNKTYPE, "pets/cat/1.png"),
        "pets/owl/soft.png": (tarfile.SYMTYPE, "../cat/2.png"),
        "pets/owl/out.png": (tarfile.SYMTYPE, f"{tmp_path}/elsewhere/secret.png"),
        "pets/door": (tarfile.SYMTYPE, f"{tmp_path}/elsewhere"),
        "pets/door/new.png": BLANK,
    }
    report = tp.import_data(pack("a.tar", PETS | links), "a.db")
    assert len(report.skipped) == 2 and pixels("a.db")[-2:] == pixels("a.db")[:2]
    assert os.listdir("elsewhere") == ["secret.png"]
    with pytest.raises(tp.DataError, match="a link to"):
        tp.import_data("a.tar", "b.db", strict=True)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("a.zip", lambda data: data[:-200]),
        ("a.zip", lambda data: data[:100] + b"????" + data[104:]),
        ("a.tar", lambda data: data[:2000]),
        ("a.tar", lambda data: data[: data.index(b"pets/cat/2.png")]),
        ("a.tar", lambda data: data.replace(b"cat/2.png", b"cat/9.png")),
        ("a.tgz", lambda data: data[:-8] + bytes(8)),
        ("a.tgz", lambda data: b"<html>Not found</html>"),
    ],
)
def test_a_damaged_archive_is_refused(name, spoil):
    Path(name).write_bytes(spoil(Path(pack(name, PETS)).read_bytes()))
    with pytest.raises(tp.DataError, match=f"{name} is damaged or cut short"):
        tp.import_data(name, "a.db")
    assert os.listdir() == [name]


def test_errors_name_the_archive(monkeypatch):
    with pytest.raises(ValueError, match=r"a\.zip holds the splits"):
        tp.import_data(pack("a.zip", {"train/a/1.png": BLANK, "val/a/1.png": BLANK}), "a.db")
    with pytest.raises(ValueError, match="is an input"):
        tp.import_data("a.zip", "a.zip", overwrite=True)
    nearly_full = shutil.disk_usage(".")._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(tp.DataError, match="more than is free"):
        tp.import_data("a.zip", "a.db")


def test_an_interrupted_import_of_an_archive_goes_on(monkeypatch):
    from tfpicpac._importers import workspace

    save = workspace.Workspace.save_now_and_then

    def save_and_stop(self, progress):
        save(self, progress)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.warns(match="go on"), pytest.raises(KeyboardInterrupt):
        patch.setattr(workspace, "SAVE_SECONDS", 0)
        patch.setattr(workspace.Workspace, "save_now_and_then", save_and_stop)
        tp.import_data(pack("a.zip", PETS), "a.db")
    report = tp.import_data("a.zip", "a.db")
    assert report.imported == 3 and "after 1 image" in " ".join(report.notes)
