"""Damages databases and stops writers at random, and checks what is left. The test suite runs a few rounds of each.

python tests/helpers/stress_files.py corruptions 10000
python tests/helpers/stress_files.py kills 200
python tests/helpers/stress_files.py size-limits 200
python tests/helpers/stress_files.py full-disks 200    # on a small file system in a mount namespace of its own

- `corruptions 10000`: A database has a bit flipped, is cut, or has up to 32 KB zeroed, garbled or removed, or bytes
  inserted. What must hold: No crash, hang or wrong record. `check` finds each fault. `repair` saves every untouched
  record, with the class names and columns.
- `kills 200`: Writers get SIGKILL at random moments, and the next appends to what is left. What must hold: No record
  whose `append` returned is lost.
- `full-disks 200`: Likewise, but a small tmpfs fills up. It needs user namespaces, so CI runs the next in its place.
  What must hold: The same.
- `size-limits 200`: Likewise, under a limit on file size. What must hold: The same.
"""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import picpac_reader

import tfpicpac as tp

CLASSES = ["a", "b", "c"]


def image_of(number):
    return np.random.default_rng(number).integers(0, 256, (1 + number % 9, 1 + number % 13, 3), np.uint8)


def append(writer, number):
    objects = [tp.Object(number % 3, xyxy=(0, 0, 1, 1))] * (number % 3)
    writer.append(image_of(number), number % 3, objects=objects, filename=f"{number}.png", age=np.float32(number))


def contents(record):
    return record.id, record.label, record.fields, record.filename, record.columns


def damage(data, rng):
    """The damaged bytes, and the range of the original that was touched."""
    headers = [offset for offset, _, _ in picpac_reader.segments(data)]
    # Headers are mostly empty tables, so their first bytes are aimed at as well.
    start = rng.choice(headers) + rng.randrange(64) if rng.random() < 0.2 else rng.randrange(len(data))
    kind = rng.choice(["bit", "noise", "zeros", "cut", "removed", "inserted"])
    length = {"bit": 1, "cut": len(data), "inserted": 0}.get(kind, int(2 ** rng.uniform(0, 15)))
    end = min(start + length, len(data))
    replacement = {
        "bit": bytes([data[start] ^ 1 << rng.randrange(8)]),
        "noise": rng.randbytes(end - start),
        "zeros": bytes(end - start),
        "inserted": rng.randbytes(rng.randrange(1, 100)),
    }.get(kind, b"")
    return data[:start] + replacement + data[end:], start, end


def corruptions(folder, rounds, seed=0):
    with tp.Writer(folder / "whole.db", classes=CLASSES) as writer:
        for number in range(90):
            append(writer, number)
            if number == 40:
                writer.flush()
                once_complete = (folder / "whole.db").stat().st_size
    data, whole = (folder / "whole.db").read_bytes(), tp.Database(folder / "whole.db")
    originals = [contents(record) for record in whole]
    places = [(offset, offset + size) for offset, size in record_places(data)]
    rng, tally = random.Random(seed), Counter()
    for trial in range(rounds):
        spoiled = data
        while spoiled == data:
            spoiled, start, end = damage(data, rng)
        path, saved = folder / f"{trial}.db", folder / f"{trial}-saved.db"
        path.write_bytes(spoiled)
        untouched = {number for number, (first, last) in enumerate(places) if last <= start or first >= end}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tally["read"] += read_or_refused(path, originals)
        assert tp.check(path).faults or spoiled == data[:once_complete], trial
        try:
            tp.repair(path, saved)
        except tp.DataError:
            assert not untouched, trial
        else:
            repaired = tp.Database(saved)
            assert {record.id for record in repaired} >= untouched, trial
            assert all(contents(record) == originals[record.id] for record in repaired), trial
            assert repaired.classes == CLASSES and path.read_bytes() == spoiled, trial
            tally.update(saved=len(repaired))
            saved.unlink()
        tally.update(files=1, untouched=len(untouched))
        path.unlink()
    return tally


