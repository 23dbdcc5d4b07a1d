"""An import that is killed while the files of its set are being moved into place."""

import os
from pathlib import Path

import pytest
from databases import noise
from exports import picture, write

import tfpicpac as tp
from tfpicpac._importers import run

OPTIONS = {"max_file_bytes": 100_000, "workers": 1}


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("photos", {f"{n}.png": picture(noise(n)) + bytes(40_000) for n in range(3)} | {"junk.png": "junk"})


def import_until_killed(monkeypatch, renames):
    """Keeps the folder as it is after that many renames, so that nothing which tidies up has any effect."""
    replace, done = os.replace, []

    def stop_or_replace(source, target):
        if Path(target).name.startswith("a-"):
            if len(done) == renames:
                os.rename("out", "frozen")
                raise KeyboardInterrupt
            done.append(target)
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", stop_or_replace)
        tp.import_data("photos", "out/a.db", **OPTIONS)
    os.rename("frozen", "out")
    assert len(list(Path("out").glob("a-*"))) == renames


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_the_same_import_finishes_the_set_without_reading_an_image(monkeypatch, renames):
    whole = tp.import_data("photos", "whole/a.db", **OPTIONS)
    import_until_killed(monkeypatch, renames)
    monkeypatch.delattr(run.Job, "_read")
    report = tp.import_data("photos", "out/a.db", **OPTIONS)
    assert files_in("out") == files_in("whole") and len(report.files) == 3
    assert (report.imported, report.skipped) == (3, whole.skipped)


def test_another_import_replaces_the_unfinished_set(monkeypatch):
    import_until_killed(monkeypatch, 2)
    assert tp.import_data("photos", "out/a.db", max_file_bytes=1e6).imported == 3
    assert os.listdir("out") == ["a-00000-of-00001.db"]


def test_a_file_that_has_changed_since_is_not_taken_back(monkeypatch):
    import_until_killed(monkeypatch, 2)
    Path("out/a-00001-of-00003.db").write_bytes(b"precious")
    with pytest.raises(FileExistsError, match="a-00001-of-00003"):
        tp.import_data("photos", "out/a.db", **OPTIONS)


def test_a_changed_legend_starts_the_import_again(monkeypatch):
    write("photos", {f"masks/{n}.png": picture(noise(n)[..., 0] * 0) for n in range(3)} | {"legend": "0=1"})
    monkeypatch.setitem(OPTIONS, "masks", "photos/masks")
    monkeypatch.setitem(OPTIONS, "mask_values", "photos/legend")
    import_until_killed(monkeypatch, 0)
    write("photos", {"legend": "0=2"})
    assert tp.import_data("photos", "out/a.db", **OPTIONS).mask_counts == {2: 3}


@pytest.mark.parametrize("max_file_bytes", [100_000, 1e6])  # as many files as the new set, and fewer
def test_an_old_set_is_put_back_if_the_new_one_cannot_move_in(monkeypatch, max_file_bytes):
    tp.import_data("photos", "out/a.db", max_file_bytes=max_file_bytes)
    write("photos", {"0.png": picture(noise(9)) + bytes(40_000)})
    old, replace = files_in("out"), os.replace

    def fail_at_the_second(source, target):
        if Path(source).name == "00001.db":
            raise OSError("the disk failed")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_at_the_second)
    with pytest.raises(OSError, match="the disk failed"), pytest.warns(UserWarning, match="same import again"):
        tp.import_data("photos", "out/a.db", overwrite=True, **OPTIONS)
    assert {path.name: path.read_bytes() for path in Path("out").glob("a-*")} == old


def test_an_old_set_outlasts_a_kill_and_still_needs_overwrite(monkeypatch):
    tp.import_data("photos", "out/a.db", max_file_bytes=1e6)
    old = files_in("out")
    monkeypatch.setitem(OPTIONS, "overwrite", True)
    import_until_killed(monkeypatch, 1)
    assert {path.name: path.read_bytes() for path in Path("out").rglob("*-of-00001.db")} == old
    with pytest.raises(FileExistsError, match="a-00000-of-00001"):
        tp.import_data("photos", "out/a.db", max_file_bytes=100_000)
    assert len(tp.import_data("photos", "out/a.db", **OPTIONS).files) == len(os.listdir("out")) == 3
