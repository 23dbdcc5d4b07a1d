"""`tp.batches`, against `tp.dataset` and on its own."""

import gc
import inspect
import pickle
import pkgutil
import re
import signal
import subprocess
import sys
import threading

import keras
import numpy as np
import pytest
import tensorflow as tf
from engine import encode, noise
from numbered import number_of, numbered, tile

import tfpicpac as tp
from tfpicpac import transforms as T

WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None\n"
AUGMENT = [T.RandomResizedCrop(16), T.RandomFlip(), T.ColorJitter(0.2)]
MIX = [*AUGMENT, T.OneOf([T.MixUp(8), T.CutMix()])]
OBJECTS = ("bounding_boxes", "instance_masks", "keypoints", "crowd", "difficult", "box_counts")
RECORD = ("images", "labels", "ids", "filenames", "sample_weights", "matrices", "original_sizes", "seeds")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    with tp.Writer(root / "a.db", classes=["cat", "dog"], keypoint_names=["left", "right"]) as writer:
        for at in range(7):
            outline, points = [[(2, 2), (20, 3), (9, 18)]], [(4, 4, 2), (15, 5, 1)]
            things = [tp.Object(k % 2, polygons=outline, keypoints=points, difficult=k == 1) for k in range(at % 3)]
            labels = {"objects": things, "mask": noise(20, 24, seed=at)[..., 0] % 3, "target": noise(40, 48, seed=at)}
            columns = {"filename": f"é{at}", "farm": "x" * at, "place": [at, 0.5], "sample_weights": at + 0.5}
            writer.append(noise(20, 24, seed=at), at % 2, **labels, **columns)
    for at in range(7):
        (root / f"{at}.jpg").write_bytes(encode(noise(20, 24, seed=at), "JPEG") if at != 3 else b"<html>")
    table = {"path": [str(root / f"{at}.jpg") for at in range(7)], "label": ["cat", "dog"] * 3 + ["eel"]}
    return root / "a.db", table | {"farm": ["a\0b"] * 7, "place": [[at, 0.5] for at in range(7)], "old": [True] * 7}


def cases(database, table):
    anchors = tp.targets.Anchors(16, strides=(8,))
    return [
        (database, AUGMENT, {"outputs": (*RECORD, "farm", "place"), "class_weights": [2, 3]}),
        (database, AUGMENT, {"outputs": (*OBJECTS, anchors), "box_format": "rel_xywh"}),
        (database, AUGMENT, {"outputs": OBJECTS, "box_format": "xyxy", "ragged": True}),
        (database, AUGMENT, {"outputs": OBJECTS, "box_format": "xyxy", "ragged": True, "batch_size": None}),
        (database, AUGMENT, {"outputs": {"y": ["segmentation_masks", "targets"], "x": "images"}, "dtype": "bfloat16"}),
        (database, T.PadToBatch(16), {"outputs": ("images", "padding_masks", "oriented_boxes")}),
        (database, MIX, {"outputs": "segmentation_masks", "one_hot_masks": True, "data_format": "channels_first"}),
        (database, MIX, {"outputs": RECORD, "label_mode": "categorical", "balance": True, "dtype": "float16"}),
        (database, T.Views([AUGMENT, AUGMENT]), {"label_mode": "binary", "shard": (1, 2), "start_step": 5}),
        (database, (), {"label_mode": "float", "dtype": "uint8", "fold": (0, 2), "subset": "training"}),
        (table, AUGMENT, {"outputs": (*RECORD, "farm", "place", "old"), "on_error": "skip"}),
    ]


def plain(value):
    """Nested lists and dicts, whose leaves are a type, a shape and bytes."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list | tf.RaggedTensor):
        return list(map(plain, value))
    array = np.asarray(value, object if getattr(value, "dtype", None) == tf.string else None)
    return array.dtype.name, array.shape, array.tolist() if array.dtype == object else array.tobytes()


def test_it_gives_the_bytes_of_the_dataset_where_tensorflow_cannot_be_imported(sources, tmp_path):
    common = {"batch_size": 3, "repeat": True, "seed": 5}
    calls = [(source, steps, common | options) for source, steps, options in cases(*sources)]
    script = """
