"""The first and second epoch from a bucket whose every request takes 50 ms, against the local rate and the link's.

unshare --map-root-user --net python benchmarks/buckets.py PHOTOS [--copies 40] [--links 1gbit none]

nginx stands in for S3, on a core of its own; the loader has the others. It needs what tests/buckets/run does, but not
SeaweedFS. An epoch is timed from before its dataset is made. Data and cache lie in TMPDIR, and take 500 kB a photo.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import classification as recipes
import web_server
from photo_sets import read_photos

import tfpicpac as tp

ENDPOINT = f"http://127.0.0.1:{web_server.PORT}"
OPTIONS = {"endpoint": ENDPOINT, "access_key_id": "made-up", "secret_access_key": "made-up"}
ORDERS: dict[str, dict[str, Any]] = {"Blocks": {"sampler": tp.samplers.Blocks(window=2)}, "full shuffle": {}}
CASES = [("copied", "Blocks"), ("copied", "full shuffle"), ("linked-tars", "Blocks"), ("linked-files", "Blocks")]
ROUNDS = 3


def write_data(photos: list[bytes], folder: Path) -> None:
    """Writes the photos as plain files and as tars, with a database of each kind."""
    files = folder / "files" / "photo"
    files.mkdir(parents=True)
    for number, photo in enumerate(photos):
        (files / f"{number:07}.jpg").write_bytes(photo)
    (label := folder / "label").write_text("0")
    (folder / "tars").mkdir()
    for start in range(0, len(photos), 2000):
        with tarfile.open(folder / "tars" / f"{start // 2000:05}.tar", "w") as tar:
            for number in range(start, min(start + 2000, len(photos))):
                tar.add(label, f"{number:07}.cls")
                tar.add(files / f"{number:07}.jpg", f"{number:07}.jpg")
    tp.import_data(files.parent, folder / "copied.db")
    tp.import_data(folder / "tars", folder / "linked-tars.db", copy=False)
    tp.import_data(files.parent, folder / "linked-files.db", copy=False)
    os.sync()


def epoch_seconds(source: object, order: dict[str, Any]) -> float:
    start = time.perf_counter()
    for _ in tp.dataset(source, recipes.transforms("train"), batch_size=64, seed=0, **order):
        pass
    return time.perf_counter() - start


def link_seconds(name: str) -> float:
    """Returns the time to download a file in one request without delay, and throw it away."""
    start, buffer = time.perf_counter(), bytearray(1 << 20)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{ENDPOINT}/plain/{name}") as answer:
        while answer.readinto(buffer):
            pass
    return time.perf_counter() - start


def measure(folder: Path, name: str, order: dict[str, Any]) -> list[float]:
    """Returns the seconds of a local epoch, and of the first and second from the bucket."""
    shutil.rmtree(folder / "cache", ignore_errors=True)
    remote = tp.Remote(f"s3://slow/{name}.db", OPTIONS, folder / "cache")
    return [epoch_seconds(source, order) for source in (folder / f"{name}.db", remote, remote)]


def report(folder: Path, count: int) -> None:
    link = link_seconds("copied.db")
    print(f"{count:,} photos; the link carries {count / link:,.0f} a second")
    print("| Database, order | Local, images/s | First epoch, of the lesser rate | Second, of local |")
    for name, order in CASES:
        rounds = [measure(folder, name, ORDERS[order]) for _ in range(ROUNDS)]
        local, first, second = map(statistics.median, zip(*rounds, strict=True))
        rates = f"{count / local:,.0f} | {max(local, link) / first:.0%} | {local / second:.0%}"
        print(f"| {name}, {order} | {rates} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--copies", type=int, default=40, help="of each photo")
    parser.add_argument("--links", nargs="+", default=["1gbit", "none"], help="limits on the rate, as tc takes them")
    arguments = parser.parse_args()
    web_server.bring_up_loopback()
    with tempfile.TemporaryDirectory() as scratch, web_server.nginx(folder := Path(scratch), folder) as server:
        write_data(photos := read_photos(arguments.photos) * arguments.copies, folder)
        server_core, *own_cores = os.sched_getaffinity(0)
        os.sched_setaffinity(server.pid, {server_core})
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), own_cores)
        epoch_seconds(folder / "copied.db", {})
        for rate in arguments.links:
            queue = "pfifo limit 10000" if rate == "none" else f"tbf rate {rate} burst 1mb latency 50ms"
            subprocess.run(f"tc qdisc replace dev lo root {queue}".split(), check=True)
            report(folder, len(photos))


if __name__ == "__main__":
    main()
