"""The stored format: PicPac's own files, our extensions, and damage."""

import json
import os
import random
import struct
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np
import picpac_reader
import pytest

import tfpicpac as tp
from tfpicpac import _core

GOLDEN = Path(__file__).parents[1] / "golden" / "picpac"
DATABASES = json.loads((GOLDEN / "databases.json").read_text())
each_golden = pytest.mark.parametrize("about", DATABASES, ids=lambda about: about["name"])


def write(path, count, start=0):
    with tp.Writer(path, classes=["a", "b"], overwrite=True) as writer:
        for i in range(start, start + count):
            writer.append(np.full((4, 4, 3), i % 256, np.uint8), i % 2, filename=f"{i}.png", patient=f"p{i % 7}")
    return path


@each_golden
def test_reads_what_picpac_wrote(about):
    db, expected = tp.Database(GOLDEN / about["db"]), dict(np.load(GOLDEN / "records" / f"{about['name']}.npz"))
    assert len(db) == about["records"] and db.classes is None and db.columns == {}
    np.testing.assert_array_equal(db._store.groups(), expected["group"])
    np.testing.assert_array_equal(db._store.labels(), expected["label"])
    np.testing.assert_array_equal(db._store.file.offsets(), expected["offset"])
    for i, record in enumerate(db):
        assert (record.id, record.label, record.label2) == tuple(expected[k][i] for k in ("id", "label", "label2"))
        count = expected["field_count"][i]
        assert [zlib.crc32(field) for field in record.fields] == expected["field_crc32"][i, :count].tolist()
        assert list(record._field_types) == expected["field_type"][i, :count].tolist()


@each_golden
def test_rewrites_picpac_files_byte_for_byte(about, tmp_path):
    flags = {flag: about[flag] for flag in ("compact", "index_label2")}
    writer = _core.records.Writer(str(tmp_path / "new.db"), extensions=False, **flags)
    for record in tp.Database(GOLDEN / about["db"]):
        writer.append(record.id, record.label, record.label2, record.fields, record._field_types)
    del writer
    assert (tmp_path / "new.db").read_bytes() == (GOLDEN / about["db"]).read_bytes()


def test_checksum_matches_the_definition():
    assert _core.records.crc32c(b"123456789") == 0xE3069283
    data = random.Random(0).randbytes(5000)
    for size in (0, 1, 7, 8, 9, 1535, 1536, 1537, 3072, 5000):
        assert _core.records.crc32c(data[:size]) == picpac_reader.crc32c(data[:size])
    assert _core.records.crc32c(data[3:], _core.records.crc32c(data[:3])) == picpac_reader.crc32c(data)


@pytest.mark.parametrize("count", [0, 1020, 1021])
def test_picpac_can_read_our_files(count, tmp_path):
    records = picpac_reader.read(write(tmp_path / "a.db", count))
    assert [(r.id, r.label, r.group) for r in records] == [(i, i % 2, i % 2) for i in range(count)]
    assert [r.fields for r in records] == [
        [struct.pack("<4i", 16, 4, 4, 3) + bytes([i % 256] * 48)] for i in range(count)
    ]


def test_extensions_lie_where_the_documentation_says(tmp_path):
    path = write(tmp_path / "a.db", 1)
    data, (record,) = path.read_bytes(), picpac_reader.read(path)
    assert record.stored[12:16] == struct.pack("<I", picpac_reader.crc32c(record.stored[:12] + record.stored[16:]))
    key = len(record.fields[0]) << 32 | picpac_reader.crc32c(record.fields[0])
    assert record.rest == struct.pack("<HI5sHIqHII2s", 1, 5, b"0.png", 5, 8, key, 3, 6, 2, b"p0")
    found = []
    for offset, _, _ in picpac_reader.segments(data):
        header = data[offset : offset + 8192]
        flags, _, crc, signature, version, kind, size = struct.unpack_from("<HQI4sHHI", header, 6)
        assert (crc, signature, version) == (picpac_reader.crc32c(header[:16] + header[20:]), b"TFPP", 1)
        found.append((flags, kind, json.loads(header[32 : 32 + size]) if kind in (1, 2) else header[32 : 32 + size]))
    schema = {"labelled": True, "classes": ["a", "b"], "columns": [{"name": "patient", "dtype": "string", "shape": []}]}
    assert found == [
        (5, 1, schema),
        (3, 0, b""),
        (5, 3, struct.pack("<IIqq", 1, 2, -833293793672659315, key)),
        (5, 2, {"records": 1, "schema": schema, "class_counts": [1, 0]}),
    ]


def test_an_empty_last_field_stays_readable_by_picpac(tmp_path):
    writer = _core.records.Writer(str(tmp_path / "a.db"))
    writer.append(0, 0, 0, [b"image", b""])
    writer.close()
    assert picpac_reader.read(tmp_path / "a.db")[0].fields == [b"image", b""]


def test_unknown_extras_and_blocks_are_passed_over(tmp_path):
    writer = _core.records.Writer(str(tmp_path / "a.db"), compact=False)
    writer.append(0, 0, 0, [b"x"], extras={999: b"later"})
    writer.append_block(999, bytes(20_000))
    writer.append(1, 0, 0, [b"y"], extras={1: b"name", 999: b"later"})
    writer.close()
    assert [(r.fields, r.filename) for r in tp.Database(tmp_path / "a.db")] == [((b"x",), None), ((b"y",), "name")]
    assert len(picpac_reader.read(tmp_path / "a.db")) == 2


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    data = bytearray(write(tmp_path / "a.db", 1).read_bytes())
    data[24] = 3
    data[16:20] = struct.pack("<I", picpac_reader.crc32c(data[:16] + data[20:8192]))
    (tmp_path / "b.db").write_bytes(data)
    with pytest.raises(tp.DataError, match=r"version 3.*upgrade"):
        tp.Database(tmp_path / "b.db")


