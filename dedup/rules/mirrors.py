"""How much evidence a rule that equates two trees of pages needs in each directory, given its exceptions.

A directory is named by its facet, which is its key in `Rule.agreed` and `Rule.differing`.
"""

import re
from functools import lru_cache

from onefold.dedup.urls.keys import host_of, path_of
from onefold.store.records import Rule

KINDS = {"prefix": 20, "segment": 8}
"""The kinds of such rules, and the agreeing pairs that each needs."""
DIRECTORY = "directory:"
PAIRS_OF_EDITIONS = 150

_PAIRS_IN_A_LANGUAGE_DIRECTORY = 16
_PAIRS_BESIDE_A_BARRED_DIRECTORY = 8
_MANY = 3  # differing pages in a directory, if they are also more than one in `_RARE`
_RARE = 20
_MOST_DIRECTORIES = 200
_VERSION = re.compile(
    r"(?:v|r|ver|version|rel|release)?[-_]?\d+(?:[._-](?:\d+|x))*|latest|stable|current|dev"
)
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?")


def edition_of(rule: Rule) -> str:
    """Says "version" or "language" if the two trees are named so. Those often differ in few pages."""
    return _edition(rule.source, rule.target) if rule.kind == "prefix" else ""


@lru_cache(maxsize=1024)
def _edition(source: str, target: str) -> str:
    names = set(path_of(source).lower().split("/")) ^ set(path_of(target).lower().split("/"))
    if any(map(_VERSION.fullmatch, names)):
        return "version"
    subdomains = {host_of(source).partition(".")[0]} ^ {host_of(target).partition(".")[0]}
    return "language" if any(map(_LANGUAGE.fullmatch, names | subdomains)) else ""


def is_barred(rule: Rule, directory: str) -> bool:
    """Whether all of a directory is fetched. Where one page is translated or revised, any may be."""
    differing = rule.differing.get(directory, 0)
    if not differing or edition_of(rule):
        return differing > 0
    return differing >= _MANY and differing * _RARE > rule.agreed.get(directory, 0)


def barred_directories(rule: Rule) -> list[str]:
    return [directory for directory in rule.differing if is_barred(rule, directory)]


def pairs_missing(rule: Rule, directory: str, support: int, needed: int) -> int:
    """`needed` is what the rule would need without exceptions. Each page that differs asks as much again."""
    own = 1
    if edition_of(rule) == "language" and _has_several_directories(rule):
        needed = own = _PAIRS_IN_A_LANGUAGE_DIRECTORY  # manuals are translated part by part
    barred = barred_directories(rule)
    if barred:
        # Enough to have met two differing pages, were they as rare here as in any barred directory.
        rarest = max(1 + rule.agreed.get(other, 0) // rule.differing[other] for other in barred)
        own = max(own, _PAIRS_BESIDE_A_BARRED_DIRECTORY, min(2 * rarest, PAIRS_OF_EDITIONS))
    if here := rule.differing.get(directory):
        own = max(own, needed * (1 + here))
    strays = sum(rule.differing.values()) - sum(map(rule.differing.__getitem__, barred))
    return max(needed * (1 + strays) - support, own - rule.agreed.get(directory, 0), 0)


def _has_several_directories(rule: Rule) -> bool:
    below_the_top = {name for name in rule.agreed if name.startswith(f"{DIRECTORY}/")}
    return len(below_the_top | rule.differing.keys()) > 1


def is_hopeless(rule: Rule) -> bool:
    """Whether it is no longer worth comparing pages for."""
    was_chance = rule.support <= 1 and sum(rule.differing.values()) >= _RARE and not edition_of(rule)
    return was_chance or len(rule.differing) > _MOST_DIRECTORIES
