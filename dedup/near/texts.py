"""The distinct texts of a folder, kept at hand while they are compared."""

from collections import OrderedDict
from functools import lru_cache

from onefold.dedup.near.likeness import describe, obstacle_between
from onefold.dedup.near.overlap import Body, Overlap
from onefold.dedup.same.alignment import Side
from onefold.dedup.same.key import Wording, wording_of
from onefold.dedup.states import observed
from onefold.store.clusters import Text
from onefold.store.records import Fingerprint, Page
from onefold.store.tables import Tables

_CACHED_TEXTS = 20_000
_CACHED_WORDS = 300_000


def text_id(page: Page) -> bytes:
    """A page's key and whether it is private, so that a private text never meets a public one."""
    return observed(page).text + bytes([page.private])


def realm_of(text: bytes) -> bytes:
    """Equal for two texts that are both private or both public."""
    return text[-1:]


class Texts:
    def __init__(self, tables: Tables, similarity: float) -> None:
        self.tables = tables
        self.similarity = similarity
        self.fingerprint = lru_cache(_CACHED_TEXTS)(self._fingerprint)
        self._records: dict[bytes, Text] = {}
        self._bodies: OrderedDict[tuple[bytes, str], Body] = OrderedDict()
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

    def of_page(self, page: Page) -> Text:
        """A page's text as that page alone describes it."""
        return describe([page], self.fingerprint(text_id(page)).heading)

    def are_alike(self, first: Text, second: Text, share: float = 1.0) -> bool:
        """`share` is how much of the threshold they need."""
        return not obstacle_between(first, second, self.bodies(first, second), share * self.similarity)

    def overlap(self, first: Text, second: Text) -> float:
        return round(Overlap.of(*self.bodies(first, second)).similarity, 4)

    def side(self, text: Text) -> Side:
        return Side(self.body(text).wording, text.sites, text.versions)

    def bodies(self, first: Text, second: Text) -> tuple[Body, Body]:
        return self.body(first), self.body(second)

    def body(self, text: Text) -> Body:
        key = text.document, text.url
        if key in self._bodies:
            self._bodies.move_to_end(key)
            return self._bodies[key]
        while self._cached_words > _CACHED_WORDS:
            self._cached_words -= len(self._bodies.popitem(last=False)[1].words)
        body = self._bodies[key] = Body(self.wording(text))
        self._cached_words += len(body.words)
        return body

    def wording(self, text: Text) -> Wording:
        return wording_of(self.tables, self.tables.document(text.document), text.url, text.time)

    def _fingerprint(self, text: bytes) -> Fingerprint:
        return self.tables.fingerprints[text[:-1]]