import itertools, pickle, warnings, tfpicpac as tp
warnings.simplefilter("error")
calls = pickle.load(sys.stdin.buffer)
pickle.dump([list(itertools.islice(tp.batches(*call[:2], **call[2]), 4)) for call in calls], sys.stdout.buffer)
"""
    command = [sys.executable, "-c", WITHOUT_TENSORFLOW + script]
    done = subprocess.run(command, input=pickle.dumps(calls), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    for (source, steps, options), batches in zip(calls, pickle.loads(done.stdout), strict=True):
        assert plain(batches) == plain(list(tp.dataset(source, steps, **options).take(4))), options


def test_those_cases_name_every_output(sources):
    with pytest.raises(ValueError, match="there is no output") as refusal:
        tp.batches(sources[0], outputs="?")
    known = set(re.findall(r"'(\w+)'", str(refusal.value)))
    named = {name for *_, options in cases(*sources) for name in tf.nest.flatten(options.get("outputs", ()))}
    assert len(known) > 15
    assert known <= named


def test_no_package_below_the_graph_imports_tensorflow():
    below = ("_base", "_labels", "_records", "_sources", "targets", "transforms", "_dataset", "_importers", "_looking")
    modules = [module.name for module in pkgutil.walk_packages(tp.__path__, "tfpicpac.")]
    names = [name for name in modules if name.split(".")[1] in below]
    assert len(names) > 80
    subprocess.run([sys.executable, "-c", f"{WITHOUT_TENSORFLOW}import {', '.join(names)}"], check=True)


def test_it_takes_the_datasets_arguments():
    assert inspect.signature(tp.batches).parameters == inspect.signature(tp.dataset).parameters
    assert "validation_split" in inspect.signature(tp.batches).parameters


def test_each_iteration_is_a_new_pass_that_the_seed_fixes(tmp_path):
    path = numbered(tmp_path / "a.db", ["cat", "dog"] * 10, classes=["cat", "dog"])

    def passes(seed, threads):
        batches = tp.batches(path, outputs="ids", batch_size=6, shuffle=True, seed=seed, num_parallel_calls=threads)
        assert (len(batches), batches.class_names) == (4, ["cat", "dog"])
        return [np.concatenate(list(batches)).tolist() for _ in range(2)]

    first, second = passes(0, 1)
    assert sorted(first) == sorted(second) == list(range(20))
    assert first != second
    assert passes(0, 5) == passes(0, tf.data.AUTOTUNE) == [first, second] != passes(1, 1)
    with pytest.raises(TypeError, match="endless"):
        len(tp.batches(path, repeat=True))


def test_showing_it_uses_up_no_pass(tmp_path):
    path = numbered(tmp_path / "a.db", list(range(20)))
    plain, shown = (tp.batches(path, seed=0) for _ in range(2))
    assert tp.show(shown).size == tp.show(next(iter(tp.batches(path))), like=shown).size
    assert next(iter(shown))[1].tolist() == next(iter(plain))[1].tolist()


def test_a_bad_record_raises_after_the_batches_before_it(tmp_path):
    for at in range(4):
        (tmp_path / f"{at}.png").write_bytes(encode(tile(at))[: 45 if at == 2 else None])
    batches = iter(tp.batches(tmp_path, batch_size=1))
    assert [number_of(next(batches)).item() for _ in range(2)] == [0, 1]
    with pytest.raises(tp.DataError, match=r'2\.png.*on_error="skip"'):
        next(batches)


def test_its_threads_end_when_an_iterator_is_dropped(tmp_path):
    batches = tp.batches(numbered(tmp_path / "a.db", 100), batch_size=2, repeat=True, num_parallel_calls=3)
    gc.collect()
    before, iterator = set(threading.enumerate()), iter(batches)
    next(iterator)
    batches[0]
    assert set(threading.enumerate()) - before
    del iterator, batches
    assert not set(threading.enumerate()) - before


def test_ctrl_c_ends_a_process_with_live_iterators(tmp_path):
    script = f"""
import signal, tfpicpac as tp
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
signal.alarm(100)
batches = tp.batches({numbered(tmp_path / "a.db", 100)!r}, tp.transforms.Resize(200), repeat=True)
next(waiting := iter(batches))
print(flush=True)
for _ in batches: pass
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")


class Recorder(keras.Model):
    """Notes the labels of each batch that it is trained on."""

    def __init__(self):
        super().__init__()
        self.seen = np.zeros(0, int)
        self.compile(run_eagerly=True)

    def call(self, images):
        return images[:, 0, 0]

    def train_step(self, data):
        self.seen = np.append(self.seen, data[1])
        return {}


def test_keras_takes_each_record_once_an_epoch_and_predicts_in_order(tmp_path):
    path, model = numbered(tmp_path / "a.db", list(range(10))), Recorder()
    model.fit(tp.batches(path, batch_size=3, seed=0, num_parallel_calls=2), epochs=2, verbose=0, shuffle=False)
    first, second = model.seen.reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second
    assert model.predict(tp.batches(path, outputs="images", batch_size=3), verbose=0)[:, 0].tolist() == list(range(10))


def test_keras_resumes_an_endless_stream(tmp_path):
    path, resume, model = numbered(tmp_path / "a.db", list(range(10))), tp.Resume(), Recorder()
    options = {"batch_size": 2, "repeat": True, "seed": 0}
    batches = tp.batches(path, start_step=resume, **options)
    model.fit(batches, initial_epoch=1, epochs=3, steps_per_epoch=4, callbacks=[resume], verbose=0, shuffle=False)
    expected = tp.dataset(path, outputs="labels", start_step=4, **options).take(8)
    assert model.seen.tolist() == np.concatenate(list(expected)).tolist()
