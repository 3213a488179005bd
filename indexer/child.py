"""Keeps an object in a child process, and calls its methods there."""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from onefold import system

_PIPE_BYTES = 1 << 20
_CALLS_AT_ONCE = 64  # Each write to the pipe wakes the child, which costs more than a small call.


class ChildEndedError(Exception):
    """It was killed or met an error. Whoever does its work again meets the same error, if that lasts."""


class Child:
    """`make(*arguments)` gives the object. The child ends when its input is closed."""

    def __init__(self, make: Callable[..., object], *arguments: object) -> None:
        self.cpu_seconds = 0.0
        self._calls: list[tuple[object, tuple[object, ...]]] = [(make, arguments)]
        try:
            self._process = subprocess.Popen(
                system.module_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=system.child_environment(),
                **system.ignoring_ctrl_c(),
            )
        except OSError as error:
            raise ChildEndedError from error
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        system.widen_pipe(self._requests.fileno(), _PIPE_BYTES)
        try:
            self.send(is_awaited=True)
        except BaseException:
            self.end()
            raise

    def tell(self, method: str, *arguments: object) -> None:
        """The call may be held back until the next `ask` or `send`."""
        self._calls.append((method, arguments))
        if len(self._calls) >= _CALLS_AT_ONCE:
            self.send()

    def ask(self, method: str, *arguments: object) -> Any:
        self._calls.append((method, arguments))
        return self.send(is_awaited=True)

    def send(self, *, is_awaited: bool = False) -> Any:
        """Unless the last call's answer is awaited, it waits only if the pipe is full."""
        calls, self._calls = self._calls, []
        try:
            self._requests.write(pickle.dumps((calls, is_awaited)))
            self._requests.flush()
            answer, self.cpu_seconds = pickle.load(self._answers) if is_awaited else (None, self.cpu_seconds)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            raise ChildEndedError from error
        return answer

    def end(self) -> None:
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._process.wait()


def _serve() -> None:
    def answer(value: object) -> None:
        pickle.dump((value, time.process_time()), sys.stdout.buffer)
        sys.stdout.buffer.flush()

    [(make, arguments)], _ = pickle.load(sys.stdin.buffer)
    served = make(*arguments)
    gc.freeze()
    gc.set_threshold(50_000)
    try:
        answer(None)
        while True:
            calls, is_awaited = pickle.load(sys.stdin.buffer)
            values = [getattr(served, method)(*arguments) for method, arguments in calls]
            if is_awaited:
                answer(values[-1])
    finally:
        os._exit(0)  # This stops a library's threads before any lock of the object is released.


if __name__ == "__main__":
    _serve()
