"""What a workload and a contender are.

run.py takes the list WORKLOADS from every file here whose name ends in _workloads.py. Those files are also imported
in the peers' environment, so they import TensorFlow, tfpicpac and the peers inside functions.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Task:
    data: Path  # the folder that the workload's `prepare` filled
    batch_size: int
    threads: int

    def stored(self, name: str, write: Callable[[Path], object]) -> Path:
        """The data in a contender's own format. `write` makes it, unless an earlier run has."""
        return made_once(self.data / name, write)


@dataclass(frozen=True)
class Contender:
    """`batches` yields full batches for ever. It is sent to a process, so it is a module's function or a partial."""

    name: str
    batches: Callable[[Task], Iterator[Any]]
    antialiased: bool = True
    external: bool = False  # runs in the environment that setup_peers.sh makes
    threads: int | None = None  # in place of the run's
    warm_up: int = 4  # untimed batches before the first turn


@dataclass(frozen=True)
class Workload:
    """`prepare(photos, folder)` fills a new folder. Workloads with the same function share it."""

    name: str
    prepare: Callable[[Path, Path], None]
    ours: Sequence[Contender]
    peers: Sequence[Contender]
    batch_size: int = 64
    cold: bool = False  # the data leaves the page cache before every turn


def made_once(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        unfinished = path.with_name(f"unfinished-{path.name}")
        shutil.rmtree(unfinished) if unfinished.is_dir() else unfinished.unlink(missing_ok=True)
        write(unfinished)
        os.rename(unfinished, path)
    return path
