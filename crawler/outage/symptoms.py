"""Groups the answers of a failing site by what they share: a notice, a redirect's target or nothing."""

import re
from urllib.parse import unquote

from onefold.crawler.policy.outage import NOTHING, Loss, Symptom, SymptomKind
from onefold.dedup.same.notices import Notice
from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import base_of, params_of, without_params

_NOTICES_COMPARED = 16
_SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|\b(?:o?auth\w*|sso|saml\w*|cas)\b", re.IGNORECASE)
_ONE_TIME = re.compile(r"state|nonce|\w*token|sid|session\w*|sig(?:nature)?|ts|t|_", re.IGNORECASE)


class Notices:
    """Gives one symptom to those of a host's held answers that are one notice."""

    def __init__(self) -> None:
        self._recent: dict[Symptom, Notice] = {}  # The one that was met last comes last.

    def __bool__(self) -> bool:
        return bool(self._recent)

    def find(self, notice: Notice) -> Symptom | None:
        return next((symptom for symptom, known in self._recent.items() if known.is_like(notice)), None)

    def symptom_of(self, notice: Notice, url: str) -> Symptom:
        symptom = self.find(notice) or Symptom(SymptomKind.NOTICE, url)
        self._recent[symptom] = self._recent.pop(symptom, notice)
        if len(self._recent) > _NOTICES_COMPARED:
            del self._recent[next(iter(self._recent))]
        return symptom


def in_words(symptom: Symptom, losses: list[Loss]) -> str:
    """Words a symptom, to follow "these pages"."""
    if symptom == NOTHING:
        return "give an error or nothing"
    if symptom.kind is SymptomKind.REDIRECT:
        return f"redirect to {symptom.url}"
    is_led_to = all(loss.is_redirect for loss in losses)
    return f"redirect to {base_of(symptom.url)}" if is_led_to else "give one and the same text"


def leads_to_sign_in(target: str, source: str) -> bool:
    return bool(_SIGN_IN.search(base_of(target))) and not _SIGN_IN.search(source)


def plain_target(target: str, source: str) -> str:
    """A redirect's target without the parameters that differ for each request, such as where to return to."""
    if leads_to_sign_in(target, source):
        return base_of(target)
    echoing = {
        name for name, value in params_of(target) if unquote(path_of(source)) in unquote(unquote(value))
    }
    return without_params(target, lambda name: name in echoing or bool(_ONE_TIME.fullmatch(name)))
