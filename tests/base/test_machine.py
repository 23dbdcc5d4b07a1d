"""The cores and memory that a process may use, by its control groups."""

import os

import pytest
from exports import write

from tfpicpac import _machine

GIB = 2**30
VERSION_1 = "4:memory:/jobs/7\n2:cpu,cpuacct:/jobs/7\n0::/\n"


@pytest.mark.parametrize(
    ("memberships", "files", "cores", "memory"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n", "memory.max": f"{GIB}\n"}, 2, GIB),
        ("0::/\n", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, 8, 16 * GIB),
        ("0::/a/b\n", {"a/memory.max": f"{GIB}", "a/b/memory.max": f"{2 * GIB}", "a/b/cpu.max": "1 100"}, 1, GIB),
        ("0::/a\n", {"a/cpu.max": "6400 100", "other/memory.max": "1"}, 8, 16 * GIB),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3, 16 * GIB),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 8, 16 * GIB),
        (VERSION_1, {"memory/jobs/7/memory.limit_in_bytes": f"{GIB}"}, 8, GIB),
        (None, {"memory.max": "1"}, 8, 16 * GIB),
    ],
)
def test_the_tightest_limit_counts(tmp_path, monkeypatch, memberships, files, cores, memory):
    write(tmp_path, files | ({"memberships": memberships} if memberships else {}))
    monkeypatch.setattr(_machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(_machine, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 16, "SC_PAGE_SIZE": GIB}.get)
    assert _machine.cores() == cores
    assert _machine.memory() == memory
