"""All that depends on the operating system. `make lint` checks it for Linux, macOS and Windows."""

import faulthandler
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

if sys.platform != "win32":
    import fcntl
    import resource

OUT_OF_MEMORY = 12
"""The exit status of a process that passed its memory limit."""

_WATCH_SECONDS = 0.02


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def allow_open_files(wanted: int) -> int:
    """Raises the limit on open files towards `wanted`, and returns it."""
    if sys.platform == "win32":
        return wanted
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft if soft >= 0 else wanted


# Child processes.


def deaf_to_ctrl_c() -> dict[str, Any]:
    """Arguments for starting a process that only its parent stops."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"process_group": 0}


def widen_pipe(descriptor: int, size: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)


def cause_of_death(status: int) -> Literal["time", "memory", "crash", "other"]:
    """What the exit status of a process under `JobLimits` says."""
    if status == OUT_OF_MEMORY:
        return "memory"
    if sys.platform == "win32":  # faulthandler exits with 1, and an exception's code has the top bit set
        return "time" if status == 1 else "crash" if status >= 2**31 else "other"
    crashes = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP)
    return "time" if -status == signal.SIGPROF else "crash" if -status in crashes else "other"


class JobLimits:
    """Ends this process when one job takes too long or too much memory, even inside C code."""

    def __init__(self, seconds: float, memory: int, *, by_kernel: bool = sys.platform == "linux") -> None:
        """Only Linux enforces a limit on memory. Elsewhere a thread watches it."""
        self._seconds, self._memory, self._by_kernel = seconds, memory, by_kernel
        self._ceiling: int | None = None
        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if by_kernel:
            self._statm = os.open("/proc/self/statm", os.O_RDONLY)
        else:
            import psutil

            self._process = psutil.Process()
            threading.Thread(target=self._watch_memory, daemon=True).start()

    @contextmanager
    def applied(self) -> Iterator[None]:
        self._limit_time(self._seconds)
        try:
            with self._memory_limited():
                yield
        finally:
            self._limit_time(0)

    def _limit_time(self, seconds: float) -> None:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, so a busy machine fails no page
        elif seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()

    @contextmanager
    def _memory_limited(self) -> Iterator[None]:
        if sys.platform == "linux" and self._by_kernel:
            ceiling = int(os.pread(self._statm, 64, 0).split()[0]) * resource.getpagesize() + self._memory
            soft, hard = resource.getrlimit(resource.RLIMIT_AS)
            resource.setrlimit(resource.RLIMIT_AS, (ceiling if soft < 0 else min(ceiling, soft), hard))
            try:
                yield
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        else:
            self._ceiling = self._process.memory_info().rss + self._memory
            try:
                yield
            finally:
                self._ceiling = None

    def _watch_memory(self) -> None:
        while (ceiling := self._ceiling) is None or self._process.memory_info().rss <= ceiling:
            time.sleep(_WATCH_SECONDS)
        os._exit(OUT_OF_MEMORY)
