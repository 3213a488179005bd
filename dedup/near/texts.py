"""The distinct texts of a folder, kept at hand while they are compared."""

from collections import OrderedDict
from functools import lru_cache

from onefold.dedup.near.overlap import LoadedText
from onefold.dedup.same.key import wording_of
from onefold.dedup.same.names import bare_name
from onefold.dedup.states import observed
from onefold.dedup.urls.clues import language_of, part_of
from onefold.dedup.urls.keys import site_of
from onefold.dedup.urls.versions import split_version
from onefold.store.clusters import Description, Text
from onefold.store.records import Fingerprint, Page
from onefold.store.tables import Tables

_CACHED_TEXTS = 20_000
_CACHED_WORDS = 300_000


def text_id(page: Page) -> bytes:
    """A page's key and then whether it is private, so that a private text never meets a public one."""
    return observed(page).text + bytes([page.private])


class Texts:
    def __init__(self, tables: Tables, similarity: float) -> None:
        self.tables = tables
        self.similarity = similarity
        self.fingerprint = lru_cache(_CACHED_TEXTS)(self._fingerprint)
        self._records: dict[bytes, Text] = {}
        self._loaded: OrderedDict[Description, LoadedText] = OrderedDict()
        self._loaded_words = 0

    def __getitem__(self, text: bytes) -> Text:
        if text not in self._records:
            if len(self._records) > _CACHED_TEXTS:
                self._records.clear()
            self._records[text] = self.tables.texts[text]
        return self._records[text]

    def put(self, text: bytes, record: Text) -> None:
        self._records[text] = record
        self.tables.texts.put(text, record)

    def delete(self, text: bytes) -> None:
        self._records.pop(text, None)
        self.tables.texts.delete(text)

    def describe(self, *pages: Page) -> Text:
        """A new record for the text that these pages have, whatever their order."""
        urls = [page.url for page in pages]
        versions = sorted({split_version(url).version for url in urls})
        first = min(pages, key=lambda page: (len(page.url), page.url))
        seen, heading = observed(first), self.fingerprint(text_id(first)).heading
        about = Description(
            subject=bare_name(heading, versions, first.url) or bare_name(seen.title, versions, first.url),
            locales=tuple(sorted({f"{site_of(url)} {language_of(url)}" for url in urls})),
            versions=tuple(versions) if any(versions) else (),
            page_number=min(map(part_of, urls)),
            url=first.url,
            document=seen.document,
        )
        return Text(about, seen.time)

    def of_page(self, page: Page) -> LoadedText:
        """A page's text as that page alone describes it."""
        return self.load(self.describe(page))

    def load(self, text: Text) -> LoadedText:
        about, loaded = text.about, self._loaded
        if about not in loaded:
            while self._loaded_words > _CACHED_WORDS:
                self._loaded_words -= len(loaded.popitem(last=False)[1].words)
            wording = wording_of(self.tables, self.tables.document(about.document), about.url, text.time)
            loaded[about] = LoadedText(about, wording)
            self._loaded_words += len(loaded[about].words)
        loaded.move_to_end(about)
        return loaded[about]

    def _fingerprint(self, text: bytes) -> Fingerprint:
        return self.tables.fingerprints[text[:-1]]
