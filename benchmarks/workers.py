"""Running each contender in a process of its own, which is frozen outside its turns.

Freezing keeps a pipeline from working ahead at the cost of the next contender, and from starting its own turn with
a stock of finished batches.
"""

import ctypes
import dataclasses
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from interleave import Turn, take_turn
from limit import output_bytes
from workload import Contender, Task

_PR_SET_PDEATHSIG = 1
_PACKAGES = {
    "tensorflow": "tensorflow",
    "keras": "keras",
    "nvidia.dali": "nvidia-dali-cuda120",
    "turboloader": "turboloader",
    "torchvision": "torchvision",
    "timm": "timm",
    "ffcv": "ffcv",
    "albumentations": "albumentations",
}


class Worker:
    def __init__(self, python: str, cores: int) -> None:
        self._connection, theirs = Pipe()
        command = [python, __file__, str(theirs.fileno()), str(cores)]
        self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdout=sys.stderr)
        theirs.close()

    def open(self, contender: Contender, task: Task) -> dict[str, str]:
        """Replaces the pipeline and warms it up. Returns the versions of the packages that are loaded."""
        return self._call("open", contender, dataclasses.replace(task, threads=contender.threads or task.threads))

    def take_turn(self, seconds: float) -> Turn:
        return self._call("take_turn", seconds)

    def output_bytes(self) -> int:
        return self._call("output_bytes")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _call(self, *message: Any) -> Any:
        self._process.send_signal(signal.SIGCONT)
        self._connection.send(message)
        try:
            answer = self._connection.recv()
        except EOFError:
            raise SystemExit("a contender failed; its error is above") from None
        self._process.send_signal(signal.SIGSTOP)
        return answer


class _Server:
    def open(self, contender: Contender, task: Task) -> dict[str, str]:
        self._task = task
        self._batches: Iterator[Any] = contender.batches(task)
        for _ in range(contender.warm_up):
            next(self._batches)
        return {package: metadata.version(package) for module, package in _PACKAGES.items() if module in sys.modules}

    def take_turn(self, seconds: float) -> Turn:
        def step() -> int:
            next(self._batches)
            return self._task.batch_size

        return take_turn(step, seconds, group=self._task.threads)

    def output_bytes(self) -> int:
        return output_bytes(self._batches, self._task.batch_size)


def _serve(connection: Connection, cores: int) -> None:
    # A frozen process cannot notice that its parent has gone.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    server = _Server()
    while True:
        method, *arguments = connection.recv()
        connection.send(getattr(server, method)(*arguments))


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)  # some peers' threads never stop
