"""What pages have in common when a site says one thing everywhere: a text, a redirect target or nothing."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from onefold.crawler.outage.wording import Wording
from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import base_of, params_of, without_params

_TEXTS_COMPARED = 16
_SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|\b(?:o?auth\w*|sso|saml\w*|cas)\b", re.IGNORECASE)
_ONE_TIME = re.compile(r"state|nonce|\w*token|sid|session\w*|sig(?:nature)?|ts|t|_", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Symptom:
    """Answers with equal symptoms are alike."""

    kind: str  # text, redirect or nothing
    key: str = ""
    said: str = field(default="", compare=False)  # completes "the pages ..."


NOTHING = Symptom("nothing", said="give an error or nothing")


class Texts:
    """Tells which of a host's held answers have one text."""

    def __init__(self) -> None:
        self._recent: dict[Symptom, Wording] = {}  # the one last met comes last

    def __bool__(self) -> bool:
        return bool(self._recent)

    def find(self, wording: Wording) -> Symptom | None:
        return next((symptom for symptom, known in self._recent.items() if known.is_one_with(wording)), None)

    def symptom_of(self, wording: Wording, url: str) -> Symptom:
        symptom = self.find(wording) or Symptom("text", url, "give one and the same text")
        self._recent[symptom] = self._recent.pop(symptom, wording)
        if len(self._recent) > _TEXTS_COMPARED:
            del self._recent[next(iter(self._recent))]
        return symptom


def redirect_to(target: str) -> Symptom:
    return Symptom("redirect", target, f"redirect to {target}")


def leads_to_sign_in(target: str, source: str) -> bool:
    return bool(_SIGN_IN.search(base_of(target))) and not _SIGN_IN.search(source)


def place_of(target: str, source: str) -> str:
    """A redirect's target, less what a sign-in or parking page is told about the single request."""
    if leads_to_sign_in(target, source):
        return base_of(target)
    echoing = {
        name for name, value in params_of(target) if unquote(path_of(source)) in unquote(unquote(value))
    }
    return without_params(target, lambda name: name in echoing or bool(_ONE_TIME.fullmatch(name)))
