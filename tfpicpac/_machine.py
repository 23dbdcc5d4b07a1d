"""What this process has to work with. In a container or a batch job, that is less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    """A quota of part of a core counts as a whole one."""
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([len(os.sched_getaffinity(0)), *(math.ceil(quota / period) for quota, period in quotas)])


def memory() -> int:
    """In bytes."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for (limit,) in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yields the numbers in these files for each control group that sets a limit. The others say "max" or -1."""
    for folder in _groups(controller):
        with suppress(OSError):
            words = [word for file in files for word in (folder / file).read_text().split()]
            if all(word.isdigit() for word in words):
                yield [int(word) for word in words]


def _groups(controller: str) -> Iterator[Path]:
    """Yields the folders of this process's control group and of those above it. Version 2's controller is ""."""
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                yield from (_CGROUPS / controller / each for each in (group, *group.parents))
