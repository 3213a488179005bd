"""Groups of indexed pages that are kept apart and yet share most of their text, found without reading it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from onefold.dedup.near.verdicts import MIN_WORDS
from onefold.dedup.states import holds_text, observed
from onefold.dedup.text.sketches import estimate_similarity
from onefold.store.records import Observation
from onefold.store.tables import Tables

_BAND_BYTES = 8  # two permutations: twelve such bands propose 99.5% of the pairs at 0.6
_LEADERS_A_BUCKET = 8
_LEADERS_TRIED = 8


class Served(NamedTuple):
    """A page as it is, or as it was before the latest run."""

    number: int
    url: str
    seen: Observation


class Lookalike(NamedTuple):
    number: int
    leader: int  # the first of its group
    similarity: float  # an estimate


def served(tables: Tables, numbers: Iterable[int]) -> list[Served]:
    pages = ((number, tables.pages[number]) for number in numbers)
    return [Served(number, page.url, observed(page)) for number, page in pages if holds_text(page)]


def lookalikes(tables: Tables, pages: Iterable[Served], least: float) -> Iterator[Lookalike]:
    """Each page joins the likest of the leaders before it, or leads, so no crowd is compared in pairs."""
    buckets: dict[tuple[int, bytes], list[int]] = defaultdict(list)
    sketches: dict[int, bytes] = {}
    for number, _, seen in sorted(pages, key=lambda page: page.url):
        fingerprint = tables.fingerprints.get(seen.text)
        if fingerprint is None or fingerprint.words < MIN_WORDS:
            continue
        minhash = fingerprint.minhash
        bands = [(at, minhash[at : at + _BAND_BYTES]) for at in range(0, len(minhash), _BAND_BYTES)]
        proposed = Counter(leader for band in bands for leader in buckets.get(band, ()))
        likeness = [
            (estimate_similarity(fingerprint.sketch, sketches[leader]), leader)
            for leader, _ in proposed.most_common(_LEADERS_TRIED)
        ]
        similarity, leader = max(likeness, default=(0.0, 0))
        if similarity >= least:
            yield Lookalike(number, leader, similarity)
            continue
        sketches[number] = fingerprint.sketch
        for band in bands:
            if len(buckets[band]) < _LEADERS_A_BUCKET:
                buckets[band].append(number)
