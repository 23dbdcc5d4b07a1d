"""Flushing and appending, damaged files and their repair, and imports that are split or interrupted."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import stress_files
from engine import encode, noise
from stress_files import CLASSES, append, contents

import tfpicpac as tp
from tfpicpac._importers import run, workspace
from tfpicpac._records import appender
from tfpicpac.cli import main

GOLDEN = Path(__file__).parents[1] / "golden" / "picpac" / "db"


def write(path, count, **options):
    with tp.Writer(path, classes=CLASSES, **options) as writer:
        for _ in range(count):
            append(writer, len(writer))
    return path


def test_random_damage_is_never_silent_and_repair_saves_every_untouched_record(tmp_path):
    tally = stress_files.corruptions(tmp_path, 60)
    assert tally["files"] == 60 and tally["saved"] >= tally["untouched"] > tally["read"]


@pytest.mark.parametrize("stop", ["kills", "size-limits"])
def test_a_stopped_writer_loses_no_record(stop):
    """In a process of its own, since forking this one is unsafe once TensorFlow runs."""
    done = subprocess.run([sys.executable, stress_files.__file__, stop, "10"], capture_output=True, text=True)
    assert "'writers': 10" in done.stdout, done.stderr


def test_appending_gives_what_one_writer_would_have(tmp_path):
    once, twice = tp.Database(write(tmp_path / "a.db", 30)), write(write(tmp_path / "b.db", 10), 20, append=True)
    twice = tp.Database(twice)
    assert list(map(contents, twice)) == list(map(contents, once)) and twice._store.summary == once._store.summary
    assert twice._store.keys("age").tolist() == list(range(30))


def test_appending_may_add_classes_but_not_change_them(tmp_path):
    path = write(tmp_path / "a.db", 3)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=r"a\.db: classes must start with its own"):
        tp.Writer(path, append=True, classes=["b", "a", "c"])
    assert path.read_bytes() == before
    with tp.Writer(path, append=True, classes=[*CLASSES, "d"]) as writer:
        writer.append(noise(2, 2), "d", age=1)
        with pytest.raises(ValueError, match="columns of the first"):
            writer.append(noise(2, 2), "a")
    assert tp.Database(path).classes == [*CLASSES, "d"] and tp.Database(path)[3].label == 3


def test_appending_to_picpacs_file_counts_its_labels(tmp_path):
    (path := tmp_path / "a.db").write_bytes((GOLDEN / "boxes.db").read_bytes())
    old = tp.Database(GOLDEN / "boxes.db")
    with tp.Writer(path, append=True) as writer:
        writer.append(noise(4, 4), objects=[])
    assert list(map(contents, tp.Database(path)))[:-1] == list(map(contents, old))
    assert tp.Database(path)._store.label_info() == old._store.label_info() and not tp.check(path).faults


@pytest.mark.parametrize("kind", ["text", "cut", "unclosed", "unlinked"])
def test_appending_never_drops_what_it_did_not_write(tmp_path, kind):
    picpac = (GOLDEN / "png.db").read_bytes()
    data = {
        "text": b"my notes",
        "cut": write(tmp_path / "whole.db", 50).read_bytes()[:20_000],
        "unclosed": picpac[:4] + bytes(8188) + picpac[8192:],
        "unlinked": (whole := (tmp_path / "whole.db").read_bytes())[:9] + b"\0" + whole[10:],
    }[kind]
    (tmp_path / "a.db").write_bytes(data)
    with pytest.raises(tp.DataError, match="not a database" if kind == "text" else "tfpicpac repair"):
        tp.Writer(tmp_path / "a.db", append=True)
    assert (tmp_path / "a.db").read_bytes() == data


def test_a_second_writer_is_refused(tmp_path):
    with tp.Writer(path := tmp_path / "a.db", classes=CLASSES) as writer:
        append(writer, 0)
        for options in ({"append": True}, {"overwrite": True}):
            with pytest.raises(OSError, match="open in another writer"):
                tp.Writer(path, **options)
    assert len(tp.Database(write(path, 1, append=True))) == 2


def test_overwriting_spares_a_file_that_gained_a_writer(tmp_path):
    late = tp.Writer(path := write(tmp_path / "a.db", 5), overwrite=True, classes=CLASSES)
    append(late, 0)
    with tp.Writer(path, append=True), pytest.raises(OSError, match="another writer") as refusal:
        late.close()
    assert len(tp.Database(path)) == 5 and len(tp.Database(str(refusal.value).partition(" are in ")[2])) == 1


def test_a_forked_child_may_not_write(tmp_path):
    program = """
