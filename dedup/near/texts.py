"""The distinct main texts of a folder, kept at hand while they are compared."""

from collections import OrderedDict
from functools import lru_cache

from onefold.dedup.near.facts import Side, additions
from onefold.dedup.near.overlap import Body
from onefold.dedup.near.verdicts import judge
from onefold.store.records import Text
from onefold.store.tables import Tables

_CACHED_TEXTS = 20_000
_CACHED_WORDS = 300_000


class Texts:
    def __init__(self, tables: Tables, similarity: float) -> None:
        self.tables = tables
        self.similarity = similarity
        self.fingerprint = lru_cache(_CACHED_TEXTS)(tables.fingerprints.__getitem__)
        self._records: dict[bytes, Text] = {}
        self._bodies: OrderedDict[bytes, Body] = OrderedDict()
        self._cached_words = 0

    def __getitem__(self, text: bytes) -> Text:
        record = self._records.get(text)
        if record is None:
            if len(self._records) > _CACHED_TEXTS:
                self._records.clear()
            record = self._records[text] = self.tables.texts[text]
        return record

    def put(self, text: bytes, record: Text) -> None:
        self._records[text] = record
        self.tables.texts.put(text, record)

    def delete(self, text: bytes) -> None:
        self._records.pop(text, None)
        self.tables.texts.delete(text)

    def verify(self, first: Text, second: Text, share: float = 1.0) -> float | None:
        """The similarity of two texts that are one page. `share` is how much of the threshold they need."""
        verdict = judge(first, second, self.bodies(first, second), share * self.similarity)
        return None if verdict.obstacle else round(verdict.similarity, 4)

    def additions(self, text: Text, other: Text) -> dict[int, int]:
        ours, theirs = self.bodies(text, other)
        return additions(Side(ours, text.versions), theirs)

    def bodies(self, first: Text, second: Text) -> tuple[Body, Body]:
        return self._body(first.document), self._body(second.document)

    def _body(self, document: bytes) -> Body:
        if document in self._bodies:
            self._bodies.move_to_end(document)
            return self._bodies[document]
        while self._cached_words > _CACHED_WORDS:
            self._cached_words -= len(self._bodies.popitem(last=False)[1].words)
        body = self._bodies[document] = Body(self.tables.document(document))
        self._cached_words += len(body.words)
        return body
