"""A text's fingerprints. They are stored, so the constants here are part of the data format."""

import numpy as np
import xxhash
from msgspec import Struct

from onefold.dedup.same.key import KEY_BYTES, Wording
from onefold.dedup.text.phrases import phrases_of_page
from onefold.dedup.text.shingles import distinct, shingles
from onefold.dedup.text.sketches import SKETCH_BYTES
from onefold.dedup.text.words import Hashes, hash_blocks, hash_words, without_breaks
from onefold.store.documents import Document
from onefold.store.records import Fingerprint

TEXT_ID_BYTES = KEY_BYTES
PERMUTATIONS = 24

_MULTIPLIERS = np.array(
    [xxhash.xxh32_intdigest(bytes([n])) | 1 for n in range(PERMUTATIONS)], np.uint32
).reshape(-1, 1)


class Analysis(Struct, frozen=True):
    text: bytes
    content: bytes
    fingerprint: Fingerprint
    phrases: bytes


def simhash(features: Hashes) -> int:
    """What the simhash package computes from the same hashes, without its loop over them."""
    bits = np.unpackbits(features.astype(">u8").view(np.uint8)).reshape(-1, 64)
    votes = np.einsum("ij->j", bits, dtype=np.uint32)  # It sums the columns faster than `sum` does.
    return int.from_bytes(np.packbits(votes > len(features) // 2).tobytes())


def minhash(features: Hashes) -> bytes:
    if not len(features):
        return b""
    high = (features >> 32).astype(np.uint32)
    return bytes(np.minimum.reduce(high * _MULTIPLIERS, axis=1).astype("<u4").data)


def sketch(features: Hashes) -> bytes:
    """One byte of the lowest hash in each of 256 ranges; 0 for an empty range. The features are sorted."""
    descending = features[::-1]
    lowest = np.zeros(SKETCH_BYTES, np.uint8)
    lowest[(descending >> 56).view(np.int64)] = descending % 255 + 1  # The last value for a range stays.
    return lowest.tobytes()


def analyse(document: Document, url: str, time: float = 0.0) -> Analysis | None:
    """Everything that the duplicate detector and the frontier need of a text; None if it has no word."""
    wording = Wording(document, url, time)
    in_blocks = hash_blocks([document.heading, *wording.own_lines])
    body = without_breaks(in_blocks)[len(hash_words(document.heading)) :]
    if not len(body) and not len(hash_words(document.text)):
        return None
    fingerprint = _fingerprint(body, document.heading)
    return Analysis(wording.key, wording.content, fingerprint, phrases_of_page(document, in_blocks, url))


def fingerprint_of(wording: Wording) -> Fingerprint:
    return _fingerprint(hash_words(" ".join(wording.own_lines)), wording.document.heading)


def _fingerprint(body: Hashes, heading: str) -> Fingerprint:
    features = distinct(shingles(body))
    return Fingerprint(simhash(features), minhash(features), len(body), heading, sketch(features))