import os, sys, numpy, tfpicpac as tp
writer = tp.Writer(sys.argv[1])
if os.fork() == 0:
    writer.append(numpy.zeros((1, 1)))
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "a.db"], capture_output=True, text=True)
    assert "belongs to the process that opened it" in done.stderr


def test_ctrl_c_just_after_a_record_is_stored_keeps_keys_and_classes_in_step(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        native = writer._store._file

        def interrupted(*arguments):
            native.append(*arguments)
            raise KeyboardInterrupt

        writer.append(noise(1, 1), "a", patient=10)
        writer._store._file = SimpleNamespace(end=native.end, append=interrupted, append_block=native.append_block)
        with pytest.raises(KeyboardInterrupt):
            writer.append(noise(1, 1), "b", patient=11)
        writer._store._file = native
        writer.append(noise(1, 1), "c", patient=12)
    database = tp.Database(tmp_path / "a.db")
    assert database._store.keys("patient").tolist() == [10, 11, 12] and not database._store.damage
    assert [database.classes[record.label] for record in database] == ["a", "b", "c"]


def test_repair_after_much_is_removed_and_the_end_is_cut(tmp_path):
    with tp.Writer(path := tmp_path / "a.db") as writer:
        for number in range(30):
            writer.append(noise(40, 40, seed=number), "a" if number < 10 else "b" if number < 25 else "c")
    data = path.read_bytes()
    offsets = [offset for offset, _ in stress_files.record_places(data)]
    path.write_bytes(data[: offsets[5] + 9] + data[offsets[20] : offsets[28]])
    report = tp.repair(path, tmp_path / "b.db")
    saved = tp.Database(tmp_path / "b.db")
    assert [record.id for record in saved] == [*range(5), *range(20, 28)]
    assert saved.classes == ["a", "unknown class 1", "c"] and "were lost" in report.notes[0]


def left_by_a_kill(path, labels, **options):
    """Returns the bytes that a writer has in the file before it closes."""
    with tp.Writer(path, **options) as writer:
        for number, label in enumerate(labels):
            writer.append(np.uint16([[number]]), label, age=number)
        return path.read_bytes()


def append_one_and_check(path, labels):
    with tp.Writer(path, append=True) as writer:
        assert len(writer) == len(labels)
        writer.append(np.uint16([[len(labels)]]), labels[0], age=len(labels))
    database = tp.Database(path)
    assert [database.classes[record.label] for record in database] == [*labels, labels[0]]
    assert [record.image.item() for record in database] == list(range(len(labels) + 1))
    assert database._store.keys("age").tolist() == list(range(len(labels) + 1))
    assert sum(database._store.class_counts()) == len(labels) + 1
    assert not tp.check(path).faults


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [CLASSES, None])
@pytest.mark.parametrize(("count", "cut"), [(7, 0), (7, 5), (1020, 0), (1025, 0)])
def test_appending_keeps_every_whole_record_of_a_killed_writer(tmp_path, classes, count, cut):
    labels = ["cba"[number % 3] for number in range(count)]
    data = left_by_a_kill(tmp_path / "a.db", labels, classes=classes)
    (tmp_path / "b.db").write_bytes(data[: len(data) - cut])
    append_one_and_check(tmp_path / "b.db", labels[: count - bool(cut)])


@pytest.fixture
def stale(tmp_path):
    """A closed file of three segments, in which the disk lost the write that finished the first one's header."""
    begun = left_by_a_kill(tmp_path / "begun.db", "a", classes=CLASSES)
    left_by_a_kill(tmp_path / "whole.db", "abc" * 700, classes=CLASSES)
    data = bytearray((tmp_path / "whole.db").read_bytes())
    data[8192:12288] = begun[8192:12288]
    return data


def test_appending_keeps_the_segments_after_a_stale_header(tmp_path, stale):
    (tmp_path / "a.db").write_bytes(stale)
    append_one_and_check(tmp_path / "a.db", "abc" * 700)


@pytest.mark.parametrize("record", [0, 9])
def test_appending_refuses_to_cut_off_records_that_follow_a_damaged_one(tmp_path, stale, record):
    offset, _ = list(stress_files.record_places((tmp_path / "whole.db").read_bytes()))[record]
    stale[offset + 70] ^= 1
    (tmp_path / "a.db").write_bytes(stale)
    with pytest.raises(tp.DataError, match="tfpicpac repair"):
        tp.Writer(tmp_path / "a.db", append=True)
    assert (tmp_path / "a.db").read_bytes() == stale


