"""What pages have in common when a site says one thing everywhere: a text, a redirect target or nothing."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import unquote

from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import base_of, params_of, without_params
from onefold.store.documents import Document

_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")
_VARYING_FIGURES = 16  # a time, an address and a request id, in each of two pages
_TEXTS_COMPARED = 16
_SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|\b(?:o?auth\w*|sso|saml\w*|cas)\b", re.IGNORECASE)
_ONE_TIME = re.compile(r"state|nonce|\w*token|sid|session\w*|sig(?:nature)?|ts|t|_", re.IGNORECASE)


class Wording(NamedTuple):
    """The words of a text, with those that it may merely echo from the request or the page's name."""

    words: frozenset[str]
    figures: frozenset[str]
    echo: frozenset[str]

    @classmethod
    def of(cls, document: Document, echo: str = "") -> Self:
        tokens = frozenset(_WORD.findall(document.text.lower()))
        figures = frozenset(filter(_DIGIT.search, tokens))
        return cls(tokens - figures, figures, frozenset(_WORD.findall(unquote(echo).lower())))

    def has_words_of(self, other: "Wording") -> bool:
        return len((self.words ^ other.words) - self.echo - other.echo) <= len(self.words) // 10

    def is_one_with(self, other: "Wording") -> bool:
        return self.has_words_of(other) and len(self.figures ^ other.figures) <= _VARYING_FIGURES


@dataclass(frozen=True, slots=True)
class Symptom:
    """Answers with equal symptoms are alike."""

    kind: str  # text, redirect or nothing
    key: str = ""
    said: str = field(default="", compare=False)  # completes "the pages ..."


NOTHING = Symptom("nothing", said="give an error or nothing")


class Texts:
    """Tells which of a host's doubtful answers have one text."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Wording, Symptom]] = deque(maxlen=_TEXTS_COMPARED)

    def symptom_of(self, wording: Wording, url: str) -> Symptom:
        found = next((each for each in self._recent if each[0].is_one_with(wording)), None)
        if found:
            self._recent.remove(found)
        self._recent.appendleft(found or (wording, Symptom("text", url, "give one and the same text")))
        return self._recent[0][1]


def redirect_to(target: str) -> Symptom:
    return Symptom("redirect", target, f"redirect to {target}")


def place_of(target: str, source: str) -> str:
    """A redirect's target, less what a sign-in or parking page is told about the single request."""
    if _SIGN_IN.search(base_of(target)) and not _SIGN_IN.search(source):
        return base_of(target)
    echoing = {
        name for name, value in params_of(target) if unquote(path_of(source)) in unquote(unquote(value))
    }
    return without_params(target, lambda name: name in echoing or bool(_ONE_TIME.fullmatch(name)))
