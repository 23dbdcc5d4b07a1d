"""Several devices, processes and backends. `run`, beside this file, starts these tests."""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numbered import joined, number_of, numbered

import tfpicpac as tp
from tfpicpac import transforms as T

RECORDS = 96
SERVICE = ("-m", "tfpicpac", "service")  # which needs no flag where there is only loopback


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    with socket.socket() as probe:
        assert Path("/proc/net/route").read_text().count("\n") <= 1, "start these tests with tests/distributed/run"
        fcntl.ioctl(probe, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return numbered(tmp_path_factory.mktemp("data") / "a.db", [at >= RECORDS // 2 for at in range(RECORDS)])


@pytest.fixture
def start():
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        started.append(subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


TRAINER = Path(__file__).with_name("trainer.py")


def result_of(process):
    printed = process.communicate(timeout=400)[0]
    assert process.returncode == 0
    return json.loads(printed.splitlines()[-1])


def test_mirrored_replicas_share_each_epoch(start, database):
    result = result_of(start(TRAINER, "mirrored", database))
    for epochs in (result["whole"], result["from_function"]):
        assert [sorted(np.concatenate(replicas)) for replicas in epochs] == [list(range(RECORDS))] * 2
        assert [len(ids) for ids in epochs[0]] == [RECORDS // 2] * 2 and epochs[0] != epochs[1]
    assert result["accuracy"] > 0.9 and result["resumed_equally"]


def test_two_worker_processes_train_and_decode_each_record_once(start, database):
    cluster = {"worker": ["localhost:7001", "localhost:7002"]}
    configs = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}) for index in range(2)]
    first, second = map(result_of, [start(TRAINER, "worker", database, TF_CONFIG=config) for config in configs])
    for way in ("whole", "from_function"):
        assert sorted(first[way] + second[way]) == list(range(RECORDS))
        assert first[f"{way}_decoded"] == first[way] and second[f"{way}_decoded"] == second[way]
    assert first["weights"] == second["weights"] and first["losses"][-1] < first["losses"][0] / 2
    assert first["warned"]
    held = first["held"] + second["held"]
    assert len(held) == len(set(held)) == 25


def test_the_service_delivers_each_batch_once_and_outlives_a_worker(start, database):
    servers = [start(*SERVICE, "dispatcher", "--port", 7010)]
    servers += [start(*SERVICE, "worker", "--dispatcher", "localhost:7010") for _ in range(2)]
    assert all("without authentication" in server.stdout.readline() for server in servers)

    def through_service(dataset):
        dynamic = tf.data.experimental.service.ShardingPolicy.DYNAMIC
        return dataset.apply(tf.data.experimental.service.distribute(dynamic, "grpc://localhost:7010"))

    images, found = joined(through_service(tp.dataset(database, outputs=("images", "ids"), batch_size=5, seed=0)))
    assert sorted(found) == list(range(RECORDS)) and number_of(images).tolist() == found.tolist()

    weighted = tp.samplers.Weighted([at % 2 for at in range(RECORDS)])
    found = joined(
        through_service(tp.dataset(database, outputs="ids", batch_size=2, records=range(6), sampler=weighted))
    )
    assert sorted(found) == [1, 1, 3, 3, 5, 5]

    stream = {"outputs": "ids", "batch_size": 1, "shuffle": False, "repeat": True, "seed": 0}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Resume cannot reach.*start_step="):
        next(iter(through_service(tp.dataset(database, start_step=tp.Resume(), **stream))))
    assert joined(through_service(tp.dataset(database, start_step=15, **stream)).take(5)).min() >= 15

    growing = T.Schedule({0: T.Resize(4), 3: T.Resize(6)})
    scheduled = through_service(tp.dataset(database, growing, **stream | {"outputs": ("ids", "images")}))
    sides = {int(ids[0]): images.shape[1] for ids, images in scheduled.take(12)}
    assert sides == {step: 4 if step < 3 else 6 for step in sides}
    assert set(sides.values()) == {4, 6}

    model = keras.Sequential([keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(1)])
    model.compile("sgd", "mae")
    kill = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: servers[1].kill())
    stream = through_service(tp.dataset(database, batch_size=4, repeat=True, seed=0))
    model.fit(stream, epochs=3, steps_per_epoch=100, callbacks=[kill], verbose=0)
    assert servers[1].wait() == -9 and model.optimizer.iterations.numpy() == 300

    servers[2].terminate()
    assert servers[2].wait(timeout=30) == -signal.SIGTERM


def test_a_worker_can_be_stopped_while_it_waits_for_its_dispatcher(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        worker = start(*SERVICE, "worker", "--dispatcher", f"127.0.0.1:{silent.getsockname()[1]}")
        with silent.accept()[0]:
            worker.terminate()
            assert worker.wait(timeout=15) == -signal.SIGTERM


def test_keras_on_jax_trains_from_the_same_dataset(start, database):
    result = result_of(start(TRAINER, "plain", database, KERAS_BACKEND="jax"))
    assert result["backend"] == "jax" and result["accuracy"] > 0.9 and result["resumed_equally"]


def test_keras_on_jax_trains_from_batches_without_tensorflow(start, database):
    script = """
import json, sys, warnings
sys.modules["tensorflow"] = None
warnings.filterwarnings("error", module="tfpicpac|wrapt")
import tfpicpac as tp, keras

keras.utils.set_random_seed(0)
layers = [keras.layers.Rescaling(1 / 24, -2), keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(2, "softmax")]
model = keras.Sequential(layers)
model.compile(keras.optimizers.Adam(0.1), "sparse_categorical_crossentropy", metrics=["accuracy"])
batches = tp.batches(sys.argv[1], batch_size=8)
model.fit(batches, epochs=3, verbose=0)
model.fit(tp.batches(sys.argv[1], batch_size=8, repeat=True), epochs=2, steps_per_epoch=24, verbose=0)
print(json.dumps({"backend": keras.backend.backend(), "accuracy": model.evaluate(batches, verbose=0)[1]}))
"""
    result = result_of(start("-c", script, database, KERAS_BACKEND="jax"))
    assert result["backend"] == "jax"
    assert result["accuracy"] > 0.9