@pytest.mark.filterwarnings("ignore:.*any records past")
def test_a_killed_writer_leaves_every_name_in_a_file_of_linear_size(tmp_path):
    names = [f"person {number:04}" for number in range(2100)]
    (tmp_path / "b.db").write_bytes(left_by_a_kill(tmp_path / "a.db", names))
    left_by_a_kill(tmp_path / "given.db", names, classes=names)
    assert (tmp_path / "a.db").stat().st_size < 1.2 * (tmp_path / "given.db").stat().st_size
    assert tp.Database(tmp_path / "b.db").classes == names[:2040]  # those of the two finished segments
    tp.repair(tmp_path / "b.db", tmp_path / "c.db")
    tp.Writer(tmp_path / "b.db", append=True).close()
    assert tp.Database(tmp_path / "b.db").classes == tp.Database(tmp_path / "c.db").classes == names


def test_appending_refuses_records_whose_class_names_were_lost(tmp_path, monkeypatch):
    """Earlier releases stored no name in a record."""
    with monkeypatch.context() as patch, tp.Writer(tmp_path / "a.db", append=True) as writer:
        writer.append(noise(1, 1), "a")
        writer.flush()
        patch.setattr(appender, "CLASS_NAME", 99)
        writer.append(noise(1, 1), "b")
        (tmp_path / "b.db").write_bytes(data := (tmp_path / "a.db").read_bytes())
    with pytest.raises(tp.DataError, match=r"class names were never stored.*tfpicpac repair"):
        tp.Writer(tmp_path / "b.db", append=True)
    assert (tmp_path / "b.db").read_bytes() == data


@pytest.mark.filterwarnings("error")
def test_a_reader_of_a_growing_file_sees_a_consistent_prefix(tmp_path):
    writer, flushed, seen = tp.Writer(path := tmp_path / "a.db"), [0], set()

    def grow():
        with writer:
            for number in range(4000):
                writer.append(np.uint16([[number]]), f"class {number // 10}")
                if number % 1300 < 60:
                    writer.flush()
                    flushed[0] = number + 1

    (thread := threading.Thread(target=grow)).start()
    while thread.is_alive():
        least, database = flushed[0], tp.Database(path)
        assert len(database) >= least
        if last := len(database):
            assert database[-1].image.item() == last - 1
            assert database.classes[database[-1].label] == f"class {(last - 1) // 10}"
        seen.add(last)
    assert len(seen) > 1


def test_check_lists_each_fault_and_repair_exits_with_0(tmp_path, capsys):
    path = write(tmp_path / "a.db", 20)
    assert main(["check", str(path)]) == 0 and "20 intact records, 0 faults" in capsys.readouterr().out
    data = bytearray(path.read_bytes())
    offsets = [offset for offset, _ in stress_files.record_places(data)]
    for number in (3, 7):
        data[offsets[number] + 70] ^= 1
    path.write_bytes(data)
    assert main(["check", str(path), "--json"]) == 1
    faults = json.loads(capsys.readouterr().out)["faults"]
    assert [(fault["record"], fault["offset"]) for fault in faults] == [(3, offsets[3]), (7, offsets[7])]
    assert main(["repair", str(path), str(path), "--overwrite"]) == 1
    assert main(["repair", str(path), str(tmp_path / "b.db")]) == 0 and "record 7, offset" in capsys.readouterr().out
    assert len(tp.Database(tmp_path / "b.db")) == 18 and not tp.check(tmp_path / "b.db").faults
    assert tp.Database(tmp_path / "b.db").columns == tp.Database(path).columns


