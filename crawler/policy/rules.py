"""Whether a guessed or learned rule may be believed: from the pairs compared, to sample, skip or fetch.

A rule is believed once `(1 + 3 * differed) / agreed` is within its tolerated error. The sample is the URLs
with the lowest hashes, so it does not depend on the order in which they were found or answered.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import xxhash

from onefold.dedup.rules.groups import SHORT_VALUE, WORD, dropped_params, group_of
from onefold.dedup.urls.keys import host_of, path_of
from onefold.dedup.urls.parameters import PAGING, base_of, is_later_page
from onefold.dedup.urls.versions import may_name_version
from onefold.store.reasons import RuleKind, RuleOrigin
from onefold.store.records import Rule

EXAMPLES = 3
HOPELESS = 3
"""A group is fetched in full once so many of its pairs, and more than half, have not agreed."""

# A rule may be wrong for one URL in so many: a rule on spelling, on a mirror, or between versions or
# languages.
_SPELLING, _MIRROR, _EDITION = 5, 30, 150
_WEIGHT_OF_A_DIFFERENCE = 3
_FEW = 12  # So many values or file names are told apart. More than that name things, and not views.
_LIST = 6  # So many copies of one page may be the pages of a list.
_LANGUAGE = r"[a-z]{2}(?:[-_][a-z]{2,4})?"
_DIGIT = re.compile(r"\d")


class Agreement(Enum):
    UNFETCHED = auto()
    AGREED = auto()
    DIFFERED = auto()
    UNTOLD = auto()  # It was asked for, but failed, redirected to its twin or was left out.


class TwinPair(NamedTuple):
    """A URL that a rule covers, and its fetched twin."""

    number: int
    url: str
    twin: int
    key: bytes  # of the twin's content
    is_linked: bool  # Its twin links to it, as to a next page or a translation.
    outcome: Agreement = Agreement.UNFETCHED


@dataclass(slots=True)
class Plan:
    """What becomes of a rule's unfetched URLs. Those in no set wait for the sample's answers."""

    sample: set[int] = field(default_factory=set)
    skip: set[int] = field(default_factory=set)
    fetch: set[int] = field(default_factory=set)
    holds_somewhere: bool = False


def url_hash(url: str, seed: int = 0) -> int:
    """Hashes a URL without its host, so that a site gives the same sample wherever it is served."""
    return xxhash.xxh32_intdigest(path_of(url).encode(), seed)


def pairs_needed(rule: Rule, differed: int = 0, *, failed_elsewhere: bool = False) -> int:
    one_in = _SPELLING
    if rule.kind == RuleKind.PREFIX and rule.origin == RuleOrigin.LEARNED:
        one_in = _EDITION if _names_editions(rule.source, rule.target) else _MIRROR
    return one_in * (1 + failed_elsewhere + _WEIGHT_OF_A_DIFFERENCE * differed)


def _names_editions(source: str, target: str) -> bool:
    """Whether two trees are named like versions or languages, which often differ in only a few pages."""
    names = set(path_of(source).lower().split("/")) ^ set(path_of(target).lower().split("/"))
    subdomains = {host_of(source).partition(".")[0]} ^ {host_of(target).partition(".")[0]}
    is_version = any(map(may_name_version, names))
    return is_version or any(re.fullmatch(_LANGUAGE, name) for name in names | subdomains)


def plan_for(rule: Rule, pairs: Sequence[TwinPair]) -> Plan:
    """Decides which of a rule's URLs to sample, skip or fetch.

    A rule that never failed needs its overall sample and one pair in each group. Once it has failed, each
    group needs a full sample.
    """
    pairs = sorted(pairs, key=lambda pair: (url_hash(pair.url), pair.url))
    result = Plan()
    differed = [pair for pair in pairs if pair.outcome == Agreement.DIFFERED]
    unlike_twins = {pair.twin for pair in differed}
    result.fetch = _unfetched(pair for pair in pairs if pair.twin in unlike_twins)
    pairs = [pair for pair in pairs if pair.number not in result.fetch]
    is_proven = bool(differed) or _judge(pairs, pairs_needed(rule), result)
    for group in _groups(rule, pairs):
        own = sum(pair.outcome == Agreement.DIFFERED for pair in group)
        needed = pairs_needed(rule, own, failed_elsewhere=own < len(differed)) if differed else 1
        if _judge(group, needed, result) and is_proven:
            result.skip |= _unfetched(group)
            result.holds_somewhere = True
    result.sample -= result.fetch
    if result.sample:  # Any of its answers may change what every group needs.
        result.skip.clear()
    return result


def _judge(pairs: list[TwinPair], needed: int, result: Plan) -> bool:
    """Whether the first `needed` distinct pages agreed. If not, it adds to the sample, or gives it up."""
    agreed = sum(pair.outcome == Agreement.AGREED for pair in pairs)
    others = len(pairs) - agreed - len(_unfetched(pairs))
    # Each content counts once, since a hundred copies of one error page prove nothing.
    first: dict[bytes, TwinPair] = {}
    for pair in pairs:
        if len(first) < needed and pair.outcome in (Agreement.AGREED, Agreement.UNFETCHED):
            first.setdefault(pair.key, pair)
    wanted = _unfetched(first.values())
    if len(first) == needed and not wanted:
        return True
    if wanted and (others < HOPELESS or others <= agreed):
        result.sample |= wanted
    else:
        result.fetch |= _unfetched(pairs)
    return False


def _unfetched(pairs: Iterable[TwinPair]) -> set[int]:
    return {pair.number for pair in pairs if pair.outcome == Agreement.UNFETCHED}


def _groups(rule: Rule, pairs: list[TwinPair]) -> Iterable[list[TwinPair]]:
    dropped = {pair.number: dropped_params(rule, pair.url) for pair in pairs}
    words = {param for params in dropped.values() for param in params if WORD.fullmatch(param[1])}
    files = {_DIGIT.sub("", base_of(pair.url)) for pair in pairs}
    copies = Counter(pair.twin for pair in pairs)
    groups = defaultdict(list)
    for pair in pairs:
        may_be_a_list = any(
            (pair.is_linked and is_later_page(name, value))
            or (copies[pair.twin] >= _LIST and len(value) <= SHORT_VALUE and not WORD.fullmatch(value))
            for name, value in dropped[pair.number]
        )
        is_paging = any(PAGING.fullmatch(name) for name, _ in dropped[pair.number])
        by_file = pair.is_linked or is_paging or len(files) <= _FEW
        group = group_of(rule, pair.url, by_word=len(words) <= _FEW, by_file=by_file)
        groups[group, pair.is_linked, may_be_a_list and pair.twin].append(pair)
    return groups.values()
