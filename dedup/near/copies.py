"""Divides a group of alike texts into sets of copies, in which any two are the same.

Sameness is not transitive: two revisions on a wiki may both be reprints of one manual's page. So the texts
are taken from the longest down, and each joins the first set with all of whose texts it is the same.
"""

from collections import defaultdict
from itertools import product

from onefold.dedup.near.likeness import obstacle_between
from onefold.dedup.near.pivots import Joined
from onefold.dedup.near.texts import TextReader
from onefold.dedup.same.compare import are_same
from onefold.store.tables import Tables

_COMPARED_IN_PAIRS = 200
"""In a larger group only texts with the same tokens are copies, so that the work stays linear."""
_SETS_TRIED = 16
_MOST_PAIRS = 100  # for one text to join one set


class Copies(Joined):
    """The outcome is stored, since comparing is too costly to repeat whenever a cluster is ranked."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables.groups, b"=")

    def of(self, text: bytes) -> list[bytes]:
        """The texts that are the same as this one, itself included."""
        return self.members(self.head_of(text) or text)

    def changes(self, texts: TextReader, group: list[bytes]) -> dict[bytes, bytes]:
        """The texts that are not stored as they should be, each with the one that it should join, if any."""
        sets = _divide(texts, group) if len(group) > 1 else [group]
        heads = {text: b"" if text == copies[0] else copies[0] for copies in sets for text in copies}
        return {text: head for text, head in heads.items() if head != self.head_of(text)}


def _divide(texts: TextReader, group: list[bytes]) -> list[list[bytes]]:
    by_tokens: dict[bytes, list[bytes]] = defaultdict(list)
    for text in sorted(group, key=lambda text: (-texts.fingerprint(text).words, text)):
        if not (record := texts.tables.texts[text]).token_hash:  # Only a text that is like another needs it.
            record.token_hash = texts.load(record).token_hash
            texts.tables.texts.put(text, record)
        by_tokens[record.token_hash].append(text)
    sets: list[list[bytes]] = []
    for equal in by_tokens.values():
        tried = sets[:_SETS_TRIED] if len(group) <= _COMPARED_IN_PAIRS else []
        if home := next((copies for copies in tried if _are_all_same(texts, equal, copies)), None):
            home += equal
        else:
            sets.append(equal)
    return sets


def _are_all_same(texts: TextReader, ours: list[bytes], theirs: list[bytes]) -> bool:
    pairs = ((texts.of_id(first), texts.of_id(second)) for first, second in product(ours, theirs))
    return len(ours) * len(theirs) <= _MOST_PAIRS and all(
        not obstacle_between(*pair, texts.similarity) and are_same(*pair) for pair in pairs
    )
