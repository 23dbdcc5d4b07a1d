"""What is replaced stays whole until its replacement is complete, and passes on its permissions."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from databases import PICPAC, classified, noise
from exports import picture, write

import tfpicpac as tp
from tfpicpac._base import destination
from tfpicpac.cli import main
from tfpicpac.loaders import mmseg, picpac

OPENERS = {
    "ours": "writer = tp.Writer('a.db', overwrite=True); writer.append(numpy.zeros((1, 1))); writer.flush()",
    "picpac": "writer = picpac.Writer('a.db', picpac.OVERWRITE); writer.append(0, b'new')",
}


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    """The bytes of a.db, in a folder of its own where new files can be read by anyone."""
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    yield Path(classified("a.db", ["cat", "dog", "cat"])).read_bytes()
    os.umask(umask)


def run(*lines):
    program = "\n".join(["import os, sys, numpy, tfpicpac as tp", "from tfpicpac.loaders import picpac", *lines])
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("opener", OPENERS)
@pytest.mark.parametrize("end", ["raise KeyError", "with writer: raise KeyError", "os.kill(os.getpid(), 9)"])
def test_a_crash_leaves_the_old_database_and_the_next_writer_tidies_up(old, opener, end):
    assert run(OPENERS[opener], end).returncode in (1, -signal.SIGKILL)
    assert Path("a.db").read_bytes() == old
    tp.Writer("a.db", overwrite=True).close()
    assert os.listdir() == ["a.db"]


def test_a_writer_that_is_never_closed_loses_neither_the_old_records_nor_the_new(old):
    told = run(OPENERS["ours"], "sys.exit(1)").stderr
    assert Path("a.db").read_bytes() == old
    assert "a.db was not replaced" in told
    assert len(tp.Database(told.partition(" are in ")[2].splitlines()[0])) == 1


@pytest.mark.parametrize("end", ["del writer", "pass"])
def test_picpacs_writer_replaces_the_file_without_close_as_picpac_does(end):
    assert run(OPENERS["picpac"], end).stderr == ""
    assert [record.fields for record in picpac.Reader("a.db")] == [[b"new"]]
    assert os.listdir() == ["a.db"]


def test_a_second_replacement_at_once_is_refused_and_spares_the_first():
    with tp.Writer("a.db", overwrite=True) as writer:
        writer.append(noise(0))
        with pytest.raises(OSError, match=r"a\.db is open in another writer"):
            tp.Writer("a.db", overwrite=True)
    assert len(tp.Database("a.db")) == 1


REPLACERS = {
    "Writer": lambda path: tp.Writer(path, overwrite=True).close(),
    "PicPac's Writer": lambda path: picpac.Writer(path, picpac.OVERWRITE).close(),
    "write_raw": lambda path: picpac.write_raw(path, noise(0)),
    "import": lambda path: tp.import_data(write("photos", {"a.png": picture(noise(0))}), path, overwrite=True),
    "merge": lambda path: tp.tools.merge("a.db", path, overwrite=True),
    "repair": lambda path: tp.repair("a.db", path, overwrite=True),
    "index": lambda path: tp.add_seek_index(PICPAC / "jpeg.db", path, overwrite=True),
    "tfrecord": lambda path: tp.tools.export("a.db", path, format="tfrecord", overwrite=True),
    "show": lambda path: main(["show", "a.db", path, "--overwrite"]),
}


@pytest.mark.parametrize("name", REPLACERS)
def test_a_replacement_is_private_while_it_is_written_and_then_has_the_old_permissions(name, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    Path("old.png").write_bytes(b"old")
    os.chmod("old.png", 0o640)
    if os.getuid() == 0:
        os.chown("old.png", 12345, 54321)
    before, replace, folder_modes = os.stat("old.png"), os.replace, []
    monkeypatch.setattr(os, "replace", lambda new, to: (folder_modes.append(mode(Path(new).parent)), replace(new, to)))
    REPLACERS[name]("~/old.png")
    after = os.stat("old.png")
    assert Path("old.png").read_bytes() != b"old"
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert folder_modes == [0o700]


def test_a_group_that_cannot_be_kept_passes_on_no_rights(monkeypatch):
    if os.getuid() != 0:
        pytest.skip("only root can give a file to a group that it is not in")
    os.chown("a.db", -1, 54321)
    os.chmod("a.db", 0o660)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    tp.Writer("a.db", overwrite=True).close()
    assert mode("a.db") == 0o600


def test_every_file_of_a_larger_set_has_the_permissions_of_the_old_one():
    write("photos", {f"{n}.png": picture(noise(n)) + bytes(40_000) for n in range(3)})
    (first,) = tp.import_data("photos", "set.db", max_file_bytes=1e6).files
    os.chmod(first, 0o600)
    report = tp.import_data("photos", "set.db", max_file_bytes=100_000, overwrite=True)
    assert [mode(path) for path in report.files] == [0o600] * 3


def test_export_fills_the_folder_that_is_there(monkeypatch):
    os.mkdir("out", 0o700)
    before = os.stat("out")
    monkeypatch.chdir("out")
    tp.tools.export("../a.db", ".", format="folders")
    assert os.path.samestat(os.stat("../out"), before)
    assert mode(".") == 0o700
    assert sorted(name for name in os.listdir() if os.path.isdir(name)) == ["cat", "dog"]


def test_an_export_that_was_killed_does_not_block_the_next():
    kill = "os.rename = lambda *_: os.kill(os.getpid(), 9)"
    assert run(kill, "tp.tools.export('a.db', 'out', format='folders')").returncode == -signal.SIGKILL
    tp.tools.export("a.db", "out", format="folders")
    assert sorted(os.listdir()) == ["a.db", "out"]
    assert not list(Path("out").glob(".*"))


def test_an_export_that_is_interrupted_at_the_end_leaves_nothing(monkeypatch):
    rename = os.rename

    def interrupt_after_the_first(source, target):
        rename(source, target)
        monkeypatch.setattr(os, "rename", rename)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "rename", interrupt_after_the_first)
    with pytest.raises(KeyboardInterrupt):
        tp.tools.export("a.db", "out", format="folders")
    assert os.listdir() == ["a.db"]


def test_a_window_that_cannot_be_written_leaves_the_old_one_or_none(monkeypatch):
    def cut(value, folder):
        meta, config = [{"ori_shape": (4, 4), "ori_filename": "a.png"}], {"test_cfg": {"crop_size": 4, "stride": 4}}
        mmseg.slide_crop(np.full((1, 3, 4, 4), value), meta, config, folder)

    def open_on_a_full_disk(path, mode):
        Path(path).write_bytes(b"")
        raise OSError("the disk is full")

    cut(1, "old")
    monkeypatch.setattr(destination, "open", open_on_a_full_disk, raising=False)
    for folder in ("old", "new"):
        with pytest.raises(OSError, match="the disk is full"):
            cut(2, folder)
    assert [np.fromfile(path, "<f4").tolist() for path in Path("old").iterdir()] == [[1] * 48]
    assert os.listdir("new") == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: tp.Writer("a.db", overwrite="False"),
        lambda: tp.Writer("a.db", append="False"),
        lambda: tp.tools.merge(PICPAC / "png.db", "a.db", overwrite="False"),
        lambda: tp.repair(PICPAC / "png.db", "a.db", overwrite="False"),
        lambda: tp.add_seek_index(PICPAC / "jpeg.db", "a.db", overwrite="False"),
        lambda: tp.tools.export("a.db", "out", format="folders", overwrite="False"),
        lambda: tp.check("a.db", progress="False"),
        lambda: tp.Database("a.db").duplicates(similar="False"),
    ],
)
def test_text_is_no_flag(old, call):
    with pytest.raises(ValueError, match="must be True or False"):
        call()
    assert Path("a.db").read_bytes() == old


def test_readers_and_writers_agree_on_what_a_path_means(monkeypatch):
    os.makedirs("home/deep")
    os.symlink("home/deep", "link")
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    classified("~/a.db", ["ant"])
    for path in ("~/a.db", "link/../a.db"):
        assert tp.Database(path).classes == ["ant"]
        assert tp.check(path).intact == 1
        assert tp.repair(path, "b.db", overwrite=True).intact == 1
