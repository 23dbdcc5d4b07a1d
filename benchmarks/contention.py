"""Runs `train` on many threads under Linux's perf, and counts what they do that could hold each other up.

It counts, for each library that asks for them, the calls that wait for or hand over a lock (futex) and those that
change the address space. perf needs the right to read tracepoints.
"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import classification
import psutil
import tensorflow as tf
from photo_sets import image_folder
from run import find_workloads, prepared

import tfpicpac as tp

CALLS = ("futex", "mmap", "munmap", "mprotect", "madvise", "brk")
_RUNTIME = re.compile(r"kernel|unknown|inlined|libc\.|libc-|libstdc|libpthread|vdso")


def callers(recording: Path) -> Counter[tuple[str, str]]:
    """(call, the innermost library that is not part of the runtime)"""
    command = ["perf", "script", "-i", str(recording), "--no-inline", "-F", "event,ip,dso"]
    found: Counter[tuple[str, str]] = Counter()
    for sample in subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n\n"):
        if call := re.search(r"sys_enter_(\w+)", sample):
            libraries = (os.path.basename(path) for path in re.findall(r"\((.*)\)", sample))
            found[call[1], next((name for name in libraries if not _RUNTIME.search(name)), "unknown")] += 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("--threads", type=int, default=64, help="default: %(default)s")
    parser.add_argument("--batches", type=int, default=200, help="of 16 images (default: %(default)s)")
    options = parser.parse_args()
    threading = tf.data.Options()
    threading.threading.private_threadpool_size = options.threads  # by default there are only as many as cores
    with tempfile.TemporaryDirectory() as scratch:
        data = prepared(find_workloads()["train"], options.photos, Path(scratch))
        tp.import_data(image_folder(data), database := Path(scratch, "photos.db"))
        steps = classification.transforms("train")
        dataset = tp.dataset(database, steps, batch_size=16, repeat=True, num_parallel_calls=options.threads)
        batches = iter(dataset.with_options(threading))
        for _ in range(4 * options.threads):  # until every thread has its scratch memory
            next(batches)
        recording, events = Path(scratch, "recording"), ",".join(f"syscalls:sys_enter_{call}" for call in CALLS)
        command = ["perf", "record", "-q", "-e", events, "--call-graph", "dwarf,2048", "-o", str(recording)]
        with subprocess.Popen([*command, "-p", str(os.getpid())]) as perf:
            time.sleep(3)
            for _ in range(options.batches):
                next(batches)
            perf.send_signal(signal.SIGINT)
        busy = sum(thread.user_time >= 0.02 for thread in psutil.Process().threads())
        print(f"calls for each batch, with {busy} threads at work:", flush=True)
        for (call, library), count in callers(recording).most_common():
            print(f"{count / options.batches:9.3f}  {call:9} {library}")


if __name__ == "__main__":
    main()