def test_check_decodes(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        for end in (None, 900):
            writer.append(encode(noise(40, 40), "JPEG")[:end])
    (fault,) = tp.check(tmp_path / "a.db").faults
    assert fault.record == 1 and fault.reason.startswith("JPEG")


def test_repair_finds_the_classes_when_the_first_schema_is_ruined(tmp_path):
    path = write(tmp_path / "a.db", 9)
    whole = list(map(contents, tp.Database(path)))
    path.write_bytes(bytes(2 * 8192) + path.read_bytes()[2 * 8192 :])
    tp.repair(path, tmp_path / "b.db")
    assert tp.Database(tmp_path / "b.db").classes == CLASSES
    assert list(map(contents, tp.Database(tmp_path / "b.db"))) == whole


@pytest.mark.parametrize("name", ["jpeg", "raw", "masks", "segments", "label2", "typed_fields", "four_fields"])
@pytest.mark.parametrize("spoil", ["unclosed", "ruined", "nothing"])
def test_repair_of_picpacs_files(tmp_path, name, spoil):
    data, whole = (GOLDEN / f"{name}.db").read_bytes(), tp.Database(GOLDEN / f"{name}.db")
    header = {"unclosed": data[:4] + bytes(8188), "ruined": b"\xff" * 8192, "nothing": data[:8192]}[spoil]
    (tmp_path / "a.db").write_bytes(header + data[8192:])
    report = tp.repair(tmp_path / "a.db", tmp_path / "b.db")
    saved = tp.Database(tmp_path / "b.db")
    assert [(*contents(r), r.label2) for r in saved] == [(*contents(r), r.label2) for r in whole]
    assert [fault.offset for fault in report.faults] == ([] if spoil == "nothing" else [0])
    assert spoil != "nothing" or saved._store.groups().tolist() == whole._store.groups().tolist()


def test_a_file_of_near_records_does_not_take_for_ever(tmp_path):
    header = bytes(8) + b"\1\0\0\0\1\1\1\1" + (2**20).to_bytes(8, "little") + bytes(40)
    (tmp_path / "a.db").write_bytes(header * 40_000)
    assert "too confusing" in tp.check(tmp_path / "a.db").faults[-1].reason


@pytest.fixture
def photos(tmp_path):
    for number in range(24):
        path = tmp_path / "photos" / "ab"[number // 12] / f"{number:02}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"junk" if number == 2 else encode(noise(70, 70, seed=number)))
    return tmp_path / "photos"


def records_of(report):
    return [contents(record) for file in report.files for record in tp.Database(file)]


def test_an_import_splits_into_files_of_a_given_size(photos, tmp_path):
    whole = tp.import_data(photos, tmp_path / "whole.db")
    split = tp.import_data(photos, tmp_path / "out" / "a.db", max_file_bytes=120_000)
    assert len(split.files) > 3 and max(map(os.path.getsize, split.files)) <= 120_000
    assert records_of(split) == records_of(whole) and split.class_counts == whole.class_counts
    assert split.destination.endswith(f"a-*-of-{len(split.files):05}.db")
    with pytest.raises(FileExistsError, match="a-00000-of"):
        tp.import_data(photos, tmp_path / "out" / "a.db", max_file_bytes=1e6)
    tp.import_data(photos, tmp_path / "out" / "a.db", max_file_bytes=1e6, overwrite=True)
    assert os.listdir(tmp_path / "out") == ["a-00000-of-00001.db"]


@pytest.mark.parametrize("max_file_bytes", [None, 200_000])
@pytest.mark.parametrize("change", [None, "file", "option"])
def test_an_interrupted_import_goes_on_unless_something_changed(photos, tmp_path, monkeypatch, max_file_bytes, change):
    options, read, original = {"max_file_bytes": max_file_bytes}, [], run.Job._read
    monkeypatch.setattr(workspace, "SAVE_SECONDS", 0)

    def interrupted(job, path):
        if path.endswith("15.png"):
            raise KeyboardInterrupt
        return original(job, path)

    monkeypatch.setattr(run.Job, "_read", interrupted)
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="same import again"):
        tp.import_data(photos, tmp_path / "out" / "a.db", **options)
    assert os.listdir(tmp_path / "out") == [".a.db.partial"]
    if change == "file":
        (photos / "a" / "05.png").write_bytes(encode(noise(9, 9)))
    options["short_side"] = 20 if change == "option" else None

    monkeypatch.setattr(run.Job, "_read", lambda job, path: read.append(path) or original(job, path))
    resumed = tp.import_data(photos, tmp_path / "out" / "a.db", **options)
    assert len(read) == (24 if change else 9)
    whole = tp.import_data(photos, tmp_path / "whole.db", **options)
    assert records_of(resumed) == records_of(whole) and len(os.listdir(tmp_path / "out")) == len(resumed.files)
    assert (resumed.skipped, resumed.class_counts) == (whole.skipped, whole.class_counts)


def test_checking_a_folder_names_it(tmp_path):
    with pytest.raises(ValueError, match=f"{tmp_path.name}: this is a folder"):
        tp.check(tmp_path)


def test_class_names_survive_bytes_lost_from_the_start(tmp_path):
    data = write(tmp_path / "a.db", 5).read_bytes()
    (tmp_path / "a.db").write_bytes(data[:100] + data[107:])
    tp.repair(tmp_path / "a.db", tmp_path / "b.db")
    saved = tp.Database(tmp_path / "b.db")
    assert saved.classes == CLASSES and [record.columns["age"] for record in saved] == list(range(5))
