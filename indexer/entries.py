"""Turns a cluster into its index entries. It reads no table, so it can run anywhere."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import xxhash

from onefold.dedup.urls import clues
from onefold.dedup.urls.versions import split_version
from onefold.indexer.addresses import split_address, telling_part
from onefold.indexer.engines.interface import Entry, Field
from onefold.indexer.languages import (
    COMPOUNDING,
    SHORTEST_PART,
    code_of,
    ending_term,
    language_of,
    stem_term,
    terms_of,
)
from onefold.indexer.receipts import Blocks, Receipt, Row
from onefold.indexer.sections import Passages, aside_of, section_key
from onefold.indexer.sources import Sources, Text
from onefold.indexer.tags import Flag, address_tags, depth_tag, in_slot, pack_profile, profile_of, text_tags
from onefold.indexer.words import PART, capitals_of, fold, name_parts, symbols_of, tokens, words_of
from onefold.store.documents import Document

_NO_DOCUMENT = Document("", "", [], [], "")
_LONG_BLOCK = 60  # characters; two pages share a shorter one by chance


class Entries(NamedTuple):
    pages: list[Entry]
    sections: list[Entry]
    receipt: Receipt


def build_entries(
    cluster: str, sources: Sources, load: Callable[[bytes], Document], fallback: str
) -> Entries:
    """An entry for each distinct text, so that a page matches by its own words and no word is lost.

    Only a canonical's sections and menus are indexed.
    """
    group = xxhash.xxh3_64_intdigest((sources.family or cluster).encode()) >> 1 or 1
    is_shared = bool(sources.family) or len(sources.texts) > 1
    private = [Flag.PRIVATE.value] * sources.private
    made = Entries([], [], Receipt(sources.stamp, sources.canonicals, group, private=sources.private))
    for text in sources.texts:
        document = load(text.document) if text.document else _NO_DOCUMENT
        rows = _rows(text, language_of(document, fallback))
        draft = _Draft(document, rows, sources.link_texts, with_menus=text.is_canonical)
        profile = profile_of(rows, is_shared=is_shared)
        flags = [Flag.SHARED.value] * is_shared + [Flag.MIRRORED.value] * (len(profile.sites) > 1)
        draft.fields[Field.TAGS] += flags + private
        key = rows[0].entry
        made.pages.append(
            Entry(cluster, key, draft.fields, group, text.day, sources.stamp, *pack_profile(profile, group))
        )
        for number, fields in enumerate(draft.sections if text.is_canonical else ()):
            made.sections.append(Entry(cluster, section_key(key, number), fields | {Field.TAGS: private}))
        made.receipt.rows += rows
        if text is sources.texts[0]:
            made.receipt.blocks = _blocks_of(document, rows[0].url)
    return made


def _rows(text: Text, language: str) -> list[Row]:
    return [
        Row(
            number,
            url,
            entry=text.urls[0][0],
            type=text.type,
            language=language,
            day=text.day,
            locale=code_of(clues.language_of(url) or language),
            version=split_version(url).version,
        )
        for number, url in text.urls
    ]


def _blocks_of(document: Document, url: str) -> Blocks:
    def hashes(blocks: list[str]) -> bytes:
        return b"".join(sorted(map(xxhash.xxh32_digest, map(str.encode, blocks))))

    # A first heading such as "Description" names no page, and many others have it too.
    is_name = not set(words_of(document.heading)).isdisjoint(words_of(f"{document.title} {url}"))
    return Blocks(
        hashes([document.heading if is_name else document.title or document.heading]),
        hashes([block for block in document.blocks if len(block) >= _LONG_BLOCK]),
        hashes([block for block in document.blocks if len(block) < _LONG_BLOCK]),
    )


class _Draft:
    """The fields of one entry and of its sections. Each text is cut into words once, and stemmed once."""

    def __init__(
        self, document: Document, rows: list[Row], link_texts: list[str], *, with_menus: bool
    ) -> None:
        self.fields: dict[Field, list[str]] = defaultdict(list)
        self.sections: list[dict[Field, list[str]]] = []
        self._language = rows[0].language
        self._symbols: set[bytes] = set()
        self._add_own_text(document)
        self._add(Field.HEADINGS, _tokens("\n".join(document.headings)))
        self._add(Field.ASIDE, self._read(aside_of(document)))
        self._add(Field.LINKS, _tokens("\n".join(link_texts)))
        if with_menus:
            menus = self._read(document.other)
            self.fields[Field.MENUS] = [menus, " ".join(set(self._stems(menus).split()))]
        self.fields[Field.SYMBOLS] = [b" ".join(self._symbols).decode()]
        self._add_addresses(rows)
        self._add_languages(rows)

    def _read(self, text: str) -> str:
        """Its tokens. The symbols that those lose are noted."""
        folded = fold(text)
        self._symbols |= symbols_of(folded) | capitals_of(text)
        return tokens(folded).decode()

    def _add(self, field: Field, words: str) -> None:
        if words:
            self.fields[field] += [words, self._stems(words)]

    def _stems(self, words: str) -> str:
        return terms_of(words, self._language)

    def _add_own_text(self, document: Document) -> None:
        passages = list(Passages(document))
        texts = [document.title or document.heading]
        texts += [part for each in passages for part in (each.heading, each.body)]
        whole = f"\n{PART}".join(text.replace(PART, " ") for text in texts)
        words = self._read(whole)
        title, *parts = words.split(PART)
        title_stems = self._stems(title)
        self.fields[Field.MAIN] = [words]
        self.fields[Field.TITLE] = [title, title_stems]
        self.fields[Field.STEMS] = [title_stems]
        self.fields[Field.ASIDE] = [self._stems(name_parts(whole))]
        for passage, heading, body in zip(passages, parts[::2], parts[1::2], strict=True):
            heading_stems = self._stems(heading)
            stems = f"{heading_stems} {self._stems(body)}"
            headings = [heading, heading_stems, self._stems(name_parts(passage.heading))]
            headings += [] if self.sections else self.fields[Field.TITLE]
            self.fields[Field.STEMS].append(stems)
            self.sections.append({Field.STEMS: [stems], Field.HEADINGS: [*filter(str.strip, headings)]})
        self.fields[Field.STEMS] = [" ".join(self.fields[Field.STEMS])]

    def _add_addresses(self, rows: list[Row]) -> None:
        tags = text_tags(rows[0])
        tags.add(depth_tag(split_address(rows[0].url)[1].rstrip("/").count("/")))
        for slot, row in enumerate(rows):
            tags.update(in_slot(slot, tag) for tag in ("", *address_tags(row)))
            words = words_of("".join(split_address(row.url)))
            self.fields[Field.URL].append(" ".join(in_slot(slot, word) for word in words))
        self.fields[Field.TAGS].append(" ".join(tags))
        paths = dict.fromkeys(telling_part(*split_address(row.url)) for row in rows)
        self._add(Field.ASIDE, _tokens("\n".join(paths)))

    def _add_languages(self, rows: list[Row]) -> None:
        """A page that is not yet translated often has the title and headings of its address's language."""
        locales = {row.locale for row in rows}
        others = set() if self._language in locales else locales
        named = " ".join(self.fields[Field.TITLE][:1] + self.fields[Field.HEADINGS][:1])
        for language in others:
            title = terms_of(self.fields[Field.TITLE][0], language)
            self.fields[Field.STEMS].append(terms_of(named, language))
            self.fields[Field.TITLE].append(title)
            for field in (Field.STEMS, Field.HEADINGS):
                self.sections[0][field].append(title)
        for language in {self._language, *others}:
            self.fields[Field.TAGS].append(f"stems:{language}")
            if language in COMPOUNDING:
                mark = stem_term("", language)
                terms = {each for each in " ".join(self.fields[Field.STEMS]).split() if each.startswith(mark)}
                compounds = (each for each in terms if len(each) - len(mark) >= 2 * SHORTEST_PART)
                self.fields[Field.TAGS].append(" ".join(map(ending_term, compounds)))


def _tokens(text: str) -> str:
    return tokens(fold(text)).decode()
