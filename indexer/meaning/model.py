"""A sentence-embedding model in ONNX form, from the Hugging Face hub or a folder."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from onefold.indexer.meaning.loading import NoMeaningError
from onefold.indexer.meaning.runtime import open_model

Vectors = NDArray[np.float32]

MAX_TOKENS = 128
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_LETTERS_A_TOKEN = 3.5  # A tokenizer cuts a string that is no word into shorter pieces.
_MODULES = ("Transformer", "Pooling", "Normalize")  # These modules of Sentence Transformers are done here.
_POOLINGS: dict[str, Callable[[Vectors], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
# No query here has anything to do with any text, so their cosines show what the model gives by chance.
_UNRELATED_QUERIES = ("when does the ferry leave", "tax return deadline", "repair a bicycle chain")
_UNRELATED_TEXTS = (
    "Soups. Simmer the lentils with an onion until they are soft.",
    "Orchestra. The second movement opens with a solo for the oboe.",
    "Volcanoes. Basalt forms where lava cools quickly at the surface.",
)


class Model:
    """Threads may share it. Without `download` it never touches the network.

    It is pooled and prompted as its Sentence Transformers files say, and without those by the mean.
    """

    def __init__(self, name: str, *, download: bool) -> None:
        self.name = name
        try:
            tokenizer = Tokenizer.from_file(_file(name, ["tokenizer.json"], download))
            tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._run = open_model(_file(name, _WEIGHTS, download))
            pooling, self._query_prompt, self._text_prompt = _recipe(name, download)
            self._pool = _POOLINGS[pooling]
            queries = np.array([self.embed_query(each) for each in _UNRELATED_QUERIES])
            self.chance = max(float((queries @ self.embed(_UNRELATED_TEXTS).T).mean()), 0)
        except NoMeaningError:
            raise
        except Exception as error:  # The three libraries share no base for their errors.
            cause = str(error).partition("\n")[0][:200] or type(error).__name__
            advice = "Check index.model." if download else "`onefold crawl` downloads it."
            raise NoMeaningError(f"The model {name} is missing or unreadable ({cause}). {advice}") from error
        is_plain = pooling == "mean" and not self._text_prompt
        self.identity = name if is_plain else f"{name} ({pooling}, {self._text_prompt!r})"
        """Vectors that were made under another identity cannot be used."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. One at a time, since a quantised model mixes a batch's scales."""
        return np.array([self._vector(self._text_prompt + text) for text in texts], dtype=np.float32)

    def embed_query(self, query: str) -> Vectors:
        return self._vector(self._query_prompt + query)

    def knows(self, word: str) -> bool:
        pieces = len(self._tokenizer.encode(word, add_special_tokens=False).ids)
        return pieces <= max(len(word) / _LETTERS_A_TOKEN, 1)

    def _vector(self, text: str) -> Vectors:
        output = self._run(list(self._tokenizer.encode(text).ids))
        vector = self._pool(output) if output.ndim > 1 else output  # Some exports pool by themselves.
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


def _recipe(model: str, download: bool) -> tuple[str, str, str]:
    """The kind of pooling, and the prompts for a query and for a text."""

    def read(name: str) -> Any:
        with suppress(FileNotFoundError):
            return json.loads(Path(_file(model, [name], download)).read_bytes())
        return {}

    modules = {each["type"].rpartition(".")[2]: each["path"] for each in read("modules.json")}
    pooling = read(f"{modules.get('Pooling', '1_Pooling')}/config.json")
    flagged = (
        key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True and "_mode_" in key
    )
    modes = {each.removesuffix("_tokens").removesuffix("_token") for each in flagged}
    mode = str(pooling.get("pooling_mode") or " and ".join(sorted(modes)) or "mean")
    settings = read("config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    default = prompts.get(settings.get("default_prompt_name"), "")
    query = prompts.get("query") or default
    text = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), default)
    needs = [f"a {each} module" for each in modules if each not in _MODULES]
    needs += [f"{mode} pooling"] * (mode not in _POOLINGS)
    needs += ["pooling without its prompt"] * bool((query or text) and pooling.get("include_prompt") is False)
    if needs:
        raise NoMeaningError(
            f"The model {model} needs {needs[0]}, which Onefold lacks. Set another index.model."
        )
    return mode, query, text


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
