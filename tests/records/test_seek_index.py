"""Adding seek indexes to a database, and importing progressive JPEGs so that they can have one."""

import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import picpac_reader
import pytest
from engine import encode, noise
from jpeg_files import make
from PIL import Image

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._records import seek_index
from tfpicpac.cli import main

GOLDEN = Path(__file__).parents[1] / "golden"
INDEX = _core.records.SEEK_INDEX
PHOTOS = [make(120, 90, "420", seed=seed) for seed in range(3)]
OTHERS = [make(8, 8, "420"), encode(noise(64, 64)), PHOTOS[0][:-300], b""]


def contents(path):
    """All that a file holds, and apart from that its indexes."""
    file = _core.records.File(os.fsencode(path))
    records = [file.read(position) for position in range(len(file))]
    indexes = [record["extras"].pop(INDEX, None) for record in records]
    blocks = [(block.kind, block.records_before, file.read_block(block, 0, block.size)) for block in file.blocks()]
    return (records, blocks, file.groups().tolist(), file.labels().tolist()), indexes


def as_picpac_reads(path):
    return [(r.id, r.label, r.label2, r.group, r.fields) for r in picpac_reader.read(path)]


def write_as_picpac(path, images, **options):
    writer = _core.records.Writer(os.fsencode(path), extensions=False, **options)
    for i, image in enumerate(images):
        writer.append(100 + i, i + 0.5, i % 3, [image, b'{"shapes": []}'])
    writer.close()
    return path


@pytest.fixture
def old(tmp_path):
    return write_as_picpac(tmp_path / "old.db", PHOTOS)


@pytest.mark.parametrize("options", [{}, {"compact": False}, {"index_label2": True}], ids=str)
def test_picpacs_files_gain_indexes_and_lose_nothing(tmp_path, options):
    path = write_as_picpac(tmp_path / "old.db", OTHERS + PHOTOS, **options)
    (before, _), seen = contents(path), as_picpac_reads(path)
    assert tp.add_seek_index(path) == 3
    after, indexes = contents(path)
    assert after == before
    assert [record.label for record in tp.Database(path)] == after[-1] == [i + 0.5 for i in range(7)]
    assert as_picpac_reads(path) == seen
    assert indexes[:4] == [None] * 4 and all(map(_core.jpeg.accepts_seek_index, PHOTOS, indexes[4:]))
    assert os.listdir(tmp_path) == ["old.db"]


@pytest.mark.parametrize("index_label2", [False, True])
def test_an_indexed_picpac_file_checks_and_repairs(tmp_path, index_label2):
    path = write_as_picpac(tmp_path / "old.db", PHOTOS, index_label2=index_label2)
    tp.add_seek_index(path)
    assert tp.check(path).faults == []
    tp.repair(path, tmp_path / "saved.db")
    assert as_picpac_reads(tmp_path / "saved.db") == as_picpac_reads(path)


def test_copies_of_stored_files_hold_the_same(tmp_path):
    databases = json.loads((GOLDEN / "picpac" / "databases.json").read_text())
    for path in [GOLDEN / "everything-v1.db", *(GOLDEN / "picpac" / about["db"] for about in databases)]:
        tp.add_seek_index(path, tmp_path / path.name)
        assert contents(tmp_path / path.name)[0] == contents(path)[0], path


def test_a_wrong_index_is_replaced_and_unknown_parts_are_kept(tmp_path):
    path = tmp_path / "later.db"
    writer = _core.records.Writer(os.fsencode(path))
    for i, photo in enumerate(PHOTOS):
        writer.append(i, 0, 0, [photo], extras={INDEX: _core.jpeg.build_seek_index(PHOTOS[0]), 999: b"new"})
        writer.append_block(999, bytes([i]) * 9000)
    writer.close()
    before, _ = contents(path)
    assert before[0][0]["extras"] == {999: b"new"}
    assert tp.add_seek_index(path) == 2
    assert contents(path) == (before, [_core.jpeg.build_seek_index(photo) for photo in PHOTOS])


