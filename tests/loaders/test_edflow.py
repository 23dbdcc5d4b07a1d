import os
import random
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loader_cases import assert_same, assert_trains, each_case, first_in_function, noise
from PIL import Image

from tfpicpac import DataError
from tfpicpac.loaders import edflow


def examples(get_example, length=6, **attributes):
    """The class exists nowhere that a worker could import it from, like one in a notebook."""
    members = {"__len__": lambda self: length, "get_example": get_example, "__module__": "__main__"}
    return type("Examples", (edflow.DatasetMixin,), members | attributes)()


def is_gone(pid):
    for _ in range(1000):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@each_case("edflow_images")
def test_recorded_images(case, tmp_path):
    arguments, path = dict(case.args), tmp_path / "image.png"
    name = arguments.pop("fn")
    function, x, wanted = getattr(edflow, name), case.inputs.get("x"), case.outputs.get("y")
    if case.raises:
        with pytest.raises(ValueError, match="takes values from"):
            function(x, **arguments)
    elif name == "load_image":
        case.inputs["file"].tofile(path)
        if case.defect == "E2":
            wanted = np.dstack([np.asarray(Image.open(path)) >> 8] * 3).astype(np.float32) / 127.5 - 1
        assert_same(function(path), wanted, 1e-6)
    elif name in ("save_image", "plot_batch"):
        function(x, path, **arguments)
        assert_same(Image.open(path), wanted.T if case.defect == "E3" else wanted)
    elif name == "resize_uint8":
        if case.defect == "E4":
            wanted = np.dstack([Image.fromarray(x[..., c]).resize((12, 12), Image.LANCZOS) for c in range(2)])
        assert_same(function(x, **arguments), wanted)
    elif name.startswith("resize"):
        level = 1 / 127.5 if name == "resize_float32" else 1 / 255
        assert_same(function(x, **arguments), wanted.astype(np.float32), level + 1e-6)
    else:
        assert_same(function(x, **arguments), wanted)


def from_json(value):
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return np.array(value["$array"], value["dtype"])
    return tuple(value["$tuple"]) if "$tuple" in value else {key: from_json(item) for key, item in value.items()}


@each_case("edflow_batches", lambda case: case.args["fn"] == "deep_lod2dol")
def test_recorded_collation(case):
    given = from_json(case.args["examples"])
    corrected = {
        "collate_empty_containers": {"a": np.array([83, 97, 36]), "b": {}, "c": []},
        "collate_digit_keys": {"m": {"0": np.array([82, 78, 1]), "2": np.array([41, 16, 87])}},
        "collate_slash_key": {"a/b": np.array([29])},
    }
    errors = {
        "collate_extra_key_later": r"example 1 .* at \['b'\]",
        "collate_missing_key_later": r"example 1 .* at \['b'\]",
        "collate_longer_list_later": r"example 1 .* at \['l'\]\[1\]",
        "collate_ragged": r"\['a'\]: its shape is \(3,\), not \(2,\)",
        "collate_empty_list": "no examples",
    }
    if case.name in errors or case.raises == "TypeError":
        with pytest.raises(ValueError if case.name in errors else TypeError, match=errors.get(case.name, "dict")):
            edflow.deep_lod2dol(given)
    else:
        wanted = corrected.get(case.name) or from_json(case.expect["batch"])
        assert repr(edflow.deep_lod2dol(given)) == repr(wanted)


