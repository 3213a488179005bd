"""Turns a cluster into its index entries. It reads no table, so it can run in another process."""

from collections.abc import Mapping
from functools import lru_cache

import xxhash

from onefold.dedup.urls import clues
from onefold.dedup.urls.versions import split_version
from onefold.indexer.addresses import descriptive_part, split_address
from onefold.indexer.engines.interface import Entry
from onefold.indexer.engines.queries import WRITTEN, Field
from onefold.indexer.languages import COMPOUNDING, code_of, ending_terms, language_of, terms_of
from onefold.indexer.records import IndexedCluster, IndexedMember
from onefold.indexer.sections import NO_DOCUMENT, headings_of, side_text_of
from onefold.indexer.sources import ClusterSource, EntrySource
from onefold.indexer.tags import FacetKey, Flag, entry_tags, of_url, url_words
from onefold.indexer.words import GAP, capitals_of, fold, name_parts, symbols_of, tokens
from onefold.store.compressed import Compressed
from onefold.store.documents import Document, unpack_document


def build_entries(
    cluster: str, source: ClusterSource, documents: Mapping[bytes, Compressed], default_language: str
) -> tuple[list[Entry], IndexedCluster]:
    """An entry for each distinct text, so that a page matches by its own words and no word is lost."""
    group = xxhash.xxh3_64_intdigest((source.family or cluster).encode()) >> 1 or 1
    is_shared = bool(source.family) or len(source.entries) > 1
    entries, record = [], IndexedCluster(source.hash, source.canonicals, group, [], source.private)
    for each in source.entries:
        document = unpack_document(documents[each.document].read()) if each.document else NO_DOCUMENT
        members = _members(each, language_of(document, default_language))
        facets = FacetKey.of(members, is_shared=is_shared)
        flags = {Flag.SHARED: is_shared, Flag.MIRRORED: len(facets.sites) > 1, Flag.PRIVATE: source.private}
        fields = _fields(document, members, source.link_texts, with_menus=each.is_canonical)
        fields[Field.TAGS] += [flag.value for flag, is_set in flags.items() if is_set]
        keys = facets.pack(), f"{group} {facets.pack()}" if is_shared else ""
        entries.append(Entry(cluster, members[0].entry, group, each.day, source.hash, *keys, fields))
        record.members += members
    return entries, record


def _members(source: EntrySource, language: str) -> list[IndexedMember]:
    return [
        IndexedMember(
            number,
            url,
            entry=source.urls[0][0],
            type=source.type,
            language=language,
            day=source.day,
            locale=code_of(clues.language_of(url) or language),
            version=split_version(url).version,
        )
        for number, url in source.urls
    ]


def _fields(
    document: Document, members: list[IndexedMember], link_texts: list[str], *, with_menus: bool
) -> dict[Field, list[str]]:
    language, title = members[0].language, document.title or document.heading
    own = "\n".join([title, *document.blocks, *document.hidden.values(), *document.details])
    fields: dict[Field, list[str]] = {field: [] for field in Field}
    for field, (words, stems, symbols) in {
        Field.STEMS: _analysed(own, language),
        Field.SIDE_STEMS: _analysed(side_text_of(document), language),
        Field.MENU_STEMS: _analysed_menus(document.other if with_menus else "", language),
    }.items():
        fields[WRITTEN[field]].append(words)
        fields[field].append(stems)
        fields[Field.SYMBOLS].append(symbols)
    paths = "\n".join(dict.fromkeys(descriptive_part(*split_address(each.url)) for each in members))
    title, headings, links, paths = map(_tokens, (title, headings_of(document), "\n".join(link_texts), paths))
    fields[Field.TITLE] += [title, terms_of(title, language)]
    fields[Field.LINKS] += [links, terms_of(links, language)] if links else []
    fields[Field.SIDE].append(paths)
    fields[Field.SIDE_STEMS].append(terms_of(f"{paths} {name_parts(own)}", language))
    fields[Field.HEADINGS] += (terms_of(each, language) for each in headings.split(GAP))
    for ordinal, member in enumerate(members):
        fields[Field.URL].append(" ".join(of_url(ordinal, word) for word in url_words(member)))

    # A page that is not yet translated often has its title and headings in the language of its address.
    locales = {each.locale for each in members}
    others = set() if language in locales else locales
    for other in others:
        fields[Field.TITLE].append(terms_of(title, other))
        fields[Field.STEMS].append(terms_of(f"{title} {GAP} {headings}", other))
    fields[Field.TAGS].append(entry_tags(members))
    for each in {language, *others}:
        fields[Field.TAGS].append(f"stems:{each}")
        if each in COMPOUNDING:
            fields[Field.TAGS].append(ending_terms(" ".join(fields[Field.STEMS]), each))
    return fields


def _analysed(text: str, language: str) -> tuple[str, str, str]:
    """A text's tokens, its stems, and the symbols that both lose."""
    folded = fold(text)
    words = tokens(folded).decode()
    return words, terms_of(words, language), b" ".join(symbols_of(folded) | capitals_of(text)).decode()


_analysed_menus = lru_cache(maxsize=16)(_analysed)  # Many pages of a site have the same.


def _tokens(text: str) -> str:
    return tokens(fold(text)).decode()
