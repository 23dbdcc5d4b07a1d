"""Trains, drops iterators and makes new datasets over and over, and fails unless the process stops growing.

python tests/helpers/soak.py MINUTES [SECONDS OF REST AFTER EACH ROUND]
"""

import gc
import sys
import tempfile
import time
import warnings
from pathlib import Path

import keras
import numpy as np
import psutil
from engine import encode, smooth

import tfpicpac as tp
from tfpicpac import transforms as T

AUGMENT = [T.RandomResizedCrop(96), T.RandomFlip(), T.ColorJitter(0.2, 0.2)]


def rounds(folder, epochs, iterators):
    """After each round, yields the megabytes allocated, the threads and the open files."""
    with tp.Writer(folder / "a.db") as writer:
        for number in range(32):
            writer.append(encode(smooth(120, 160, seed=number), "JPEG"), number % 2)
    model = keras.Sequential([keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(1)])
    model.compile("sgd", "mae")
    process = psutil.Process()
    while True:
        dataset = tp.dataset(folder / "a.db", AUGMENT, batch_size=16, cache=True)
        model.fit(dataset, epochs=epochs, verbose=0, shuffle=False)
        for _ in range(iterators):
            next(iter(dataset))
        gc.collect()
        memory = process.memory_info()
        # Without the libraries' pages: the kernel may drop those, which would hide a leak.
        yield (memory.rss - memory.shared) / 1e6, process.num_threads(), process.num_fds()


def assert_level(samples, megabytes=25):
    """A batch is 1.8 MB, so each iterator that leaked one would show."""
    third = len(samples) // 3
    growth = np.median(samples[-third:], 0) - np.median(samples[third : 2 * third], 0)
    assert (growth <= (megabytes, 4, 0)).all(), samples


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    end, samples = time.monotonic() + 60 * float(sys.argv[1]), []
    with tempfile.TemporaryDirectory() as scratch:
        for sample in rounds(Path(scratch), 10, 20):
            samples.append(sample)
            print("{:.0f} MB, {} threads, {} files".format(*sample), flush=True)
            if time.monotonic() > end:
                break
            time.sleep(float(sys.argv[2]) if sys.argv[2:] else 0)
    assert_level(samples, megabytes=4)
