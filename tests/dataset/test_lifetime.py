"""Processes that run long, are restarted or are interrupted, and input that claims to be huge."""

import gc
import itertools
import resource
import signal
import struct
import subprocess
import sys
import zlib

import numpy as np
import soak
import tensorflow as tf
from engine import encode, noise, npy
from numbered import ids, numbered

import tfpicpac as tp


def test_fifty_epochs_and_two_hundred_dropped_iterators_level_off(tmp_path):
    soak.assert_level(list(itertools.islice(soak.rounds(tmp_path, epochs=9, iterators=34), 6)))


MAKE = """
import sys, time, numpy as np, tensorflow as tf, tfpicpac as tp
def make(folder, repeat):
    options = {"outputs": "images", "batch_size": 4, "seed": 0, "repeat": repeat}
    dataset = tp.dataset(f"{folder}/a.db", tp.transforms.RandomCrop(8), **options)
    return iter(dataset.take(12) if repeat else dataset.repeat(4))
"""


def test_a_new_process_restores_checkpoints_and_ends_on_ctrl_c(tmp_path):
    """One process does both, since starting TensorFlow takes seconds. It leaves with iterators still at work."""
    with tp.Writer(tmp_path / "a.db") as writer:
        for seed in range(12):
            writer.append(noise(30, 30, seed=seed))
    exec(MAKE, names := {})
    for repeat, taken in itertools.product([True, False], [4, 6]):  # within the second epoch, and at its end
        iterator = names["make"](tmp_path, repeat)
        list(itertools.islice(iterator, taken))
        tf.train.Checkpoint(data=iterator).write(f"{tmp_path}/{repeat}{taken}")
        np.save(f"{tmp_path}/{repeat}{taken}.npy", list(iterator))
    program = """
folder = sys.argv[1]
for repeat in (True, False):
    for taken in (4, 6):
        tf.train.Checkpoint(data=(iterator := make(folder, repeat))).read(f"{folder}/{repeat}{taken}")
        assert np.array_equal(list(iterator), np.load(f"{folder}/{repeat}{taken}.npy")), (repeat, taken)
slow = [tp.transforms.Resize(600), tp.transforms.GaussianBlur(9)]
idle = iter(tp.dataset(f"{folder}/a.db", slow, repeat=True, batch_size=8))
next(idle)
for _ in tp.dataset(f"{folder}/a.db", slow, repeat=True, batch_size=8):
    print("waiting", flush=True)
    time.sleep(100)  # TensorFlow 2.22 corrupts its heap if Ctrl-C comes while it reads an iterator's shapes
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell ignores Ctrl-C in its background jobs, and children inherit that.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", heed + MAKE + program, tmp_path], **pipes) as child:
        try:
            assert child.stdout.readline() == "waiting\n", child.stderr.read()
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate(timeout=60)[1] and child.returncode == -signal.SIGINT
        finally:
            child.kill()


def test_a_daemon_thread_in_native_code_lets_the_process_end_cleanly():
    program = """
import sys, threading, time, numpy as np, tfpicpac as tp
boxes, started = np.random.default_rng(0).random((20_000, 4), np.float32), threading.Event()
scores = boxes[:, 0].copy()
def suppress():
    while True:
        tp.nms(boxes, scores, iou_threshold=0.9)
        started.set()
class Slow:  # as a large program is to shut down, so that the thread comes back meanwhile
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
sys.modules["slow"] = Slow()
threading.Thread(target=suppress, daemon=True).start()
started.wait()
time.sleep(0.002)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_thousands_of_files_read_as_one_with_few_descriptors(tmp_path):
    data = (numbered(tmp_path / "one", 2), (tmp_path / "one").read_bytes())[1]
    for number in range(2000):
        (tmp_path / f"{number}.db").write_bytes(data)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (512, limits[1]))
    try:
        assert np.bincount(ids(f"{tmp_path}/*.db", batch_size=500)).tolist() == [2000, 2000]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def huge_claims():
    jpeg, png = encode(noise(8, 8), "JPEG"), encode(noise(8, 8))
    frame, header = jpeg.index(b"\xff\xc0") + 5, b"IHDR" + struct.pack(">2I", 900_000, 900_000) + png[24:29]
    bmp, gif, tiff = (encode(noise(8, 8), format) for format in ("BMP", "GIF", "TIFF"))
    side = struct.pack("<HII", 4, 1, 8)
    return {
        "a.jpg": jpeg[:frame] + struct.pack(">2H", 65000, 65000) + jpeg[frame + 4 :],
        "a.png": png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        "a.bmp": bmp[:18] + struct.pack("<2i", 900_000, 900_000) + bmp[26:],
        "a.gif": gif[:6] + b"\xff" * 4 + gif[10:],
        "a.tif": tiff.replace(side, struct.pack("<HII", 4, 1, 900_000), 2),
        "a.npy": npy(noise(8, 8)).replace(b"(8, 8, 3), }" + b" " * 10, b"(900000, 900000, 3), }"),
        "a.raw": struct.pack("<4i", 16, 900_000, 900_000, 3) + bytes(99),
        "record.db": struct.pack("<IHHQ16xI8156x", 0x010059AC, 1, 0, 8192 + 2**32 - 1, 2**32 - 1),
        "annotation": b'{"shapes":[],"more":' + b"[" * 1_000_000,
        "coco/a.json": b'{"annotations":[],"categories":[],"images":' + b"[" * 1_000_000,
        "yolo/data.yaml": b"names: " + b"[" * 100_000,
    }


def test_huge_claims_are_refused_within_a_second_and_little_memory(tmp_path):
    for name, data in huge_claims().items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for folder in ("coco", "yolo"):
        (tmp_path / folder / "1.png").write_bytes(encode(noise(8, 8)))
        (tmp_path / folder / "1.txt").write_text("0 .5 .5 .1 .1")
    program = """
import os, pathlib, resource, signal, sys, psutil, yaml, tfpicpac as tp
from tfpicpac import _core
os.chdir(sys.argv[1])
os.truncate("record.db", 8192 + 2**32 - 1)
room = psutil.Process().memory_info().vms + 2**28
resource.setrlimit(resource.RLIMIT_AS, (room, room))
attempts = [lambda path=path: _core.codecs.decode(path.read_bytes()) for path in pathlib.Path().glob("a.*")]
attempts += [lambda: tp.Database("record.db")[0], lambda: _core.labels.parse(open("annotation", "rb").read(), 8, 8)]
attempts += [lambda name=name: tp.import_data(name, "out.db", format=name[:4]) for name in ("coco/a.json", "yolo")]
for attempt in attempts:
    signal.setitimer(signal.ITIMER_PROF, 1)  # ends the process after a second of processor time
    try:
        attempt()
    except ValueError as error:
        print("refused:", error)
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("refused:") == 11, done.stdout + done.stderr
    assert done.stdout.count("limit") >= 6 and done.stdout.count("nest") == 3, done.stdout


def test_a_dropped_dataset_leaves_no_graph_behind(tmp_path):
    with tp.Writer(tmp_path / "a.db") as writer:
        writer.append(np.zeros((8, 8, 3), np.uint8))

    def graphs_after_making(count):
        for _ in range(count):
            tp.dataset(tmp_path / "a.db", seed=0)
        gc.collect()
        return sum(type(thing).__name__ == "FuncGraph" for thing in gc.get_objects())

    assert graphs_after_making(1) >= graphs_after_making(3)
