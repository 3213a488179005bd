"""Runs a model with ONNX Runtime.

USearch's wheel carries its own C++ library, and importing ONNX Runtime after it crashes the process. So
ONNX Runtime is imported here, before USearch is. If the program that uses Onefold has imported USearch
already, the model runs in a child process.
"""

import sys
import threading
import weakref
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from onefold.indexer.child import Child

_IS_SAFE = "onnxruntime" in sys.modules or "usearch" not in sys.modules
if _IS_SAFE or find_spec("onnxruntime") is None:
    import onnxruntime

Run = Callable[[list[int]], NDArray[np.float32]]
"""From a text's tokens to the model's first output."""


def open_model(path: str) -> Run:
    return _here(path) if _IS_SAFE else _in_child(path)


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


def _in_child(path: str) -> Run:
    child, lock = Child(_here, path), threading.Lock()

    def run(tokens: list[int]) -> NDArray[np.float32]:
        with lock:
            return np.asarray(child.ask("__call__", tokens))

    weakref.finalize(run, child.end)
    return run
