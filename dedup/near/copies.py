"""Divides a group of alike texts into sets of copies, in which any two are the same.

Sameness is not transitive: two revisions on a wiki may both be reprints of one manual's page. So the texts
are taken from the longest down, and each joins the first set with all of whose texts it is the same.
"""

from dataclasses import dataclass, field

from msgspec.structs import replace

from onefold.dedup.near.likeness import obstacle_between
from onefold.dedup.near.texts import Texts
from onefold.dedup.same.compare import are_same
from onefold.store.clusters import Text

_COMPARED_IN_PAIRS = 200
"""In a larger group only texts with the same tokens are copies, so that the work stays linear."""
_SETS_TRIED = 16
_MOST_SAMPLES = 64


@dataclass
class _Copies:
    texts: list[bytes] = field(default_factory=list)
    samples: dict[object, Text] = field(default_factory=dict)  # one for all that would compare the same


def divide(texts: Texts, group: list[bytes]) -> dict[bytes, Text]:
    """The records that must change to store the division, which depends on the texts alone."""
    changed = {}
    for leader, *others in _sets_of_copies(texts, group) if len(group) > 1 else [group]:
        for text in (leader, *others):
            record = texts[text]
            place = (b"", others) if text == leader else (leader, [])
            if (record.leader, record.copies) != place:
                changed[text] = replace(record, leader=place[0], copies=place[1])
    return changed


def copies_of(texts: Texts, text: bytes) -> list[bytes]:
    """The texts that are the same as this one, itself included."""
    leader = texts[text].leader or text
    return [leader, *texts[leader].copies]


def _sets_of_copies(texts: Texts, group: list[bytes]) -> list[list[bytes]]:
    found: list[_Copies] = []
    by_tokens: dict[bytes, _Copies] = {}
    for text in sorted(group, key=lambda text: (-texts.fingerprint(text).words, text)):
        if not texts[text].token_hash:  # Only a text that is like another needs it.
            texts.put(text, replace(texts[text], token_hash=texts.load(texts[text]).token_hash))
        record = texts[text]
        tried = [by_tokens[record.token_hash]] if record.token_hash in by_tokens else []
        tried += found[:_SETS_TRIED] if len(group) <= _COMPARED_IN_PAIRS else []
        home = next((copies for copies in tried if _admits(texts, copies, record)), None)
        if home is None:
            found.append(home := _Copies())
        home.texts.append(text)
        home.samples.setdefault((record.token_hash, record.about.locales, record.about.versions), record)
        by_tokens.setdefault(record.token_hash, home)
    return [copies.texts for copies in found]


def _admits(texts: Texts, copies: _Copies, text: Text) -> bool:
    others = [other for other in copies.samples.values() if other.token_hash != text.token_hash]
    pairs = ((texts.load(text), texts.load(other)) for other in others)
    return len(copies.samples) < _MOST_SAMPLES and all(
        not obstacle_between(*pair, texts.similarity) and are_same(*pair) for pair in pairs
    )
