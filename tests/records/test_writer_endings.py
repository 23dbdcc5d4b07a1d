"""Writers that meet signals, forks, exits and deleted files."""

import contextlib
import itertools
import os
import resource
import subprocess
import sys
import threading

import numpy as np
import pytest

import tfpicpac as tp
from tfpicpac.loaders import picpac

PIXEL = np.zeros((1, 1, 3), np.uint8)


def append_with_handler(writer, moment, handler):
    """Runs `handler` as a signal would, at the `moment`-th call or return within an append. Returns whether it ran."""
    events, ran = itertools.count(), []

    def profile(*_):
        if next(events) == moment:
            ran.append(True)
            handler()

    sys.setprofile(profile)
    try:
        writer.append(PIXEL, 1, number=len(writer))
    finally:
        sys.setprofile(None)
    return bool(ran)


def interrupt(writer):
    raise KeyboardInterrupt


def close_and_exit(writer):
    writer.close()
    assert not tp.check(writer._path).faults  # already, since the handler might copy the file or call os._exit
    raise KeyboardInterrupt


@pytest.mark.filterwarnings("error::UserWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("handler", [interrupt, close_and_exit, tp.Writer.flush])
def test_a_signal_at_any_point_of_an_append_leaves_a_sound_file(tmp_path, monkeypatch, handler):
    monkeypatch.setattr(os, "fsync", lambda _: None)

    def try_each_moment():
        for moment in itertools.count():
            try:
                with tp.Writer(path := tmp_path / f"{moment}.db") as writer:
                    writer.append(PIXEL, 1, number=0)
                    if not append_with_handler(writer, moment, lambda: handler(writer)):
                        return
                    writer.append(PIXEL, 1, number=len(writer))
            except KeyboardInterrupt:
                pass
            database = tp.Database(path)
            found.append(database._store.keys("number").tolist() == [record.id for record in database])

    found = []
    thread = threading.Thread(target=try_each_moment, daemon=True)  # so that a deadlock fails the test
    thread.start()
    thread.join(120)
    assert not thread.is_alive()
    assert len(found) == len(os.listdir(tmp_path)) - 1 > 20
    assert all(found)


def run(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.filterwarnings("error")
def test_a_worker_process_that_exits_finishes_its_files(tmp_path):
    program = """
import multiprocessing, numpy, tfpicpac as tp
from tfpicpac.loaders import picpac
def work():
    global ours, theirs
    ours, theirs = tp.Writer("ours.db"), picpac.Writer("theirs.db", 0)
    ours.append(numpy.zeros((1, 1)))
    theirs.append(0, b"field")
multiprocessing.get_context("fork").Process(target=work).start()
"""
    run(program, tmp_path)
    assert len(tp.Database(tmp_path / "ours.db")) == len(tp.Database(tmp_path / "theirs.db")) == 1


@pytest.mark.parametrize(
    ("make", "end"), [(tp.Writer, "flush"), (tp.Writer, "close"), (lambda path: picpac.Writer(path, 0), "close")]
)
def test_writing_to_a_deleted_file_is_an_error(tmp_path, make, end):
    writer = make(tmp_path / "a.db")
    os.unlink(tmp_path / "a.db")
    with pytest.raises(FileNotFoundError, match=r"a\.db was deleted or replaced"):
        getattr(writer, end)()


def test_a_child_that_is_forked_while_a_thread_decodes_can_decode(tmp_path):
    program = """
import os, signal, threading, numpy, tfpicpac as tp
with tp.Writer("a.db") as writer:
    writer.append(numpy.zeros((1, 1)))
decode, inside, done = tp._core.codecs.decode, threading.Event(), threading.Event()
tp._core.codecs.decode = lambda *_, **__: (inside.set(), done.wait())
threading.Thread(target=lambda: tp.Database("a.db")[0].image).start()
inside.wait()
tp._core.codecs.decode = decode
if os.fork() == 0:
    signal.alarm(20)
    os._exit(tp.Database("a.db")[0].image.size - 1)
status = os.wait()[1]
done.set()
assert status == 0
"""
    run(program, tmp_path)


def test_a_script_that_forgets_to_close_still_reads_every_record(tmp_path):
    with tp.Writer(tmp_path / "a.db") as ours, picpac.Writer(tmp_path / "b.db", 0) as theirs:
        for count in (1, 2):
            ours.append(PIXEL)
            theirs.append(0, b"field")
            assert len(tp.Database(tmp_path / "a.db")) == count
            assert len(picpac.Reader(tmp_path / "b.db")) == count


@pytest.fixture(params=["ours", "picpac"])
def replace(request, tmp_path):
    """Returns a function that opens a writer over a file of three records, and one that appends to that writer."""
    with tp.Writer(tmp_path / "a.db") as writer:
        for _ in range(3):
            writer.append(PIXEL)
    if request.param == "ours":
        return lambda: tp.Writer(tmp_path / "a.db", overwrite=True), lambda writer: writer.append(PIXEL)
    return lambda: picpac.Writer(tmp_path / "a.db", picpac.OVERWRITE), lambda writer: writer.append(0, b"field")


@pytest.mark.parametrize(
    ("enter", "raised"),
    [(contextlib.closing, ZeroDivisionError), (contextlib.closing, KeyboardInterrupt), (lambda it: it, SystemExit)],
)
def test_closing_during_an_exception_keeps_the_old_file_and_names_the_draft(tmp_path, replace, enter, raised):
    make, append = replace
    expected = pytest.warns(UserWarning, match=f"was not replaced.*{raised.__name__}")
    with expected as warned, pytest.raises(raised), enter(make()) as writer:
        append(writer)
        raise raised
    assert len(tp.Database(tmp_path / "a.db")) == 3
    assert len(tp.Database(str(warned[0].message).rpartition(" are in ")[2])) == 1


def test_a_writer_that_lives_within_an_except_block_replaces_the_file(tmp_path, replace):
    make, append = replace
    try:
        raise KeyError
    except KeyError:
        append(writer := make())
        writer.close()
    assert len(tp.Database(tmp_path / "a.db")) == 1


def test_a_failed_write_that_was_swallowed_is_raised_again_on_closing(tmp_path, replace):
    make, append = replace
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"was not replaced, as an earlier write failed.*too large"), make() as writer:
            for _ in range(5000):
                with contextlib.suppress(Exception):
                    append(writer)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(tp.Database(tmp_path / "a.db")) == 3
