"""The parent's side of the worker processes.

Each is a new interpreter: a fork would inherit TensorFlow's locks without the threads that hold them, and
multiprocessing's spawn would run an unguarded script again. A thread here starts, feeds and reaps each one.
"""

import fcntl
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any

from tfpicpac.loaders._callbacks import stopped_at_exit
from tfpicpac.loaders.edflow import _worker

Task = list[tuple[int, int]]
Tasks = queue.SimpleQueue[tuple[Task, Future[list[Any]]] | None]

_START = (
    "import json, sys; numbers, sys.path[:], sys.argv[:] = json.loads(sys.argv[1]); "
    f"from {_worker.__name__} import main; main(*numbers)"
)
_PIPE_BYTES = 2**20


class WorkerTraceback(Exception):
    """Where an exception arose in a worker process."""


class Workers:
    """They stop when this is stopped or collected."""

    def __init__(self, dataset: Any, count: int) -> None:
        try:
            packed = _worker.pack_dataset(dataset)
        except Exception as error:
            raise TypeError(
                f"the dataset cannot be sent to worker processes ({error}); open files and make locks on first use in "
                "get_example, or pass n_processes=0"
            ) from error
        self._tasks: Tasks = queue.SimpleQueue()
        self._drivers = [_Driver(packed, self._tasks) for _ in range(count)]
        self.stop = weakref.finalize(self, _stop, self._drivers, self._tasks, os.getpid())
        self.stop.atexit = False
        stopped_at_exit.add(self)

    @property
    def started(self) -> bool:
        return all(driver.started for driver in self._drivers)

    def submit(self, task: Task) -> Future[list[Any]]:
        future = Future[list[Any]]()
        self._tasks.put((task, future))
        if not self.stop.alive:
            _fail_waiting(self._tasks)
        return future


def _stop(drivers: list["_Driver"], tasks: Tasks, owner: int) -> None:
    if os.getpid() != owner:  # a fork of the owner is exiting
        return
    for driver in drivers:
        driver.kill()
        tasks.put(None)
    for driver in drivers:
        if driver is not threading.current_thread():
            driver.join()
    _fail_waiting(tasks)


def _fail_waiting(tasks: Tasks) -> None:
    with suppress(queue.Empty):
        while True:
            if (item := tasks.get_nowait()) and item[1].set_running_or_notify_cancel():
                item[1].set_exception(RuntimeError("the worker processes were stopped"))


class _Driver(threading.Thread):
    def __init__(self, packed: bytes, tasks: Tasks) -> None:
        super().__init__(name="tfpicpac-edflow", daemon=True)
        self._packed, self._tasks = packed, tasks
        self._process: subprocess.Popen[bytes] | None = None
        self._pipes: list[IO[bytes]] = []
        self._killed = self.started = False
        self.start()

    def kill(self) -> None:
        self._killed = True
        if self._process:
            self._process.kill()

    def run(self) -> None:
        broken = None
        try:
            self._spawn()
            self._ask(self._packed, "loading the dataset")
        except Exception as error:
            broken = error
        self._packed, self.started = b"", True
        while item := self._tasks.get():
            task, future = item
            if future.set_running_or_notify_cancel():
                try:
                    if broken:
                        raise broken
                    future.set_result(self._ask(pickle.dumps(task), f"making the examples {[i for i, _ in task]}"))
                except Exception as error:
                    future.set_exception(error)
            del item, future
        if self._process:
            self._process.kill()
            self._process.wait()
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()

    def _spawn(self) -> None:
        (their_tasks, tasks), (answers, their_answers) = os.pipe(), os.pipe()
        self._pipes = [open(tasks, "wb"), open(answers, "rb")]  # noqa: SIM115
        numbers = os.getpid(), their_tasks, their_answers
        with suppress(OSError):
            fcntl.fcntl(answers, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, json.dumps([numbers, sys.path, sys.argv[:1000]], default=str)],
                stdin=subprocess.DEVNULL,
                pass_fds=(their_tasks, their_answers),
                # The GPU's memory belongs to the parent, and so does Ctrl-C.
                env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
        finally:
            os.close(their_tasks)
            os.close(their_answers)
        if self._killed:
            self._process.kill()

    def _ask(self, message: bytes, doing: str) -> list[Any]:
        try:
            _worker.send(self._pipes[0], message)
            answer = _worker.receive(self._pipes[1])
        except (EOFError, BrokenPipeError):
            raise RuntimeError(f"a worker process {self._fate()} while {doing}") from None
        examples, failure = pickle.loads(answer)
        if failure:
            raise _revive(failure) from WorkerTraceback(f"while {failure.doing}\n{failure.trace}")
        return examples

    def _fate(self) -> str:
        assert self._process
        code = self._process.wait()
        if self._killed:
            return "was stopped"
        if code >= 0:
            return f"exited with status {code}"
        return f"died of signal {-code} ({signal.strsignal(-code)}{', perhaps for memory' * (-code == signal.SIGKILL)})"


def _revive(failure: _worker.Failure) -> Exception:
    with suppress(Exception):
        error = pickle.loads(failure.error)
        if not isinstance(error, StopIteration):  # which would end the caller's loop in silence
            return error
    return RuntimeError(f"a worker process failed while {failure.doing}: {failure.trace.strip().splitlines()[-1]}")