def test_a_flipped_byte_spoils_only_its_record(tmp_path):
    path = write(tmp_path / "a.db", 20)
    data, offset = bytearray(path.read_bytes()), picpac_reader.read(path)[7].offset
    data[offset + 90] ^= 1
    path.write_bytes(data)
    db = tp.Database(path)
    with pytest.raises(tp.DataError, match=rf"a\.db record 7: .*offset {offset} .*checksum"):
        db[7]
    assert [db[i].id for i in range(20) if i != 7] == [i for i in range(20) if i != 7]


def test_a_cut_file_warns_and_keeps_its_whole_records(tmp_path):
    path = write(tmp_path / "a.db", 20)
    data, records = path.read_bytes(), picpac_reader.read(path)
    path.write_bytes(data[: records[7].offset + 70])
    with pytest.warns(UserWarning, match="cut short"):
        db = tp.Database(path)
    assert len(db) == 20 and db[6].id == 6 and db.classes == ["a", "b"]
    with pytest.raises(tp.DataError, match=rf"record 7: .*offset {records[7].offset} is incomplete"):
        db[7]
    path.write_bytes(data[: -2 * 8192])  # between segments, and without the keys
    with pytest.warns(UserWarning, match="cut short"):
        keys = tp.Database(path)._store.keys("patient")
    np.testing.assert_array_equal(keys, tp.Database(write(tmp_path / "b.db", 20))._store.keys("patient"))


def test_random_damage_is_never_silent(tmp_path):
    def contents(path):
        db = tp.Database(path)
        records = [(r.id, r.label, r.fields, r.filename, r.columns) for r in db]
        return records, db.classes, db._store.labels().tolist(), db._store.keys("patient").tolist()

    data, rng = write(tmp_path / "a.db", 30).read_bytes(), random.Random(0)
    contents(tmp_path / "a.db")
    marks = [offset + i for offset, _, _ in picpac_reader.segments(data) for i in range(32)]
    for trial, at in enumerate(marks + [rng.randrange(1, len(data)) for _ in range(400)]):
        flipped = data[:at] + bytes([data[at] ^ rng.randrange(1, 256)]) + data[at + 1 :]
        path = tmp_path / f"{trial}.db"
        path.write_bytes(data[:at] if trial >= len(marks) and trial % 2 else flipped)
        with warnings.catch_warnings(), pytest.raises((tp.DataError, UserWarning), match=rf"{trial}\.db"):
            warnings.simplefilter("error")
            contents(path)
        path.unlink()


def test_what_is_no_database_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "text").write_text("hello")
    (tmp_path / "unclosed").write_bytes(b"\xac\x59\x00\x01".ljust(9000, b"\0"))
    for name, kind, message in [
        ("pipe", ValueError, "pipe"),
        (".", ValueError, "folder"),
        ("text", tp.DataError, "not a database"),
        ("unclosed", tp.DataError, "never finished"),
        ("absent", FileNotFoundError, "absent"),
    ]:
        with pytest.raises(kind, match=message):
            tp.Database(tmp_path / name)


def test_a_file_that_shrinks_in_use_is_an_io_error(tmp_path):
    db = tp.Database(write(tmp_path / "a.db", 3))
    os.truncate(db.path, 8192)
    with pytest.raises(OSError, match=r"record 2: .*shrank"):
        db[2]


def test_a_replaced_file_is_noticed_and_a_copy_has_the_same_fingerprint(tmp_path):
    old = tp.Database(write(tmp_path / "a.db", 4))
    (tmp_path / "copy.db").write_bytes((tmp_path / "a.db").read_bytes())
    new = tp.Database(write(tmp_path / "a.db", 4, start=2))  # same sizes and labels
    assert (old[0].filename, new[0].filename) == ("0.png", "2.png")
    assert (
        old._store.fingerprint() == tp.Database(tmp_path / "copy.db")._store.fingerprint() != new._store.fingerprint()
    )
    assert tp.Database(write(tmp_path / "longer.db", 9))._store.file.fingerprint(4) == old._store.fingerprint()


def test_more_files_than_descriptors(tmp_path):
    data = write(tmp_path / "a.db", 1).read_bytes()
    for i in range(200):
        (tmp_path / f"{i}.db").write_bytes(data)
    program = """
import os, resource, tfpicpac as tp
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
opened = [tp.Database(f"{os.sys.argv[1]}/{i}.db") for i in range(200)]
assert all(db[0].filename == "0.png" for db in opened)
os.replace(opened[0].path, opened[-1].path)
opened[-1][0]
"""
    result = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert "199.db record 0: the file was replaced" in result.stderr


def test_offsets_past_4_gib(tmp_path):
    size = 2**32 - 4096
    with open(tmp_path / "sparse.db", "wb") as file:
        file.write(struct.pack("<IHHQ16x3I", 0x010059AC, 3, 0, 8192 + 2 * size + 64, size, size, 64))
        file.seek(8192 + 2 * size)
        file.write(struct.pack("<If56x", 77, 1.5))
    db = tp.Database(tmp_path / "sparse.db")
    assert (db[2].id, db[2].label) == (77, 1.5)
    with pytest.raises(tp.DataError, match="raise max_record_bytes"):
        db[0]