@each_case("edflow_batches", lambda case: case.args["fn"] == "make_batches")
def test_recorded_batches(case):
    length, shuffle = case.args["dataset_length"], case.args["shuffle"]
    dataset = examples(lambda self, i: {"index": i}, length)
    with edflow.make_batches(dataset, case.args["batch_size"], shuffle, n_processes=int(shuffle), seed=0) as batches:
        assert (len(batches), batches.n, batches.is_new_epoch) == (case.expect["len"], case.expect["n"], False)
        got = []
        for step in range(8):
            got.append(next(batches)["index"])
            for name in "epoch", "is_new_epoch", "epoch_detail":
                assert getattr(batches, name) == case.expect[name][step]
        batches.reset()
        assert batches.epoch_detail == 0
        assert np.array_equal(batches.next()["index"], got[0]) != shuffle
    if shuffle:
        epochs = np.ravel(got)[: 3 * length].reshape(3, length)
        assert (np.sort(epochs) == np.arange(length)).all() and len(np.unique(epochs, axis=0)) == 3
    else:
        assert_same(got, case.outputs["index"])


def test_saving_cuts_levels_down_unless_it_rounds(tmp_path):
    levels = np.dstack([np.arange(256, dtype=np.uint8).reshape(16, 16)] * 3)
    Image.fromarray(levels).save(path := tmp_path / "levels.png")
    loaded = edflow.load_image(path)
    edflow.save_image(loaded, path)
    assert (np.asarray(Image.open(path)) < levels).sum() == 63 * 3
    edflow.save_image(loaded, path, rounding=True)
    assert_same(Image.open(path), levels)
    assert_same(edflow.resize_float32(loaded, 16, rounding=True), loaded)


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_resizing_equals_pillow(sides):
    image, (height, width) = Image.fromarray(noise(*sides[:2], 3)), sides[2:]
    wanted = image.resize((width, image.height), Image.LANCZOS).resize((width, height), Image.LANCZOS)
    assert_same(edflow.resize_image(image, (height, width)), np.asarray(wanted))


def test_a_bad_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        edflow.load_image(tmp_path / "gone.png")
    (tmp_path / "text.png").write_text("no image")
    with pytest.raises(DataError, match=r"text\.png"):
        edflow.load_image(tmp_path / "text.png")


def test_dataset_equals_the_iterator_and_every_example_draws_its_own_numbers():
    def get_example(self, i):
        draws = [np.random.rand(), random.random(), self.new.random(), self.old.rand(), self.plain.random()]
        return {"index": i, "draws": np.float32(draws), "about": [{"name": f"né{i}"}, (i, 0.5)]}

    generators = {"new": np.random.default_rng(0), "old": np.random.RandomState(0), "plain": random.Random(0)}
    dataset = examples(get_example, **generators)
    with edflow.make_batches(dataset, 4, True, n_processes=2, seed=1) as batches:
        wanted = [next(batches) for _ in range(4)]
    assert len(np.unique([batch["draws"] for batch in wanted])) == 4 * 4 * 5
    with edflow.make_batches(dataset, 4, True, n_processes=1, seed=1) as batches:
        tensors = batches.dataset()
        pairs = [*zip(wanted, tensors, strict=False), (wanted[0], first_in_function(tensors))]
        for batch, got in pairs:
            assert_same(got["index"], batch["index"])
            assert_same(got["draws"], batch["draws"])
            assert_same(got["about"][1], batch["about"][1])
            assert [name.decode() for name in got["about"][0]["name"].numpy()] == list(batch["about"][0]["name"])
        assert_trains(tensors.map(lambda batch: (batch["draws"], batch["index"])), [5])


def test_dataset_refuses_what_a_tensor_would_lose():
    batches = edflow.make_batches(examples(lambda self, i: {"x": i if i < 2 else 0.5}), 2, False, n_processes=0)
    with pytest.raises(Exception, match=r"\['x'\] is float64 \(2,\) in batch 1, but int64"):
        list(batches.dataset().take(2))
    with pytest.raises(TypeError, match=r"None at \['x'\]"):
        edflow.make_batches(examples(lambda self, i: {"x": None}), 2, False, n_processes=0).dataset()