def test_the_command_follows_a_link_keeps_the_mode_and_does_not_work_twice(old, tmp_path, capsys):
    old.chmod(0o640)
    (link := tmp_path / "link.db").symlink_to(old)
    assert main(["index", str(link)]) == 0
    assert "3 records" in capsys.readouterr().out
    assert link.is_symlink() and all(contents(old)[1]) and old.stat().st_mode & 0o777 == 0o640
    written = old.stat()
    assert main(["index", str(old)]) == 0
    assert "as it is" in capsys.readouterr().out
    assert (old.stat().st_ino, old.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_a_destination_spares_the_database_and_any_other_file(old, tmp_path, capsys):
    before = old.read_bytes()
    assert tp.add_seek_index(old, tmp_path / "new.db") == 3
    with pytest.raises(FileExistsError, match="--overwrite"):
        tp.add_seek_index(old, tmp_path / "new.db")
    assert main(["index", str(old), str(tmp_path / "new.db"), "--overwrite", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"destination": str(tmp_path / "new.db"), "added": 3}
    with pytest.raises(ValueError, match="is an input"):
        tp.add_seek_index(old, old, overwrite=True)
    assert old.read_bytes() == before


@pytest.mark.filterwarnings("ignore:.*cut short")
@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda data: data[:-10], "cut short"), (lambda data: data[:-10] + b"?" + data[-9:], r"record 2: .*checksum")],
)
def test_a_damaged_database_is_left_as_it_is(tmp_path, spoil, message):
    path = tmp_path / "bad.db"
    writer = _core.records.Writer(os.fsencode(path))
    for photo in PHOTOS:
        writer.append(0, 0, 0, [photo])
    writer.close()
    path.write_bytes(before := spoil(path.read_bytes()))
    with pytest.raises(tp.DataError, match=message):
        tp.add_seek_index(path)
    assert path.read_bytes() == before and os.listdir(tmp_path) == ["bad.db"]


def test_a_database_that_is_being_written_is_refused(tmp_path):
    with tp.Writer(tmp_path / "open.db") as writer:
        writer.append(PHOTOS[0])
        with pytest.raises(OSError, match="open in a writer"):
            tp.add_seek_index(tmp_path / "open.db", tmp_path / "copy.db")


def after_one_record(monkeypatch, action):
    def interrupted(results, *_):
        if not isinstance(results, range):  # that is the search for something to add
            yield next(results)
            action()
        yield from results

    monkeypatch.setattr(seek_index, "with_progress", interrupted)


def test_an_interruption_leaves_the_database_alone(old, tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    before = old.read_bytes()
    after_one_record(monkeypatch, interrupt)
    assert main(["index", str(old)]) == 130
    assert old.read_bytes() == before and os.listdir(tmp_path) == ["old.db"]


def test_a_database_that_is_replaced_meanwhile_is_not_overwritten(old, tmp_path, monkeypatch):
    newer = write_as_picpac(tmp_path / "newer.db", OTHERS)
    expected = newer.read_bytes()
    after_one_record(monkeypatch, lambda: shutil.move(newer, old))
    with pytest.raises(OSError, match="changed while"):
        tp.add_seek_index(old)
    assert old.read_bytes() == expected and os.listdir(tmp_path) == ["old.db"]


def test_import_rewrites_progressive_files_without_loss(tmp_path):
    photo, folder, exif = Image.open(io.BytesIO(make(203, 131, "444"))), tmp_path / "photos", Image.Exif()
    exif[0x0112] = 6
    folder.mkdir()
    for i, (mode, subsampling) in enumerate([("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("CMYK", 0)]):
        photo.convert(mode).save(
            folder / f"{i}.jpg", progressive=True, subsampling=subsampling, exif=exif, comment="hi"
        )
    photo.save(folder / "baseline.jpg")
    photo.save(folder / "other.png")
    assert tp.import_data(folder, tmp_path / "kept.db").reencoded == 0
    assert main(["import", str(folder), str(tmp_path / "new.db"), "--baseline-jpeg"]) == 0

    for i, (kept, new) in enumerate(zip(*map(tp.Database, [tmp_path / "kept.db", tmp_path / "new.db"]), strict=True)):
        assert np.array_equal(new.image, kept.image)
        assert (new.fields == kept.fields) == (i >= 5)
        if i < 5:
            image = Image.open(io.BytesIO(new.fields[0]))
            assert "progressive" not in image.info and image.info["comment"] == b"hi"
            assert np.array_equal(image, Image.open(folder / f"{i}.jpg"))
    assert [bool(index) for index in contents(tmp_path / "new.db")[1]] == [True] * 4 + [False, True, False]
