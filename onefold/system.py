"""Holds all that depends on the operating system. `make lint` checks it for Linux, macOS and Windows."""

import faulthandler
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl
    import resource

OUT_OF_MEMORY = 12
"""The exit status of a process that passed its memory limit."""

CHILD_TUNING = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # Otherwise glibc hands each page's memory back, and faulting it in again costs a third of the parse.
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
}

_WATCH_SECONDS = 0.02


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def allow_open_files(wanted: int) -> int:
    """Raises the limit on open files towards `wanted`, and returns it."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
        if soft >= 0:
            return soft
    return wanted


# Files.


def try_lock(file: IO[bytes]) -> bool:
    """Locks a whole file until it is closed, also against this process."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def lock_bytes(file: IO[bytes], span: range, *, exclusive: bool, wait: bool = True) -> bool:
    """Locks a range against other processes, not this one. A shared lock needs only the right to read."""
    if sys.platform != "win32":
        how = (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB)
        try:
            fcntl.lockf(file, how, len(span), span.start)
        except (BlockingIOError, PermissionError):
            return False
    return True


def unlock_bytes(file: IO[bytes], span: range) -> None:
    if sys.platform != "win32":
        fcntl.lockf(file, fcntl.LOCK_UN, len(span), span.start)


def copy_access(original: os.stat_result, path: Path) -> None:
    """Gives a file the mode of another, and its group and owner as far as this user may."""
    path.chmod(stat.S_IMODE(original.st_mode))
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, original.st_gid)
            os.chown(path, original.st_uid, -1)


def sync_folder(path: Path) -> None:
    """Makes a rename in it outlast a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


# Processes.


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def end_if_larger(pid: int, limit: int) -> None:
    """Kills a process whose own memory is over a limit."""
    if sys.platform == "linux":
        with suppress(OSError):  # The process may have ended already.
            resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
            if (resident - shared) * resource.getpagesize() > limit:
                os.kill(pid, signal.SIGKILL)
    else:
        import psutil

        with suppress(psutil.Error):
            if (process := psutil.Process(pid)).memory_info().rss > limit:
                process.kill()


@contextmanager
def on_signals(numbers: Iterable[int], act: Callable[[], object]) -> Iterator[None]:
    """Calls `act` on these signals, if this is the main thread. asyncio's own handlers do not exist on
    Windows.
    """
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, lambda *_: act()) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def module_command(name: str) -> list[str]:
    """The command that runs a module.

    We avoid multiprocessing, which would run a user's unguarded script again.
    """
    return [sys.executable, "-P", "-m", name]


def child_environment() -> dict[str, str]:
    """The environment for a worker.

    It has our import path without the script's folder, where a user's file may be named like a library.
    """
    home = os.path.dirname(sys.modules["onefold"].__path__[0])  # noqa: PTH120
    entries = sys.path if sys.flags.safe_path else sys.path[1:]
    paths = [entry for entry in entries if entry]
    import_path = os.pathsep.join(paths if home in paths else [*paths, home])
    return {**os.environ, **CHILD_TUNING, "PYTHONPATH": import_path}


def ignoring_ctrl_c() -> dict[str, Any]:
    """Arguments for starting a process that only its parent stops."""
    if sys.platform == "win32":
        return {"creationflags": 0x200}  # CREATE_NEW_PROCESS_GROUP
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
        """Only Linux's kernel enforces a limit on memory. Elsewhere a thread watches it."""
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
            # This counts CPU time, so a busy machine fails no page.
            signal.setitimer(signal.ITIMER_PROF, seconds)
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
