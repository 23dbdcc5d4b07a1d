"""Reading through the cache, with a folder for a bucket. tests/buckets has the same with real servers."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import obstore
import pytest
from databases import make, noise
from exports import picture, write
from numbered import numbered

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._remote import cache, settings

BLOCK = 1 << 14


class CountedStore:
    """obstore's own store of local files, which counts requests and can be made to fail."""

    def __init__(self, folder):
        self.folder, self.requests, self.error = folder, [], None
        self._store = obstore.store.LocalStore(folder, mkdir=True)

    def __getattr__(self, method):
        def request(key, **options):
            self.requests.append((method, key))
            if self.error:
                raise self.error
            return getattr(self._store, method)(key, **options)

        return request


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    store = CountedStore(tmp_path / "bucket")
    monkeypatch.setattr(settings, "_open_store", lambda root, options: store)
    monkeypatch.setattr(settings, "BLOCK_BYTES", BLOCK)
    monkeypatch.setenv("TFPICPAC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tfpicpac._remote._given", {})
    return store


def photos(folder, count=40, first=0):
    return write(folder, {f"{'ab'[n % 2]}/{n} %41#.png": picture(noise(first + n, 32, 32)) for n in range(count)})


def everything(source, **options):
    batches = tp.batches(source, [T.RandomCrop(16), T.RandomFlip()], batch_size=8, seed=1, **options)
    return [[part.tolist() for part in batch] for batch in batches]


def cached_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("tfpicpac-blocks/*-*") if not path.is_symlink())


@pytest.mark.parametrize("copy", [True, False])
def test_it_gives_the_local_batches_and_downloads_them_once(bucket, copy):
    tp.import_data(photos(bucket.folder / "photos"), bucket.folder / "sets/a.db", copy=copy)
    split = {"validation_split": 0.3, "subset": "training"}
    assert everything("s3://b/sets/a.db") == everything(bucket.folder / "sets/a.db")
    assert everything("s3://b/sets/a.db", **split) == everything(bucket.folder / "sets/a.db", **split)
    assert not tp.check("s3://b/sets/a.db").faults
    tp.tools.merge(["s3://b/sets/a.db"], bucket.folder.parent / "local.db")
    bucket.requests.clear()
    assert everything("s3://b/sets/a.db") == everything(bucket.folder.parent / "local.db")
    assert bucket.requests == [("head", "sets/a.db")]


def test_patterns_and_lists_name_several_files(bucket):
    report = tp.import_data(photos(bucket.folder / "photos"), bucket.folder / "a.db", max_file_bytes=1e5)
    urls = [f"gs://b/{os.path.basename(path)}" for path in report.files]
    assert len(urls) > 1
    for source in ("gs://b/*.db", tp.Remote(f"gs://b/a-*-of-{len(urls):05}.db"), urls):
        assert everything(source) == everything(report.destination)


def test_opening_takes_few_requests_however_long_the_chain(bucket, tmp_path):
    def requests_to_open(name):
        bucket.requests.clear()
        remote, local = tp.Database(f"s3://b/{name}"), tp.Database(bucket.folder / name)
        count = len(bucket.requests)
        assert remote._store.labels().tolist() == local._store.labels().tolist()
        assert remote[-1].fields == local[-1].fields
        return count

    pixel = picture(noise(0, 1, 1))
    for appended in range(41):
        with tp.Writer(bucket.folder / "a.db", append=appended > 0) as writer:
            for label in range(1 if appended else 20_000):
                writer.append(pixel, label=label)
        if not appended:
            assert requests_to_open("a.db") <= 6
            size = os.path.getsize(bucket.folder / "a.db")
    assert requests_to_open("a.db") <= 12
    assert os.path.getsize(bucket.folder / "a.db") - size < 40 * 5 * 8192  # no append copies the whole index


def test_a_file_without_an_index_or_with_one_out_of_place_opens_by_its_chain(bucket):
    with tp.Writer(bucket.folder / "a.db") as writer:
        for label in range(6):
            writer.append(picture(noise(label)), label=label)
            writer.flush()
    data = (bucket.folder / "a.db").read_bytes()
    (bucket.folder / "none.db").write_bytes(data[:-8192])
    moved = tp._core.records.Writer(os.fsencode(bucket.folder / "moved.db"))
    moved.append(0, 7, 0, [picture(noise(7))])
    moved.append_block(4, data[-8160:])
    moved.close()
    assert data[-8192 + 26] == 4
    assert [record.label for record in tp.Database("s3://b/none.db")] == list(range(6))
    assert [record.label for record in tp.Database("s3://b/moved.db")] == [7]


def test_a_replaced_database_is_an_error_until_it_is_opened_again(bucket):
    tp.import_data(photos(bucket.folder / "old"), bucket.folder / "a.db")
    old = tp.Database("s3://b/a.db")
    tp.import_data(photos(bucket.folder / "new", first=100), bucket.folder / "a.db", overwrite=True)
    with pytest.raises(OSError, match="replaced while in use"):
        old[20]
    assert everything("s3://b/a.db") == everything(bucket.folder / "a.db")


