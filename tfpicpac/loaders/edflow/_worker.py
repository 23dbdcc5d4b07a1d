"""What runs in a worker process, and the messages between it and its parent.

The parent sends the pickled dataset, and the worker answers once it has loaded it. Then each message is a list of
(index, key), and each answer is (examples, None) or (None, failure).
"""

import ctypes
import io
import os
import pickle
import random
import signal
import struct
import traceback
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any, NamedTuple

import cloudpickle
import numpy as np

_LENGTH = struct.Struct("Q")
_PR_SET_PDEATHSIG = 1


class Failure(NamedTuple):
    doing: str
    trace: str
    error: bytes  # pickled, or empty if it cannot be


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(_LENGTH.pack(len(message)))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    def read(size: int) -> bytes:
        if len(data := pipe.read(size)) < size:
            raise EOFError
        return data

    return read(*_LENGTH.unpack(read(_LENGTH.size)))


def pack_dataset(dataset: Any) -> bytes:
    """Two pickles: the dataset, and the generators in it, whose copies would all draw the same numbers."""
    generators = []

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, np.random.RandomState | np.random.Generator | random.Random):
                generators.append(value)
            return super().reducer_override(value)

    pickler = Pickler(file := io.BytesIO())
    pickler.dump(dataset)
    pickler.dump(list(generators))
    return file.getvalue()


def _reseed(generators: Iterable[Any], key: int) -> None:
    for number, generator in enumerate(generators):
        words = [key & 0xFFFFFFFF, key >> 32 & 0xFFFFFFFF, number]
        if generator is random or isinstance(generator, random.Random):
            generator.seed(bytes(struct.pack("3I", *words)))
            continue
        bits = np.random.get_bit_generator() if generator is np.random else None
        bits = bits or getattr(generator, "bit_generator", None) or generator._bit_generator
        if isinstance(generator, np.random.Generator) or not isinstance(bits, np.random.MT19937):
            bits.state = type(bits)(words).state
        else:
            generator.seed(words)


def _failure(doing: str, error: Exception) -> bytes:
    pickled = b""
    with suppress(Exception):
        pickled = cloudpickle.dumps(error)
    return pickle.dumps((None, Failure(doing, traceback.format_exc(), pickled)))


def _answer(dataset: Any, generators: list[Any], task: list[tuple[int, int]]) -> bytes:
    examples = []
    try:
        for index, key in task:
            doing = f"making example {index}"
            _reseed([np.random, random, *generators], key)
            examples.append(dataset[index])
        doing = f"pickling the examples {[index for index, _ in task]}"
        return cloudpickle.dumps((examples, None))
    except Exception as error:
        return _failure(doing, error)


def main(parent: int, tasks_descriptor: int, answers_descriptor: int) -> None:
    # The kernel then ends this process with the thread that started it, however that ends and whatever runs here.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        return
    for descriptor in tasks_descriptor, answers_descriptor:
        os.set_inheritable(descriptor, False)
    with (
        suppress(EOFError, BrokenPipeError),
        open(tasks_descriptor, "rb") as tasks,
        open(answers_descriptor, "wb") as answers,
    ):
        unpickler = pickle.Unpickler(io.BytesIO(receive(tasks)))
        try:
            dataset, generators = unpickler.load(), unpickler.load()
        except Exception as error:
            return send(answers, _failure("loading the dataset", error))
        del unpickler
        send(answers, pickle.dumps(([], None)))
        while True:
            send(answers, _answer(dataset, generators, pickle.loads(receive(tasks))))
