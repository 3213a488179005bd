"""What differs between two near texts: a fact, which makes them two pages, or only a remark."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import xxhash

from onefold.dedup.near.overlap import Body
from onefold.dedup.near.swaps import contrast, renames
from onefold.dedup.text import vocabulary
from onefold.dedup.text.remarks import is_count
from onefold.dedup.text.statements import Passage, Statement, Value, sentences
from onefold.dedup.text.vocabulary import Kind
from onefold.dedup.text.words import hash_words
from onefold.dedup.urls.versions import is_label_of

_SAME_STATEMENT = 0.5
"""The share of their words that two statements have in common when one is a rewording of the other."""
_RIVALS = 30  # statements that are proposed by one word, so that long texts are not compared in all pairs
_REWORDED = 3  # tokens that a negation may change besides: "supports", "does not support"
_EDGE_BLOCKS = 3
OFFER = 0
"""The topic of every price and variant, however it is worded."""


class Fact(NamedTuple):
    """One thing as two texts state it. A side is empty if that text says nothing."""

    kind: Kind
    first: str
    second: str


class Side(NamedTuple):
    body: Body
    versions: Sequence[str]  # of a manual, that its URLs name
    url: str = ""


def differing_fact(first: Side, second: Side, *, on_one_site: bool) -> Fact | None:
    """The first fact in which two texts disagree. What only one of them says is no disagreement."""
    ours, theirs = first.body, second.body
    if (theirs.passages, theirs.hidden_passages) < (ours.passages, ours.hidden_passages):
        # Ties in pairing must fall alike either way round.
        fact = differing_fact(second, first, on_one_site=on_one_site)
        return fact and Fact(fact.kind, fact.second, fact.first)
    reading = _Reading(first, second, on_one_site)
    shown = reading.fact_among(*_own_statements(ours.passages, theirs.passages))
    return shown or reading.fact_among(*_own_statements(ours.hidden_passages, theirs.hidden_passages))


def additions(side: Side, other: Body) -> dict[int, int]:
    """What a text states and a near one is silent on, by topic. A third text may state it otherwise."""
    ours, theirs = _own_statements(side.body.passages, other.passages)
    answered = {our for our, their in _paired(ours, theirs) if their.values}
    stated: dict[int, list[str]] = defaultdict(list)
    for statement in ours:
        if statement.is_code or statement in answered or vocabulary.VERSION_NOTICE.search(statement.lowered):
            continue
        for value in statement.values:
            if value.kind in ("price", "variant") and statement.label not in side.body.document.headings:
                stated[OFFER].append(value.text)
            elif value.kind == "date" and statement.is_dateline:
                continue
            elif not (value.is_local or _is_own_version(value, side)):
                stated[_digest(sorted(statement.words))].append(value.text)
    return {topic: _digest(values) for topic, values in stated.items()}


def _digest(words: list[str]) -> int:
    return xxhash.xxh32_intdigest(" ".join(words).encode(errors="replace"))


def _own_statements(first: list[Passage], second: list[Passage]) -> tuple[list[Statement], list[Statement]]:
    """Those that the other text lacks, wherever it might have them."""
    ours = [sentence for passage in _less(first, second) for sentence in sentences(passage)]
    theirs = [sentence for passage in _less(second, first) for sentence in sentences(passage)]
    return [*map(Statement, _less(ours, theirs))], [*map(Statement, _less(theirs, ours))]


def _less(passages: list[Passage], others: list[Passage]) -> Iterator[Passage]:
    unmatched = Counter(other.text for other in others)
    for passage in passages:
        if unmatched.get(passage.text):
            unmatched[passage.text] -= 1
        else:
            yield passage


def _paired(ours: list[Statement], theirs: list[Statement]) -> list[tuple[Statement, Statement]]:
    """Each statement with its counterpart, if it has one. The closest are paired first."""
    by_clue: dict[object, list[int]] = defaultdict(list)
    for at, statement in enumerate(theirs):
        for clue in _clues(statement):
            by_clue[clue].append(at)
    candidates = []
    for at, statement in enumerate(ours):
        rarest_first = sorted(
            filter(None, map(by_clue.get, _clues(statement))), key=lambda ats: (len(ats), ats)
        )
        for other in {other for ats in rarest_first[:4] for other in islice(ats, _RIVALS)}:
            if closeness := _closeness(statement, theirs[other]):
                candidates.append((-closeness, at, other))
    partners: dict[int, int] = {}
    taken = set()
    for _, at, other in sorted(candidates):
        if at not in partners and other not in taken:
            partners[at] = other
            taken.add(other)
    return [(ours[at], theirs[partners[at]]) for at in sorted(partners)]


def _clues(statement: Statement) -> list[object]:
    return [
        *statement.words,
        statement.words,
        (statement.label,),
        *filter(None, [statement.follows, statement.field]),
    ]


def _closeness(first: Statement, second: Statement) -> float:
    """0 unless they say the same kind of thing."""
    if first.is_code and second.is_code:
        in_one_place = first.follows == second.follows
    else:
        in_one_place = bool(first.field) and first.field == second.field
    words = _dice(first.words, second.words)
    if words < _SAME_STATEMENT and not in_one_place and first.label != second.label:
        return 0
    return (
        1 + (first.label == second.label) + words + _dice(frozenset(first.tokens), frozenset(second.tokens))
    )


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1


class _Reading:
    """Two texts side by side, with what their places explain: a version's label, or a reprint's date."""

    def __init__(self, first: Side, second: Side, on_one_site: bool) -> None:
        self._sides = first, second
        self._on_one_site = on_one_site
        self._in_two_versions = set(first.versions) != set(second.versions)

    def fact_among(self, ours: list[Statement], theirs: list[Statement]) -> Fact | None:
        for our, their in _paired(ours, theirs):
            if kind := self._disagreement(our, their):
                return Fact(kind, our.text, their.text)
        return self._unpaired_fact(ours, theirs)

    def _disagreement(self, our: Statement, their: Statement) -> Kind | None:
        if self._in_two_versions and any(vocabulary.VERSION_NOTICE.search(s.lowered) for s in (our, their)):
            return None
        if self._commands_differ(our, their):
            return "command"
        if our.is_code and their.is_code:
            return None
        if not self._on_one_site and self._are_datelines(our, their):
            return None
        if kind := self._changed_value(our, their):
            return kind
        if _negates(our, their) and not (is_count(our.lowered) and is_count(their.lowered)):
            return "negation"
        return contrast(our, their) or ("variant" if self._renames(our, their) else None)

    def _renames(self, our: Statement, their: Statement) -> bool:
        """Another site puts in its own name and addresses, and another version a name such as "stable"."""
        first, second = self._sides
        is_label = not (our.words.isdisjoint(first.versions) and their.words.isdisjoint(second.versions))
        if not self._on_one_site or (self._in_two_versions and is_label):
            return False
        return renames(our, their, first.url, second.url)

    def _unpaired_fact(self, ours: list[Statement], theirs: list[Statement]) -> Fact | None:
        """A price or a command is a fact however differently the two texts word it."""
        first, second = (side.body for side in self._sides)
        prices = _own_price(ours, first, theirs, second), _own_price(theirs, second, ours, first)
        if prices[0] and prices[1]:
            return Fact("price", prices[0].text, prices[1].text)
        commands = _own_command(ours, second), _own_command(theirs, first)
        if all(commands) or any(command and command.is_code for command in commands):
            return Fact("command", *(command.text if command else "" for command in commands))
        return None

    def _commands_differ(self, our: Statement, their: Statement) -> bool:
        if our.is_code != their.is_code or not (our.command and their.command):
            return False
        if len(our.command) != len(their.command):
            return True
        changes = ((a, b) for a, b in zip(our.command, their.command, strict=True) if a != b)
        return not all(
            self._are_labels(*(Value(t.removeprefix("v"), "figure") for t in pair)) for pair in changes
        )

    def _are_datelines(self, *statements: Statement) -> bool:
        return all(
            statement.is_dateline
            and any(statement.label in block for block in (*blocks[:_EDGE_BLOCKS], *blocks[-_EDGE_BLOCKS:]))
            for statement, blocks in zip(statements, (side.body.blocks for side in self._sides), strict=True)
        )

    def _changed_value(self, our: Statement, their: Statement) -> Kind | None:
        counts_alike = self._on_one_site and not self._in_two_versions
        ours, theirs = ([v for v in s.values if counts_alike or not v.is_local] for s in (our, their))
        if len(ours) == len(theirs):
            changes = [(a, b) for a, b in zip(ours, theirs, strict=True) if not self._are_labels(a, b)]
            ours, theirs = [a for a, _ in changes], [b for _, b in changes]
        fewer, more = sorted((ours, theirs), key=len)
        if all(value.kind == "date" for value in fewer):  # "May 3" and "3 May"
            fewer, more = sorted(fewer), sorted(more)
        remaining = iter(value.text for value in more)
        changed = next((value for value in fewer if value.text not in remaining), None)
        if changed is None and fewer and len(fewer) < len(more):  # "£20", and "£20, now £15"
            # "One" is as often a pronoun.
            numerals = {sum(token[0].isdigit() for token in each.tokens) for each in (our, their)}
            kinds: tuple[Kind, ...] = (
                ("price", "figure") if counts_alike and len(numerals) > 1 else ("price",)
            )
            few, many = (Counter(value.kind for value in values) for values in (fewer, more))
            return next((kind for kind in kinds if 0 < few[kind] < many[kind]), None)
        return changed and changed.kind

    def _are_labels(self, *values: Value) -> bool:
        """Whether each page prints its own version here."""
        if not self._in_two_versions or any(value.kind not in ("version", "figure") for value in values):
            return False
        pairs = list(zip(values, self._sides, strict=True))
        own = [_is_own_version(value, side) for value, side in pairs]
        # Under /stable/, nothing in the URL says which number is its own.
        possible = [not any(version[:1].isdigit() for version in side.versions) for side in self._sides]
        if any(own):
            return all(map(max, own, possible))
        return all(possible) and all(value.names_version for value in values)


def _is_own_version(value: Value, side: Side) -> bool:
    document, is_dotted = side.body.document, "." in value.text
    if not any(is_label_of(value.text, each) for each in side.versions):
        return is_dotted and value.text in document.title
    follows_a_name = rf"\w [A-Z]\w* {re.escape(value.text)}\b"  # "This page documents Acme 10"
    is_in_title = value.text in re.findall(r"\d+", document.title)
    return value.names_version or is_dotted or is_in_title or bool(re.search(follows_a_name, document.text))


def _negates(our: Statement, their: Statement) -> bool:
    (ours, our_places), (theirs, their_places) = our.affirmed, their.affirmed
    only_ours, only_theirs = ours - theirs, theirs - ours
    if len(our_places) != len(their_places):
        return max(only_ours.total(), only_theirs.total()) <= _REWORDED
    if not (only_ours or only_theirs):
        return our_places != their_places
    return any(
        prefix + word in others
        for words, others in ((only_ours, only_theirs), (only_theirs, only_ours))
        for word in words
        for prefix in vocabulary.NEGATING_PREFIXES
        if len(word) > 3
    )


def _own_price(
    statements: list[Statement], body: Body, others: list[Statement], other: Body
) -> Statement | None:
    """One with a price that the other text does not ask. Under a heading of its own, it is a teaser's."""
    asked = {value.text for each in others if each.has_price for value in each.values}
    teasers = set(body.document.headings).difference(other.document.headings)
    for statement in statements:
        values = statement.values if statement.has_price and statement.label not in teasers else []
        if any(value.kind == "price" and value.text not in asked for value in values):
            return statement
    return None


def _own_command(statements: list[Statement], other: Body) -> Statement | None:
    """One that runs a program which the other text does not run."""
    for statement in statements:
        for invocation in statement.invocations:
            if not all(other.counts[word] for word in hash_words(" ".join(invocation.split()[:2])).tolist()):
                return statement
    return None