def record_places(data):
    for offset, sizes, _ in picpac_reader.segments(data):
        yield from zip(np.cumsum([offset + 8192, *sizes]).tolist(), sizes, strict=False)


def read_or_refused(path, originals):
    """How many records read. Each must be right."""
    try:
        database, count = tp.Database(path), 0
    except tp.DataError:
        return 0
    for position in range(len(database)):
        try:
            record = database[position]
        except tp.DataError:
            continue
        assert contents(record) == originals[position], path
        count += 1
    return count


def write_until_stopped(path, pipe, seed):
    """Sends the numbers of flushed and of appended records as it goes. Some flushes are more than a segment apart."""
    rng = random.Random(seed)
    with tp.Writer(path, classes=CLASSES, append=True) as writer:
        flushed = 0
        os.write(pipe, b"0 %d\n" % len(writer))
        while True:
            for _ in range(rng.choice([1, 1, 5, 5, 30, 1100])):
                append(writer, len(writer))
                os.write(pipe, b"%d %d\n" % (flushed, len(writer)))
            writer.flush()
            flushed = len(writer)
            os.write(pipe, b"%d %d\n" % (flushed, flushed))


def limit_size(path, room):
    size = room + (path.stat().st_size if path.exists() else 0)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def fill_disk(path, room):
    with open(path.with_name("ballast"), "wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(path.parent).free - room)


def stopped_writers(folder, rounds, confine=None, seed=0):
    """Each writer goes on from the last one's file. It is killed, unless `confine` leaves it only so much room."""
    rng, tally = random.Random(seed), Counter()
    for trial in range(rounds):
        path, (reading, writing) = folder / f"{trial // 5}.db", os.pipe()
        room = rng.randrange(200_000)
        if trial % 5 == 0:
            flushed = appended = 0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if not (child := os.fork()):
                try:
                    if confine:
                        confine(path, room)
                    write_until_stopped(path, writing, seed * rounds + trial)
                finally:
                    os._exit(3 if isinstance(sys.exc_info()[1], OSError) else 1)
            os.close(writing)
            with os.fdopen(reading) as told:
                counts = [told.readline()]
                if not confine:
                    time.sleep(rng.uniform(0, 0.15))
                    os.kill(child, signal.SIGKILL)
                for line in filter(None, [*counts, *told]):
                    flushed, appended = map(max, (flushed, appended), map(int, line.split()))
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (3 if confine else -9), trial
            path.with_name("ballast").unlink(missing_ok=True)
            if flushed:
                assert_holds(path, flushed)
            if trial % 5 == 4:
                tp.Writer(path, append=True).close()
                assert not tp.check(path).faults, trial
                assert_holds(path, appended)
                assert tp.Database(path)._store.tally.annotations == len(tp.Database(path)), trial
                tally.update(flushed=flushed, appended=appended)
                path.unlink()
        tally.update(writers=1)
    return tally


def assert_holds(path, count):
    database = tp.Database(path)
    assert len(database) >= count, path
    for number, record in enumerate(database):
        assert record.columns["age"] == number and np.array_equal(record.image, image_of(number)), path


TRIALS = {
    "corruptions": corruptions,
    "kills": stopped_writers,
    "size-limits": partial(stopped_writers, confine=limit_size),
    "full-disks": partial(stopped_writers, confine=fill_disk),
}

if __name__ == "__main__":
    trial, rounds, *mounted = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir=mounted[0] if mounted else None) as scratch:
        if trial == "full-disks" and not mounted:
            mount = ["sh", "-c", 'mount -t tmpfs -o size=8m small "$0" && exec "$@" "$0"', scratch]
            sys.exit(subprocess.call(["unshare", "--map-root-user", "--mount", *mount, sys.executable, *sys.argv]))
        print(dict(TRIALS[trial](Path(scratch), int(rounds))))
