"""Runs a model with ONNX Runtime.

USearch's wheel carries its own C++ library, and importing ONNX Runtime after it crashes the process. So
ONNX Runtime is imported here, before USearch is. If the program that uses Onefold has imported USearch
already, the model runs in a process of its own.
"""

import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

_IS_SAFE = "onnxruntime" in sys.modules or "usearch" not in sys.modules
if _IS_SAFE or find_spec("onnxruntime") is None:
    import onnxruntime

Run = Callable[[list[int]], NDArray[np.float32]]
"""From a text's tokens to the model's first output."""


def open_model(path: str) -> Run:
    return _here(path) if _IS_SAFE else _Elsewhere(path)


def _here(path: str) -> Run:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options)
    inputs = [each.name for each in session.get_inputs()]

    def run(tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, {name: given[name] for name in inputs})[0][0])

    return run


class _Elsewhere:
    """The process ends when its input is closed, as it is when this one ends."""

    def __init__(self, path: str) -> None:
        command = [sys.executable, "-P", __file__, path]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lock = threading.Lock()
        weakref.finalize(self, self._process.communicate)

    def __call__(self, tokens: list[int]) -> NDArray[np.float32]:
        asking, answering = self._process.stdin, self._process.stdout
        assert asking and answering
        with self._lock:
            pickle.dump(tokens, asking)
            asking.flush()
            return np.asarray(pickle.load(answering))


def _serve(run: Run) -> None:
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump(run(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(_here(sys.argv[1]))
