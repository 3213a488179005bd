"""The distinct texts of a folder, and how far two of them overlap in runs of three words (shingles)."""

from collections import Counter, OrderedDict
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from onefold.dedup.same.alignment import Side
from onefold.dedup.same.key import Wording, wording_of
from onefold.dedup.same.names import bare_name
from onefold.dedup.states import observed
from onefold.dedup.text.shingles import among, distinct, shingles
from onefold.dedup.text.words import hash_words
from onefold.dedup.urls.clues import language_of, part_of
from onefold.dedup.urls.keys import site_of
from onefold.dedup.urls.versions import split_version
from onefold.store.clusters import Description, Text
from onefold.store.records import Page
from onefold.store.tables import Tables

_CACHED_TEXTS = 20_000
_CACHED_WORDS = 300_000


def text_id(page: Page) -> bytes:
    """A page's key and then whether it is private, so that a private text never meets a public one."""
    return observed(page).text + bytes([page.private])


class LoadedText(Side):
    """Its words and shingles are those of the main text, less its heading, its noise and what it quotes."""

    def __init__(self, about: Description, wording: Wording) -> None:
        super().__init__(wording, sorted({locale.split()[0] for locale in about.locales}), [*about.versions])
        self.about = about
        self.document = wording.document
        self.words = hash_words(" ".join(wording.own_lines))
        self.shingles = distinct(shingles(self.words))

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(self.words.tolist())

    def share_of(self, phrase: str) -> float:
        """How much of the phrase this text has, from 0 to 1."""
        wanted = shingles(hash_words(phrase))
        return float(among(wanted, self.shingles).mean()) if len(wanted) else 1.0


class Overlap(NamedTuple):
    """Counts of distinct shingles."""

    shared: int
    first: int
    second: int

    @classmethod
    def of(cls, first: LoadedText, second: LoadedText) -> Self:
        shared = int(among(first.shingles, second.shingles).sum())
        return cls(shared, len(first.shingles), len(second.shingles))

    @property
    def similarity(self) -> float:
        """Jaccard's."""
        return self.shared / (self.first + self.second - self.shared or 1)


class TextReader:
    """Reads texts, and keeps the latest at hand while they are compared."""

    def __init__(self, tables: Tables, similarity: float) -> None:
        self.tables = tables
        self.similarity = similarity
        self.fingerprint = lru_cache(_CACHED_TEXTS)(lambda text: tables.fingerprints[text[:-1]])
        self._loaded: OrderedDict[Description, LoadedText] = OrderedDict()
        self._loaded_words = 0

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

    def of_id(self, text: bytes) -> LoadedText:
        return self.load(self.tables.texts[text])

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
