"""How much memory this process may use: the machine's, or less in a container or on a hub."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

CGROUP_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def memory_limit() -> int:
    """In bytes: the least of the machine's memory and of every limit set on this process."""
    stated = [os.environ.get("MEM_LIMIT", "")]  # JupyterHub's
    for path in CGROUP_LIMITS:
        with suppress(OSError):
            stated.append(Path(path).read_text().strip())
    limits = [psutil.virtual_memory().total, *(int(text) for text in stated if text.isdecimal())]
    if psutil.LINUX:  # what is left under ``ulimit``, which counts the loaded libraries too
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append(max(limit - taken, 0))
    return min(limits)
