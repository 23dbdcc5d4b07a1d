"""The CPU time and the memory that linking takes, for ever more records.

python benchmarks/linking.py [--records 1e5 1e6] [--formats tfrecord webdataset parquet]

Records are 8x8 PNGs, each unlike the others, with one of 1,000 labels, in one file. A new process links each.
"""

import argparse
import io
import multiprocessing
import os
import resource
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from PIL import Image

import tfpicpac as tp
from tfpicpac._sources.formats.tfrecord import framing, writing

Records = Iterator[tuple[bytes, int]]


def records(count: int) -> Records:
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
    return ((file.getvalue() + b"%d" % number, number % 1000) for number in range(count))


def write_tfrecord(path: str, count: int) -> None:
    labels = list(map(writing._integers, range(1000)))
    with open(path, "wb") as file:
        for image, label in records(count):
            file.write(framing.framed(writing._example({"image": writing._strings([image]), "label": labels[label]})))


def write_webdataset(path: str, count: int) -> None:
    with open(path, "wb") as file:
        for number, (image, label) in enumerate(records(count)):
            for suffix, data in (("png", image), ("cls", b"%d" % label)):
                entry = tarfile.TarInfo(f"{number}.{suffix}")
                entry.size = len(data)
                file.write(entry.tobuf() + data.ljust(tarfile.BLOCKSIZE, b"\0"))
        file.write(bytes(2 * tarfile.BLOCKSIZE))


def write_parquet(path: str, count: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    images, labels = zip(*records(count), strict=True)
    pq.write_table(pa.table({"image": images, "label": labels}), path, compression="none", use_dictionary=False)


def link(path: str) -> tuple[float, float]:
    """Returns the CPU seconds, and the peak memory in MB."""
    before = sum(os.times()[:2])
    tp.import_data(path, f"{path}.db", copy=False, progress=False)
    return sum(os.times()[:2]) - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


FORMATS = {
    "tfrecord": ("a.tfrecord", write_tfrecord),
    "webdataset": ("a.tar", write_webdataset),
    "parquet": ("a.parquet", write_parquet),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=float, nargs="+", default=[1e5, 1e6])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    options = parser.parse_args()
    for format in options.formats:
        for count in map(int, options.records):
            name, write = FORMATS[format]
            with tempfile.TemporaryDirectory() as folder:
                path = os.path.join(folder, name)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
                    writer.submit(write, path, count).result()
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as linker:
                    seconds, megabytes = linker.submit(link, path).result()
            each = seconds / count * 1e6
            print(
                f"{format}: {count:,} records in {seconds:.1f} s ({each:.0f} us each), {megabytes:.0f} MB", flush=True
            )


if __name__ == "__main__":
    main()
