"""What this process has to work with."""

import os


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory() -> int:
    """In bytes."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
