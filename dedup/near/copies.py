"""Divides a group of alike texts into sets of copies, in which any two are the same.

Sameness is not transitive: two revisions on a wiki may both be reprints of one manual's page. So the texts
are taken from the longest down, and each joins the first set with all of whose texts it is the same.
"""

from dataclasses import dataclass, field

from msgspec.structs import replace

from onefold.dedup.near.texts import Texts
from onefold.dedup.same.compare import are_same
from onefold.store.clusters import Text

_COMPARED_IN_PAIRS = 200
"""In a larger group only texts of one form are copies, so that a crowd is never compared in pairs."""
_SETS_TRIED = 16
_MOST_FORMS = 64


@dataclass
class _Copies:
    texts: list[bytes] = field(default_factory=list)
    samples: dict[object, Text] = field(default_factory=dict)  # one of those that would be judged alike


def divide(texts: Texts, group: list[bytes]) -> list[list[bytes]]:
    """The first text of each set is its leader. The outcome depends on the texts alone."""
    if len(group) == 1:
        return [group]
    found: list[_Copies] = []
    by_form: dict[bytes, _Copies] = {}
    for text in sorted(group, key=lambda text: (-texts.fingerprint(text).words, text)):
        record = _with_form(texts, text)
        tried = [by_form[record.form]] if record.form in by_form else []
        tried += found[:_SETS_TRIED] if len(group) <= _COMPARED_IN_PAIRS else []
        home = next((copies for copies in tried if _admits(texts, copies, record)), None)
        if home is None:
            found.append(home := _Copies())
        home.texts.append(text)
        home.samples.setdefault((record.form, *record.sites, *record.versions), record)
        by_form.setdefault(record.form, home)
    return [copies.texts for copies in found]


def store_division(texts: Texts, group: list[bytes]) -> list[bytes]:
    """Returns the texts whose copies changed."""
    changed = []
    for leader, *others in divide(texts, group):
        for text in (leader, *others):
            record, copies = texts[text], others if text == leader else []
            if (record.leader, record.copies) != (leader, copies):
                similarity = 1.0 if text == leader else texts.overlap(record, texts[leader])
                texts.put(text, replace(record, leader=leader, copies=copies, similarity=similarity))
                changed.append(text)
    return changed


def copies_of(texts: Texts, text: bytes) -> list[bytes]:
    """The texts that are the same as this one, with their leader first."""
    leader = texts[text].leader
    return [leader, *texts[leader].copies]


def _with_form(texts: Texts, text: bytes) -> Text:
    """Only a text that is like another needs its form, so that is worked out here, and once."""
    if not texts[text].form:
        texts.put(text, replace(texts[text], form=texts.side(texts[text]).form))
    return texts[text]


def _admits(texts: Texts, copies: _Copies, text: Text) -> bool:
    samples = copies.samples.values()
    return len(samples) < _MOST_FORMS and all(_are_copies(texts, text, other) for other in samples)


def _are_copies(texts: Texts, first: Text, second: Text) -> bool:
    if first.form == second.form:
        return True
    return texts.are_alike(first, second) and are_same(texts.side(first), texts.side(second))
