"""Timing contenders in turns, so that a machine whose speed drifts treats them all alike.

    timings = interleave({"ours": lambda: len(next(ours)), "theirs": lambda: len(next(theirs))})
    print(timings["ours"].rate / timings["theirs"].rate)

Contenders that go on working between turns, as prefetching pipelines do, belong in processes of their own: see
workers.py.
"""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

ROUNDS = 5


class Turn(NamedTuple):
    items: int
    seconds: float
    cpu_seconds: float  # of the whole process
    disk_bytes: int  # fetched from storage, and not from the page cache


@dataclass(frozen=True)
class Timing:
    turns: list[Turn]

    @property
    def rates(self) -> list[float]:
        return [turn.items / turn.seconds for turn in self.turns]

    @property
    def rate(self) -> float:
        """The median of items per second."""
        return statistics.median(self.rates)

    @property
    def cpu_ms(self) -> float:
        """The median of CPU milliseconds per item."""
        return statistics.median(1000 * turn.cpu_seconds / turn.items for turn in self.turns)

    def to_json(self) -> dict[str, Any]:
        return {
            "per_second": round(self.rate, 1),
            "rounds": [round(rate, 1) for rate in self.rates],
            "cpu_ms": round(self.cpu_ms, 4),
            "disk_bytes": sum(turn.disk_bytes for turn in self.turns) // sum(turn.items for turn in self.turns),
        }


def take_turn(step: Callable[[], int], seconds: float, group: int = 1) -> Turn:
    """Calls `step`, which says how many items it did, for at least `seconds`, after one group of untimed calls.

    A pipeline that makes several batches at once delivers them together, so calls are counted in whole groups.
    """
    for _ in range(group):
        step()
    items, disk, cpu, start = 0, _disk_bytes(), time.process_time(), time.perf_counter()
    while not items or time.perf_counter() - start < seconds:
        items += sum(step() for _ in range(group))
    return Turn(items, time.perf_counter() - start, time.process_time() - cpu, _disk_bytes() - disk)


def alternate(turns: Mapping[str, Callable[[], Turn]], rounds: int = ROUNDS) -> dict[str, Timing]:
    """Gives everyone a turn in each round. Each round starts with another contender."""
    names = list(turns)
    timings = {name: Timing([]) for name in names}
    for index in range(rounds):
        first = index % len(names)
        for name in names[first:] + names[:first]:
            timings[name].turns.append(turns[name]())
    return timings


def interleave(steps: Mapping[str, Callable[[], int]], rounds: int = ROUNDS, seconds: float = 0.5) -> dict[str, Timing]:
    """Times functions in this process. Each does a piece of work, and returns how many items that was."""

    def turn_of(step: Callable[[], int]) -> Callable[[], Turn]:
        return lambda: take_turn(step, seconds)

    return alternate({name: turn_of(step) for name, step in steps.items()}, rounds)


def describe_machine() -> dict[str, Any]:
    cpu = _fields("/proc/cpuinfo")
    return {
        "processor": cpu.get("model name", platform.machine()),
        "family": cpu.get("cpu family"),
        "simd": [flag for flag in ("avx2", "avx512bw") if flag in cpu.get("flags", "").split()],
        "cores": len(os.sched_getaffinity(0)),
        "python": platform.python_version(),
    }


def _disk_bytes() -> int:
    return int(_fields("/proc/self/io").get("read_bytes", 0))


def _fields(path: str) -> dict[str, str]:
    lines = Path(path).read_text().splitlines() if os.path.exists(path) else []
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
