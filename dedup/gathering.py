"""Gathers the URLs of one cluster by following the evidence from one of its pages."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from onefold.dedup.near import Texts, family
from onefold.dedup.overrides import Overrides
from onefold.dedup.states import destination, holds_text, leads_to
from onefold.dedup.verdicts import DECLARED_SHARE
from onefold.store.records import Observation, Page, Reason


@dataclass
class Gathered:
    pages: dict[int, Page] = field(default_factory=dict)  # those that serve the page themselves
    followers: dict[int, Page] = field(default_factory=dict)  # redirects and predicted URLs
    holders: dict[bytes, list[int]] = field(default_factory=dict)
    near: dict[bytes, list[tuple[bytes, float]]] = field(default_factory=lambda: defaultdict(list))
    ties: dict[int, set[tuple[int, Reason, float | None]]] = field(default_factory=lambda: defaultdict(set))
    declared: dict[int, int] = field(default_factory=dict)  # a page: the other member that it calls canonical


def observed(page: Page) -> Observation:
    assert page.seen is not None
    return page.seen


def declaration_holds(texts: Texts, page: Page, target: Page) -> float | None:
    """The similarity of a page and the canonical that it names, if their content agrees."""
    ours, theirs = observed(page), observed(target)
    if not (ours.document and theirs.document):
        return None
    first, second = texts[ours.text], texts[theirs.text]
    if first.subject != second.subject:
        if texts.fingerprint(ours.text).heading:
            return None
        first = replace(first, subject=second.subject)  # only the titles differ, and they are still compared
    # No discount along a chain of declarations, or its ends could have nothing in common.
    threshold = texts.similarity * (1 if theirs.declared not in (0, ours.declared) else DECLARED_SHARE)
    verdict = texts.judge(first, second, threshold)
    return None if verdict.obstacle else round(verdict.similarity, 4)


class Gatherer:
    def __init__(self, texts: Texts, overrides: Overrides) -> None:
        self._tables = texts.tables
        self._texts = texts
        self._overrides = overrides

    def gather(self, number: int, page: Page) -> Gathered:
        """The cluster of a page that holds text."""
        found = Gathered()
        families: dict[bytes, bytes] = {}
        declarations: dict[int, int] = {}
        stack = [(number, page)]
        while stack:
            number, page = stack.pop()
            if number in found.pages:
                continue
            found.pages[number] = page
            text = observed(page).text
            if number not in self._overrides.splits and text not in families:
                for holder in self._take_family(found, text, families):
                    if holder != number:
                        stack.append((holder, self._tables.pages[holder]))
            for other in self._overrides.merges.get(number, ()):
                if holds_text(partner := self._tables.pages[other]):
                    found.ties[number].add((other, "manual", None))
                    stack.append((other, partner))
            for declarer, declaring, target, named in self._declarations(found, number, page):
                declarations[declarer] = target
                if families.get(observed(declaring).text, 0) == families.get(observed(named).text, 1):
                    continue
                if (similarity := declaration_holds(self._texts, declaring, named)) is not None:
                    found.ties[declarer].add((target, "declared", similarity))
                    found.ties[target].add((declarer, "declared", similarity))
                    stack += [(declarer, declaring), (target, named)]
        found.declared = {a: b for a, b in declarations.items() if a in found.pages and b in found.pages}
        return found

    def _take_family(self, found: Gathered, text: bytes, families: dict[bytes, bytes]) -> list[int]:
        members = family(self._texts, text) if text in self._tables.texts else {text: (text, 1.0)}
        holders = []
        for member, (anchor, similarity) in members.items():
            families[member] = text
            found.holders[member] = self._tables.holders.get(member)
            holders += found.holders[member]
            if anchor != member:
                found.near[member].append((anchor, similarity))
                found.near[anchor].append((member, similarity))
        return holders

    def _declarations(self, found: Gathered, number: int, page: Page) -> list[tuple[int, Page, int, Page]]:
        """Each declarer and target of which this page is one. On the way it collects the page's followers."""
        pairs = []
        declared = observed(page).declared
        end = destination(self._tables, declared) if declared not in (0, number) else None
        if end and holds_text(end[1]):
            pairs.append((number, page, *end))
        names = [number]
        for name in names:
            for pointer in self._tables.pointers.get(name):
                pointing = self._tables.pages[pointer]
                if leads_to(pointing) == name:
                    found.followers[pointer] = pointing
                    names.append(pointer)
                elif holds_text(pointing):
                    pairs.append((pointer, pointing, number, page))
        splits = self._overrides.splits
        return [pair for pair in pairs if pair[0] != pair[2] and splits.isdisjoint((pair[0], pair[2]))]
