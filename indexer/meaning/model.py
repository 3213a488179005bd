"""A sentence-embedding model in ONNX form, from the Hugging Face hub or a folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from onefold.indexer.meaning.loading import NoMeaningError

Vectors = NDArray[np.float32]

MAX_TOKENS = 128
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_LETTERS_A_TOKEN = 3.5  # a tokenizer cuts a string that is no word into shorter pieces


class Model:
    """Threads may share it. Without `download` it never touches the network."""

    def __init__(self, name: str, *, download: bool) -> None:
        self.name = name
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = Tokenizer.from_file(_file(name, ["tokenizer.json"], download))
            self._session = onnxruntime.InferenceSession(_file(name, _WEIGHTS, download), options)
        except Exception as error:  # the three libraries share no base for their errors
            cause = str(error).partition("\n")[0][:200]
            advice = "Check index.model." if download else "`onefold crawl` downloads it."
            raise NoMeaningError(f"The model {name} is missing or unreadable ({cause}). {advice}") from error
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs = [each.name for each in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. One at a time, since a quantised model mixes a batch's scales."""
        rows = []
        for text in texts:
            ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
            given = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            mean = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
            rows.append(mean / np.linalg.norm(mean))
        return np.array(rows, dtype=np.float32)

    def knows(self, word: str) -> bool:
        pieces = len(self._tokenizer.encode(word, add_special_tokens=False).ids)
        return pieces <= max(len(word) / _LETTERS_A_TOKEN, 1)


def _file(model: str, names: Sequence[str], download: bool) -> str:
    """The first of some files that the model has. One that is at hand is never asked for again."""
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        for name in names:
            if (folder / name).is_file():
                return str(folder / name)
    else:
        for offline in (True, False) if download else (True,):
            for name in names:
                with suppress(EntryNotFoundError):
                    return hf_hub_download(model, name, local_files_only=offline)
    raise FileNotFoundError(f"no {names[0]} was found")