def test_errors_and_deaths_reach_the_caller():
    class Unpicklable(Exception):
        def __init__(self, what, why):
            super().__init__(f"{what} {why}")

    def get_example(self, i):
        if i == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        raise [KeyError("pose"), StopIteration(), Unpicklable("no", "luck")][i]

    with edflow.make_batches(examples(get_example, 4), 1, False, n_processes=1) as batches:
        with pytest.raises(KeyError, match="pose") as caught:
            next(batches)
        assert "making example 0" in str(caught.value.__cause__) and "in get_example" in str(caught.value.__cause__)
        for text in "example 1: StopIteration", "example 2: .*no luck", r"died of signal 9 .* examples \[3\]":
            with pytest.raises(RuntimeError, match=text):
                next(batches)


def test_a_dataset_that_cannot_be_pickled_says_what_to_do():
    with pytest.raises(TypeError, match="n_processes=0"):
        next(edflow.make_batches(examples(lambda self, i: {}, lock=threading.Lock()), 1, False))
    with pytest.raises(ValueError, match="no examples"):
        edflow.make_batches([], 1, False)


def test_a_stall_warns_or_raises_and_leaves_the_filters_alone(tmp_path):
    go = str(tmp_path / "go")

    def get_example(self, i):
        while i and not os.path.exists(go):
            time.sleep(0.01)
        return {"index": i}

    filters = list(warnings.filters)
    strict, lenient = (edflow.make_batches(examples(get_example), 1, False, 1, 1, flag) for flag in (True, False))
    with strict, lenient:
        for batches in strict, lenient:
            next(batches)
            batches.dataset_timeout = 0.05
        assert warnings.filters == filters
        with pytest.raises(TimeoutError, match="stuck"):
            next(strict)
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.showwarning = lambda *_: open(go, "w").close()
            assert next(lenient)["index"] == [1]
        strict.dataset_timeout = None
        assert next(strict)["index"] == [1]


def test_workers_end_when_finalized_or_dropped():
    batches = edflow.make_batches(examples(lambda self, i: {"pid": os.getpid()}), 1, False, n_processes=1)
    first = next(batches)["pid"].item()
    batches.finalize()
    assert not psutil.pid_exists(first)
    second = next(batches)["pid"].item()
    del batches
    assert not psutil.pid_exists(second)


SCRIPT = """
import os, signal, sys
from tfpicpac.loaders import edflow

class Stuck(edflow.DatasetMixin):
    def __len__(self):
        return 2

    def get_example(self, i):
        if i:
            os.kill(os.getppid(), int(sys.argv[1]))
            sum(range(10**12))  # holds the interpreter's lock
        print(os.getpid())
        return {}

list(edflow.make_batches(Stuck(), 1, False, n_processes=1))
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_stuck_worker_does_not_outlive_its_parent(number):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + SCRIPT
    done = subprocess.run([sys.executable, "-c", script, str(int(number))], capture_output=True, timeout=120)
    assert done.returncode == -number
    assert is_gone(int(done.stdout))


LIVE_DATASETS = """
import time
from tfpicpac.loaders import edflow

class Slow(edflow.DatasetMixin):
    def __init__(self, seconds):
        self.seconds = seconds

    def __len__(self):
        return 1000

    def get_example(self, i):
        time.sleep(self.seconds * bool(i))
        return {"index": i}

stuck = iter(edflow.make_batches(Slow(1000), 1, False, n_processes=1, n_prefetch=0).dataset())
busy = iter(edflow.make_batches(Slow(0.01), 1, False, n_processes=0).dataset().prefetch(500))
print(int(next(stuck)["index"][0] + next(busy)["index"][0]))
"""


def test_a_process_ends_cleanly_while_datasets_call_python():
    done = subprocess.run([sys.executable, "-c", LIVE_DATASETS], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "0\n", False)


def test_mixin_indexing():
    dataset = examples(lambda self, i: {"index": i}, 3)
    assert (dataset[1], dataset[1:], dataset[[2, 0]]) == ({"index": 1}, list(dataset)[1:], list(dataset)[::-2])
