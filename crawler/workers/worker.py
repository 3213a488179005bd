"""A worker process: it reads responses from its standard input, under limits that the kernel enforces."""

import gc
import os
import resource
import select
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Response
from onefold.crawler.workers.pipe import HEADER_BYTES, OUT_OF_MEMORY, frame


def main() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # A library that prints must not write into the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    jobs = os.fdopen(sys.stdin.fileno(), "rb", buffering=1 << 18)
    options = msgspec.msgpack.decode(_receive(jobs), type=ReadOptions)
    decode = msgspec.msgpack.Decoder(Response).decode
    tune_garbage_collection()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _limit_memory(options.limits.parse_memory_bytes)
    answer: object = "ready"
    while True:
        # Each answer leaves before the next job starts, so the parent knows which one a worker died on.
        answers.write(frame(answer))
        answers.flush()
        response = decode(_receive(jobs))
        # SIGPROF ends the process even inside C code. It counts CPU time, so a busy machine fails no page.
        signal.setitimer(signal.ITIMER_PROF, options.limits.parse_seconds)
        answer = read(response, options)
        signal.setitimer(signal.ITIMER_PROF, 0)


def tune_garbage_collection() -> None:
    """A page makes thousands of short-lived objects and hardly a cycle, so collect seldom."""
    gc.freeze()
    gc.set_threshold(50_000)


def _receive(jobs: BinaryIO) -> bytes:
    size = int.from_bytes(jobs.read(HEADER_BYTES))
    message = jobs.read(size)
    if not size or len(message) < size:
        os._exit(0)
    return message


def _die_with_parent() -> None:
    """The pipe hangs up when the parent ends, however it ends."""
    watch = select.poll()
    watch.register(sys.stdin.fileno(), select.POLLHUP)
    watch.poll()
    os._exit(0)


def _limit_memory(allowance: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # only Linux has this file, and only Linux enforces the limit
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or in_use + allowance < soft:
            resource.setrlimit(resource.RLIMIT_AS, (in_use + allowance, hard))


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
