"""Real servers, and what goes wrong between them and a training run."""

import contextlib
import datetime
import http.server
import itertools
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading

import obstore
import pytest
import tensorflow as tf
from web_server import PORT, TLS_PORT

import tfpicpac as tp
from tfpicpac import transforms as T

WEB = f"http://127.0.0.1:{PORT}"
STEPS = [T.RandomResizedCrop(16), T.RandomFlip()]
HASTY = {"retry_config": {"max_retries": 2, "retry_timeout": datetime.timedelta(seconds=20), "backoff": {}}}


def everything(source, front_end=tp.batches, **options):
    batches = front_end(source, STEPS, batch_size=32, seed=1, repeat=True, **options)
    return [[tf.constant(part).numpy().tolist() for part in batch] for batch in itertools.islice(batches, 10)]


@pytest.fixture(scope="module")
def wanted(files):
    return everything(files / "sets/copied.db")


@pytest.fixture
def troubled(files):
    """A server of `files`. Its `trouble(is_block)` says what to do with each request for a range."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.begin(200, (files / self.path[1:]).stat().st_size)

        def do_GET(self):
            data = (files / self.path[1:]).read_bytes()
            start, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            part = data[start : last + 1]
            trouble = server.trouble(len(part) > 10**6)
            if trouble == "silence":
                server.is_silent.set()
                return ended.wait()
            if trouble == "busy":
                return self.begin(503, 0)
            self.begin(206, len(part), f"bytes {start}-{start + len(part) - 1}/{len(data)}")
            self.wfile.write(part[: len(part) // 2] if trouble == "cut" else part)

        def begin(self, status, size, part=None):
            self.send_response(status)
            self.send_header("Content-Length", size)
            self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
            if part:
                self.send_header("Content-Range", part)
            self.end_headers()

        def log_message(self, *_):
            pass

    ended = threading.Event()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.trouble, server.is_silent = lambda is_block: None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/sets/copied.db"
        threading.Thread(target=server.serve_forever).start()
        yield server
        ended.set()
        server.shutdown()


@contextlib.contextmanager
def python(code, *arguments, **options):
    program = f"import signal, sys, tfpicpac as tp; signal.signal(signal.SIGINT, signal.default_int_handler); {code}"
    with subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], text=True, **options) as child:
        try:
            yield child
        finally:
            child.kill()


@pytest.mark.parametrize("name", ["copied", "linked"])
@pytest.mark.parametrize("front_end", [tp.batches, tp.dataset])
def test_s3_gives_the_local_batches(s3, wanted, name, front_end):
    assert everything(tp.Remote(f"s3://data/sets/{name}.db", s3), front_end) == wanted


def test_a_plain_url_takes_the_environment_and_may_be_a_pattern(s3, wanted, monkeypatch):
    for name, value in s3.items():
        monkeypatch.setenv(f"AWS_{name.upper()}", value)
    assert everything("s3://data/sets/cop*.db") == wanted


@pytest.mark.parametrize("name", ["copied", "linked"])
def test_https_gives_the_local_batches(web, wanted, name):
    url = f"https://127.0.0.1:{TLS_PORT}/plain/sets/{name}.db"
    trust = {"client_options": {"root_certificate": (web / "certificate.pem").read_bytes()}}
    assert everything(tp.Remote(url, trust)) == wanted
    with pytest.raises(OSError, match="certificate was not accepted"):
        tp.Database(tp.Remote(url, HASTY))


@pytest.mark.parametrize(
    ("scheme", "options"),
    [
        ("gs", {"base_url": WEB, "bearer_token": "made-up"}),
        ("az", {"endpoint": WEB, "account_name": "test", "account_key": "bWFkZS11cA=="}),
    ],
)
def test_the_other_clouds_clients_read_from_a_web_server(web, wanted, scheme, options):
    assert everything(tp.Remote(f"{scheme}://plain/sets/linked.db", options)) == wanted


def test_a_wrong_key_fails_and_is_not_shown(s3):
    with pytest.raises(OSError, match=r"s3://data/sets/copied\.db: access was denied") as caught:
        tp.dataset(tp.Remote("s3://data/sets/copied.db", s3 | {"secret_access_key": "wrong-secret"}))
    assert "secret" not in str(caught.value)
    assert s3["access_key_id"] not in str(caught.value)
    with pytest.raises(FileNotFoundError, match=r"s3://data/none\.db: there is no such file"):
        tp.Database(tp.Remote("s3://data/none.db", s3))


def test_a_database_that_is_replaced_in_use_is_an_error(s3, files):
    store = obstore.store.S3Store("data", client_options={"allow_http": True}, **s3)
    store.put("replaced.db", data := (files / "sets/copied.db").read_bytes())
    database = tp.Database(tp.Remote("s3://data/replaced.db", s3))
    store.put("replaced.db", data[:-1] + b"x")
    with pytest.raises(OSError, match="replaced while in use"):
        database[150]


@pytest.mark.parametrize("size", [0, 100])
def test_check_lists_the_records_of_a_linked_file_that_has_shrunk(web, files, size):
    tp.tools.export(files / "sets/copied.db", shard := files / f"{size}.tfrecord", format="tfrecord")
    tp.import_data(shard, files / f"{size}.db", copy=False)
    os.truncate(shard, size)
    assert len(tp.check(f"{WEB}/plain/{size}.db").faults) == 300


def test_one_request_in_twenty_may_fail(web, wanted):
    assert everything(f"{WEB}/flaky/sets/linked.db", on_error="skip") == wanted
    log = (web / "access.log").read_text()
    assert '" 503 ' in log or '" 444 ' in log


@pytest.mark.parametrize("trouble", ["cut", "busy", "silence"])
def test_trouble_is_retried_and_then_raised_but_never_skipped(troubled, wanted, cache, trouble):
    options = HASTY | {"client_options": {"timeout": "2s"}}
    left = iter([trouble] * 2)
    troubled.trouble = lambda is_block: is_block and next(left, None)
    assert everything(tp.Remote(troubled.url, options, cache / "first"), on_error="skip") == wanted
    troubled.trouble = lambda is_block: is_block and trouble
    words = {"cut": "connection was dropped", "busy": "answered 503", "silence": "timed out"}[trouble]
    with pytest.raises(OSError, match=words):
        everything(tp.Remote(troubled.url, options, cache / "second"), on_error="skip")
    assert not tp.skipped_records()


@pytest.mark.parametrize("code", ["tp.Database(sys.argv[1])[0]", "list(tp.Database(sys.argv[1]).duplicates())"])
def test_ctrl_c_ends_a_wait(troubled, code):
    troubled.trouble = lambda is_block: is_block and "silence"
    with python(code, troubled.url, stderr=subprocess.PIPE) as child:
        assert troubled.is_silent.wait(60)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=10)[1]


@pytest.mark.parametrize("front_end", ["dataset", "batches"])
def test_a_program_ends_while_its_batches_wait(troubled, cache, front_end):
    code = (
        f"import shutil, threading; batches = tp.{front_end}(sys.argv[1], repeat=True); print(flush=True); input(); "
        "shutil.rmtree(sys.argv[2]); stream = iter(batches); "
        "threading.Thread(target=next, args=(stream,), daemon=True).start(); input()"
    )
    with python(code, troubled.url, cache, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        troubled.trouble = lambda is_block: "silence"
        print(file=child.stdin, flush=True)
        assert troubled.is_silent.wait(60)
        child.communicate("\n", timeout=15)
    assert child.returncode == 0


def test_an_iterator_can_be_dropped_while_it_downloads(web, wanted, cache):
    for attempt in range(3):
        remote = tp.Remote(f"{WEB}/slow/sets/linked.db", cache_dir=cache / str(attempt))
        next(iter(tp.dataset(remote, STEPS, batch_size=2, repeat=True)))
    assert everything(remote, tp.dataset) == wanted


def test_killed_processes_leave_the_cache_usable(web, wanted, cache):
    url = f"{WEB}/slow/sets/linked.db"
    for count in (1, 60, 120):
        with python("[_ for _ in tp.batches(sys.argv[1], repeat=True)]", url) as child:
            while len(list(cache.glob("*/*-*"))) < count:
                assert child.poll() is None
    assert everything(url) == wanted


def test_a_full_disk_leaves_the_cache_usable(web, wanted, cache):
    cache.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "none", cache], check=True)
    try:
        remote = tp.Remote(f"{WEB}/plain/sets/copied.db", cache_size=1e9)
        (cache / "other").write_bytes(bytes(36 << 20))
        with pytest.raises(OSError, match=r"writing to the cache .* \(No space left on device\)"):
            everything(remote)
        (cache / "other").unlink()
        assert everything(remote) == wanted
    finally:
        subprocess.run(["umount", "--lazy", cache], check=True)


def test_a_forked_process_is_told_to_spawn(web):
    database = tp.Database(f"{WEB}/plain/sets/copied.db")

    def read():
        with pytest.raises(OSError, match="spawn"):
            database[200]
        os._exit(7)

    child = multiprocessing.get_context("fork").Process(target=read)
    child.start()
    child.join(30)
    assert child.exitcode == 7


def test_checkpoints_and_service_workers_get_no_secret(s3, wanted, tmp_path):
    dataset = tp.dataset(tp.Remote("s3://data/sets/linked.db", s3), STEPS, batch_size=32, seed=1, repeat=True)
    next(iterator := iter(dataset))
    tf.train.Checkpoint(iterator=iterator).save(tmp_path / "saved/checkpoint")
    stored = [dataset._as_serialized_graph().numpy(), *(path.read_bytes() for path in tmp_path.glob("saved/*"))]
    assert not any(value.encode() in data for data in stored for value in s3.values())

    service = tf.data.experimental.service
    dispatcher = service.DispatchServer()
    own = {f"AWS_{name.upper()}": value for name, value in s3.items()} | {"TFPICPAC_CACHE_DIR": str(tmp_path / "own")}
    command = ["-m", "tfpicpac", "service", "worker", "--listen-on-all-interfaces", "--dispatcher", dispatcher.target]
    with subprocess.Popen([sys.executable, *command], env=os.environ | own) as worker:
        try:
            served = dataset.apply(service.distribute(service.ShardingPolicy.OFF, dispatcher.target))
            assert [[part.numpy().tolist() for part in batch] for batch in served.take(10)] == wanted
        finally:
            worker.kill()
