"""Where a guessed or learned rule may be believed: only where it was seen to hold."""

import re
from typing import NamedTuple

import xxhash

from onefold.dedup.params import base_of, params_of
from onefold.dedup.urls import path_of
from onefold.store.records import Rule

EXAMPLES = 3
_PAIRS = 4
_PAIRS_BY_KIND = {"prefix": 20, "segment": 8}
_MANY_VALUES = 6
_MOST_FACETS = 2000
_LINKED = "linked"
_WORD = re.compile(r"[A-Za-z_-]{0,12}|[01]")
_NUMBERED = re.compile(r"[^/]*\d[^/]*")
_PAGING = re.compile(r"p|pg|page\w*|start|offset|skip|from", re.IGNORECASE)


class Scope(NamedTuple):
    """The circumstances of one URL under a rule."""

    facets: tuple[str, ...]  # each needs an agreeing pair
    path: str

    @property
    def whole(self) -> str:
        return " ".join(("all", *self.facets))


def pairs_needed(rule: Rule) -> int:
    return _PAIRS if rule.origin == "guessed" else _PAIRS_BY_KIND.get(rule.kind, _PAIRS)


def audit_interval(rule: Rule) -> int:
    return 20 if rule.kind in _PAIRS_BY_KIND else 25


def scope_of(rule: Rule, url: str, *, twin_links_to_it: bool) -> Scope:
    base = base_of(url)
    path = path_of(base)
    below = "/" + base[len(rule.source) :] if rule.kind in _PAIRS_BY_KIND else path
    if rule.kind == "tail":
        below = below.removesuffix(rule.source)
    directory = "/".join(below.rstrip("/").split("/")[:-1][:3])
    facets = ["directory:" + _NUMBERED.sub("*", directory)]
    if twin_links_to_it:
        facets.append(_LINKED)  # as next pages and translations are
    if rule.kind == "params":
        names = rule.source.split("&")
        for name, value in sorted(set(params_of(url))):
            if name not in names:
                facets.append(f"beside:{name}")
            elif (
                value.isdigit()
                and len(value) < 5
                and (_PAGING.fullmatch(name) or (twin_links_to_it and value > "1"))
            ):
                facets.append(f"number:{path}")  # it may be a page number here, whatever it is elsewhere
            elif _WORD.fullmatch(value):
                facets.append(f"value:{name}={value}")
            else:
                facets.append(f"kind:{name}={'number' if value.isdigit() else 'token'}")
    return Scope(tuple(facets), f"path:{path}")


def is_barred(rule: Rule, scope: Scope) -> bool:
    return bool(rule.barred) and (scope.whole in rule.barred or scope.path in rule.barred)


def pairs_missing(rule: Rule, scope: Scope) -> int:
    """How many more agreeing pairs this scope needs before its URLs may be skipped."""
    needed, agreed = pairs_needed(rule), rule.agreed
    if rule.barred:
        return max(needed - agreed.get(scope.whole, 0), 0)
    missing = needed - (agreed.get(_LINKED, 0) if _LINKED in scope.facets else rule.support)
    unseen = [facet for facet in scope.facets if facet not in agreed]
    if unseen and sum(facet.startswith("value:") for facet in agreed) >= _MANY_VALUES:
        unseen = [facet for facet in unseen if not facet.startswith("value:")]
    return max(missing, bool(unseen))


def note_agreement(rule: Rule, scope: Scope, text: bytes, pair: tuple[str, str]) -> None:
    """Counts a pair wherever its text is new: a hundred copies of one error page prove nothing."""
    needed = pairs_needed(rule)

    def is_new(count: int, counter: str) -> bool:
        if count >= needed:
            return True
        mark = xxhash.xxh32_digest(counter.encode() + text)
        if mark in rule.texts:
            return False
        rule.texts.append(mark)
        return True

    rule.support += is_new(rule.support, "")
    for counter in (*scope.facets, scope.whole):
        if counter in rule.agreed or len(rule.agreed) < _MOST_FACETS:
            count = rule.agreed.get(counter, 0)
            rule.agreed[counter] = count + is_new(count, counter)
    if len(rule.examples) < EXAMPLES and pair not in rule.examples:
        rule.examples.append(pair)
    _restate(rule)


def note_counter_example(rule: Rule, scope: Scope, pair: tuple[str, str]) -> None:
    """Narrows a rule about parameters or tails, and ends one about hosts or prefixes."""
    rule.barred += [scope.whole, scope.path]
    if len(rule.counter_examples) < EXAMPLES:
        rule.counter_examples.append(pair)
    _restate(rule)


def is_over(rule: Rule) -> bool:
    """Whether no evidence can bring a rule back."""
    return bool(rule.barred) and (rule.kind in _PAIRS_BY_KIND or len(rule.barred) > _MOST_FACETS)


def _restate(rule: Rule) -> None:
    needed = pairs_needed(rule)
    if not rule.barred:
        rule.state = "active" if rule.support >= needed else "testing"
        return
    proven = (name for name, count in rule.agreed.items() if name.startswith("all ") and count >= needed)
    rule.state = (
        "active" if not is_over(rule) and any(name not in rule.barred for name in proven) else "ended"
    )