def test_linked_files_that_change_are_named_and_never_taken_from_the_cache(bucket):
    tp.import_data(photos(bucket.folder / "photos"), bucket.folder / "a.db", copy=False)
    everything("s3://b/a.db")
    shutil.rmtree(bucket.folder / "photos")
    tp.import_data(photos(bucket.folder / "photos", first=100), bucket.folder / "b.db", copy=False)
    assert everything("s3://b/b.db") == everything(bucket.folder / "b.db")
    with pytest.raises(tp.DataError, match=r"linked file s3://b/photos/a/0 %41#\.png: .* have changed"):
        tp.Database("s3://b/a.db")[0]


@pytest.mark.parametrize("damage", [b"", b"\0" * BLOCK])
def test_damage_to_the_cache_is_mended(bucket, tmp_path, damage):
    tp.import_data(photos(bucket.folder / "photos"), bucket.folder / "a.db")
    wanted = everything("s3://b/a.db")
    next(tmp_path.glob(f"cache/*/*-{3 * BLOCK}-{4 * BLOCK}")).write_bytes(damage)
    assert everything("s3://b/a.db") == wanted


def test_a_failing_bucket_is_never_skipped_and_its_words_are_not_repeated(bucket):
    numbered(bucket.folder / "a.db", range(4000))
    batches = tp.batches("s3://b/a.db", shuffle=False, on_error="skip", repeat=True)
    shutil.rmtree(os.environ["TFPICPAC_CACHE_DIR"])
    bucket.error = obstore.exceptions.GenericError("GET /a.db?sig=SECRET: non-2xx status code: 503")
    with pytest.raises(OSError, match="the server answered 503") as caught:
        next(iter(batches))
    assert "SECRET" not in str(caught.value)
    assert not [record for record in tp.skipped_records() if record.path.startswith("s3://")]
    bucket.error = None
    assert next(iter(batches))[1].tolist() == list(range(32))


def test_no_secret_is_shown_or_stored(bucket):
    numbered(bucket.folder / "a.db", range(4))
    remote = tp.Remote("s3://b/a.db", storage_options={"secret_access_key": "SECRET"})
    assert "SECRET" not in repr(remote)
    assert b"SECRET" not in pickle.dumps(tp.Database(remote))
    with pytest.raises(TypeError, match="not pickled"):
        pickle.dumps(remote)
    for url in ("https://me:SECRET@host/a.jpg", "https://host/a.jpg?token=SECRET"):
        with pytest.raises(FileNotFoundError, match=r"https://host/a\.jpg is not a file"):
            tp.batches([(url, 0)])
    for url in ("https://me:SECRET@host/a.db", "https://host/a.db?token=SECRET"):
        with pytest.raises(ValueError, match="storage_options") as caught:
            tp.Database(url)
        assert "SECRET" not in str(caught.value)


def test_a_databases_path_opens_it_again_with_its_settings(bucket, tmp_path):
    numbered(bucket.folder / "a.db", range(4))
    assert not tp.check(tp.Database(tp.Remote("s3://b/a.db", cache_dir=tmp_path / "chosen")).path).faults
    assert not (tmp_path / "cache").exists()


def test_check_sees_the_linked_files_and_not_the_cache(bucket):
    tp.import_data(photos(bucket.folder / "photos", 6), bucket.folder / "a.db", copy=False)
    everything("s3://b/a.db")
    (bucket.folder / "photos/a/0 %41#.png").unlink()
    (bucket.folder / "photos/a/2 %41#.png").write_bytes(b"other")
    (bucket.folder / "photos/a/4 %41#.png").write_bytes(b"")
    assert [fault.record for fault in tp.check("s3://b/a.db").faults] == [0, 1, 2]


def test_sparse_links_count_with_what_lies_between_them(bucket):
    numbers = ({"image": picture(noise(n, 32, 32)), "label": n % 10} for n in range(600))
    tp.tools.export(make(bucket.folder / "all.db", numbers), bucket.folder / "a.tfrecord", format="tfrecord")
    tp.import_data(bucket.folder / "a.tfrecord", bucket.folder / "linked.db", copy=False)
    tp.tools.filter(bucket.folder / "linked.db", bucket.folder / "tenth.db", classes=[3])
    with pytest.raises(ValueError, match="again and again"):
        everything(tp.Remote("s3://b/tenth.db", cache_size=64 * BLOCK))


def test_a_bucket_is_no_destination_and_no_source_of_an_import(bucket, tmp_path):
    with pytest.raises(ValueError, match="a local path is needed here, not a s3:// URL"):
        tp.import_data(photos(tmp_path / "photos", 2), "s3://b/a.db")
    with pytest.raises(ValueError, match="a local path is needed here"):
        tp.import_data("s3://b/photos", tmp_path / "a.db")
    assert not bucket.requests


