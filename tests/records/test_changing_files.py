"""Files that someone else touches, appends to, copies over or holds a lease on while they are in use."""

import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import tensorflow as tf
from engine import encode, noise
from numbered import numbered, tile

import tfpicpac as tp


@pytest.fixture(params=["held", "opened for each read"])
def open_database(request):
    """Opens a database with, or past, the budget of descriptors."""

    def open_database(path):
        if request.param == "held":
            return tp.Database(path)
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/proc/self/fd"))) + 200, hard))
        try:
            others.extend(tp.Database(shutil.copyfile(path, f"{path}{number}")) for number in range(200))
            return tp.Database(path)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    others = []
    yield open_database
    others.clear()


def test_touching_or_appending_disturbs_no_reader(tmp_path, open_database):
    database = open_database(path := numbered(tmp_path / "a.db", [0, 1]))
    os.utime(path, (1, 1))
    assert database[1].label == 1
    with tp.Writer(path, append=True) as writer:
        writer.append(tile(2), 2)
    assert [record.label for record in database] == [0, 1]


@pytest.mark.parametrize("classes", [["dog", "cat"], ["cat", "dog", "fox"]])
def test_a_database_that_is_copied_over_is_never_misread(tmp_path, open_database, classes):
    database = open_database(old := numbered(tmp_path / "old.db", ["cat", "dog"], ["cat", "dog"]))
    times = os.stat(old).st_atime_ns, os.stat(old).st_mtime_ns
    shutil.copyfile(numbered(tmp_path / "new.db", classes, classes), old)
    os.utime(old, ns=times)
    with pytest.raises(OSError, match=r"old\.db record 0: the file was written over"):
        database[0]
    assert tp.Database(old).classes == classes


def test_a_running_iterator_stops_when_its_database_is_copied_over(tmp_path):
    old, new = (numbered(tmp_path / name, ["a", "b"], list(name)) for name in ("ab", "ba"))
    batches = iter(tp.dataset(old, repeat=True, seed=0, num_parallel_calls=1))
    next(batches)
    time.sleep(0.3)  # lets the prefetching end, which would meet the file while it is still empty
    shutil.copyfile(new, old)
    with pytest.raises(tf.errors.OpError, match="while in use"):
        for _ in range(100):
            next(batches)


HOLDER = """
import fcntl, os, signal, sys, time
file = os.open(sys.argv[1], os.O_RDWR)
signal.signal(signal.SIGIO, lambda *_: (time.sleep(0.3), fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)))
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def leased(path):
    """Another process holds a lease, as a file server does, and gives it up a moment after it is asked."""
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this file system has no leases")
        yield


def test_a_database_under_a_lease_opens_for_reading_and_appending(tmp_path):
    path = numbered(tmp_path / "a.db", 1)
    with leased(path):
        assert len(tp.Database(path)) == 1
    with leased(path), tp.Writer(path, append=True) as writer:
        assert len(writer) == 1


def test_an_image_under_a_lease_is_read(tmp_path):
    (path := tmp_path / "a.png").write_bytes(encode(noise(4, 4)))
    batches = tp.dataset([str(path)], outputs="images")
    with leased(path):
        assert len(next(iter(batches))) == 1
