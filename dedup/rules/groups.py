"""Divides a guessed or learned rule's URLs into groups, each of which needs agreeing pairs of its own."""

import re
from collections.abc import Iterable

from onefold.dedup.rules.rewrites import INDEX_FILE, reduce
from onefold.dedup.urls.keys import path_of
from onefold.dedup.urls.parameters import base_of, params_of
from onefold.store.reasons import RuleKind, RuleOrigin, RuleState
from onefold.store.records import Rule

WORD = re.compile(r"[A-Za-z_-]{0,12}|[01]")
SHORT_VALUE = 7  # A session id is longer.
_DIGIT = re.compile(r"\d")
_IDENTIFIER = re.compile(r"^[\W\d]+$|(?:\d\D*){3}")  # Unlike "ch2", which is a name.


def needs_evidence(rule: Rule) -> bool:
    return rule.origin in (RuleOrigin.GUESSED, RuleOrigin.LEARNED)


def dropped_params(rule: Rule, url: str) -> list[tuple[str, str]]:
    names = rule.source.split("&") if rule.kind == RuleKind.PARAMS else ()
    return [param for param in params_of(url) if param[0] in names] if names else []


def group_of(rule: Rule, url: str, *, by_word: bool = True, by_file: bool = False) -> str:
    """Names a URL's group by its directory, its parameters and their values."""
    base = base_of(url)
    below = (
        "/" + base.removeprefix(rule.source)
        if rule.kind in (RuleKind.PREFIX, RuleKind.SEGMENT)
        else path_of(base)
    )
    if rule.kind == RuleKind.TAIL:
        below = below.removesuffix(rule.source)
    wild = _IDENTIFIER if rule.kind == RuleKind.PREFIX else _DIGIT
    names = INDEX_FILE.sub("", below).rstrip("/").split("/")
    *directories, file = ("*" if wild.search(name) else name for name in names)
    traits = {name for name, _ in params_of(url)} if rule.kind == RuleKind.PARAMS else set()
    for name, value in dropped_params(rule, url):
        if WORD.fullmatch(value):
            traits.add(f"{name}={value if by_word else 'word'}")  # lang=en says nothing of lang=de.
        elif by_file and value.isdigit() and len(value) <= SHORT_VALUE:
            traits.add(f"{name}=number on {file}")  # It may be a page number here, whatever it is elsewhere.
    return " ".join(("/".join(directories[:3]), *sorted(traits)))


def predictive_url(url: str, rules: Iterable[Rule]) -> str:
    """What the guessed and learned rules that are believed at a URL reduce it to, fetched or not."""
    unused = [
        rule for rule in rules if needs_evidence(rule) and rule.state == RuleState.ACTIVE and not rule.off
    ]
    while rule := next((rule for rule in unused if _is_believed_at(rule, url)), None):
        url = reduce(rule, url) or url
        unused.remove(rule)
    return url


def _is_believed_at(rule: Rule, url: str) -> bool:
    group = group_of(rule, url)
    return reduce(rule, url) not in (None, url) and group in rule.agreed and group not in rule.failed_in