def test_the_cache_keeps_to_its_size_and_evicts_only_its_own(bucket, tmp_path):
    tp.import_data(photos(bucket.folder / "photos", 800), bucket.folder / "a.db")
    own = write(tmp_path, {"cache/1-0-1": "mine", "cache/tfpicpac-blocks/notes": "mine", "outside": "mine"})
    (own / "cache/tfpicpac-blocks/2-0-1").symlink_to(own / "outside")
    remote = tp.Remote("s3://b/a.db", cache_size=64 * BLOCK)
    assert everything(remote, shuffle=False) == everything(bucket.folder / "a.db", shuffle=False)
    assert cached_bytes(tmp_path / "cache") <= 64 * BLOCK < os.path.getsize(bucket.folder / "a.db") / 2
    for name in ("cache/1-0-1", "cache/tfpicpac-blocks/notes", "cache/tfpicpac-blocks/2-0-1"):
        assert (own / name).read_text() == "mine"


@pytest.mark.parametrize("copy", [True, False])
def test_blocks_let_data_larger_than_the_cache_be_downloaded_about_once(bucket, copy):
    tp.import_data(photos(bucket.folder / "photos", 800), bucket.folder / "a.db", copy=copy)
    remote, blocks = tp.Remote("s3://b/a.db", cache_size=64 * BLOCK), tp.samplers.Blocks(window=2, block_size=40)
    with pytest.raises(ValueError, match=r"again and again; pass sampler=tp\.samplers\.Blocks\(\)"):
        everything(remote)
    with pytest.raises(ValueError, match="lower its window"):
        everything(remote, sampler=tp.samplers.Blocks())
    bucket.requests.clear()
    assert everything(remote, sampler=blocks) == everything(bucket.folder / "a.db", sampler=blocks)
    parts = os.path.getsize(bucket.folder / "a.db") / BLOCK if copy else 800
    assert len(bucket.requests) < 1.5 * parts
    few = {"records": range(0, 800, 100)}
    assert everything(remote, **few) == everything(bucket.folder / "a.db", **few)
    with pytest.raises(ValueError, match="AspectBuckets reads every image's size"):
        everything(remote, sampler=tp.samplers.AspectBuckets())


@pytest.mark.parametrize("front_end", [tp.batches, tp.dataset])
def test_records_are_downloaded_before_their_step(bucket, front_end):
    tp.import_data(photos(bucket.folder / "photos", 100), bucket.folder / "a.db", copy=False)
    batches = iter(front_end("s3://b/a.db", batch_size=2, shuffle=False, num_parallel_calls=1))
    for _ in range(5):
        next(batches)
    ahead = ("get", "photos/" + tp.Database(bucket.folder / "a.db")[45].filename)
    deadline = time.monotonic() + 60
    while ahead not in bucket.requests:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_sample_of_objects_is_read_without_their_images(bucket):
    with tp.Writer(bucket.folder / "a.db", classes=["a", "b"]) as writer:
        for number in range(20):
            writer.append(picture(noise(number)), objects=[tp.Object(number % 2, xyxy=(1, 2, 9, 12))])
    remote, local = (tp.Database(path)._store for path in ("s3://b/a.db", bucket.folder / "a.db"))
    assert np.array_equal(remote.peek_objects([1, 4, 19]), local.peek_objects([1, 4, 19]))
    assert remote.peek_objects([1, 4, 19])[1].tolist() == [1, 0, 1]


def test_processes_share_a_download_and_a_killed_one_leaves_its_claim(tmp_path):
    code = (
        "import sys; from tfpicpac._remote.cache import Cache; "
        "Cache(sys.argv[1], 10**6).fill(sys.argv[2], lambda: print(flush=True) or sys.stdin.buffer.read())"
    )
    shared = cache.Cache(str(tmp_path), 10**6)
    for name, is_killed, wanted in ("1-0-5", False, b"child"), ("2-0-5", True, b"ours!"):
        path = str(tmp_path / name)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code, tmp_path, path], **pipes) as child:
            child.stdout.readline()
            filling = threading.Thread(target=shared.fill, args=(path, lambda: b"ours!"))
            filling.start()
            child.kill() if is_killed else child.communicate(b"child")
        filling.join()
        assert (tmp_path / name).read_bytes() == wanted


def test_a_tensorflow_dataset_holds_the_url_alone(bucket):
    numbered(bucket.folder / "a.db", range(100))
    remote = tp.Remote("s3://b/a.db", storage_options={"secret_access_key": "SECRET"})
    dataset = tp.dataset(remote, shuffle=False)
    assert np.concatenate([labels for _, labels in dataset]).tolist() == list(range(100))
    graph = dataset._as_serialized_graph().numpy()
    assert b"s3://b/a.db" in graph
    assert b"SECRET" not in graph
