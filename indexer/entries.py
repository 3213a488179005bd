"""Turns a cluster into its index entries."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import msgspec
import xxhash

from onefold.indexer.additions import Additions
from onefold.indexer.addresses import site_terms, split_address, telling_part
from onefold.indexer.engines.interface import SPARE_TERM, STEMMED, Entry, Field
from onefold.indexer.receipts import Ledger
from onefold.indexer.words import fold, spaced, symbols_of
from onefold.store.documents import Document
from onefold.store.records import Observation, Page
from onefold.store.tables import Tables

MAX_ANCHORS = 200
"""Distinct link texts to a cluster."""

_WITH_FORMS = [field for field in STEMMED if field != Field.HEADINGS]  # headings are in the main text too


class Member(NamedTuple):
    number: int
    url: str
    title: str = ""
    text: bytes = b""
    document: bytes = b""


class Sources(NamedTuple):
    """All that a cluster's entries depend on, short of the documents themselves."""

    canonicals: list[Member]
    duplicates: list[Member]  # by number, so that a change in their ranks rewrites nothing
    anchors: list[str]

    @property
    def stamp(self) -> bytes:
        # Of a duplicate's document only the title and main text are indexed, so its footer clock may run.
        duplicates = [(each.number, each.url, each.title, each.text) for each in self.duplicates]
        return xxhash.xxh3_64_digest(msgspec.msgpack.encode((self.canonicals, duplicates, self.anchors)))


def searchable_content(page: Page) -> Observation | None:
    """The page's observation, if it has text of its own that may be shown."""
    seen = page.seen
    return seen if seen and seen.document and not seen.redirect and not seen.excluded else None


def sources_of(tables: Tables, cluster_id: str) -> Sources | None:
    """None for a cluster that gets no entry."""
    cluster = tables.clusters.get(cluster_id)
    if cluster is None or not cluster.searchable:
        return None
    numbers = cluster.members[: cluster.canonicals] + sorted(cluster.members[cluster.canonicals :])
    members = [_member(number, tables.pages[number]) for number in numbers]
    anchors = dict.fromkeys(text for number in numbers for text in tables.anchors.get(number) or ())
    return Sources(
        members[: cluster.canonicals], members[cluster.canonicals :], list(islice(anchors, MAX_ANCHORS))
    )


def _member(number: int, page: Page) -> Member:
    seen = searchable_content(page)
    return (
        Member(number, page.url, seen.title, seen.text, seen.document) if seen else Member(number, page.url)
    )


class _Draft:
    """An entry's fields as they fill."""

    def __init__(self) -> None:
        self._values: dict[Field, list[bytes]] = defaultdict(list)
        self._folded: list[bytes] = []
        self._sites: set[str] = set()
        self.symbols: set[bytes] = set()

    def add(self, field: Field, text: str) -> None:
        self._folded.append(fold(text))
        self.add_spaced(field, spaced(self._folded[-1]))

    def add_spaced(self, field: Field, words: bytes) -> None:
        self._values[field].append(words)

    def add_each(self, field: Field, texts: list[str]) -> None:
        self._folded.append(fold("\n".join(texts)))
        self._values[field] += spaced(self._folded[-1]).splitlines()

    def add_document(self, document: Document) -> None:
        self.add(Field.TITLE, document.title or document.heading)
        self.add_each(Field.HEADINGS, document.headings)
        self.add(Field.MAIN, document.text)
        self.add(Field.OTHER, document.other)

    def add_url(self, url: str) -> bytes:
        """Returns the folded address."""
        site, rest = split_address(url)
        address = fold(site + rest)
        self._sites.add(site)
        self.add_spaced(Field.URL, spaced(address))
        self.add(Field.PATH, telling_part(site, rest))
        return address

    def entry(self, cluster: str, stamp: bytes, members: int) -> Entry:
        values = self._values
        values[Field.PATH] = list(dict.fromkeys(values[Field.PATH]))
        fields = {field: [value.decode() for value in each] for field, each in values.items()}
        symbols = b" ".join(symbols_of(b" ".join(self._folded)) | self.symbols).decode()
        # The engine drops the repeats among these for less than it would cost to do so here.
        fields[Field.FORMS] = [symbols, *(value for field in _WITH_FORMS for value in fields.get(field, ()))]
        fields[Field.TITLE_FORMS] = fields[Field.TITLE]
        fields[Field.SITE] = [" ".join(term for site in self._sites for term in site_terms(site))]
        return Entry(cluster, stamp, members, sorted(self._sites), fields)


def build_entries(
    cluster: str, sources: Sources, load: Callable[[bytes], Document]
) -> tuple[list[Entry], Ledger]:
    """The first entry stands for the whole cluster and decides whether it matches.

    A further canonical has a spare entry of its own text, which can only raise the cluster's rank.
    """

    def document_of(member: Member) -> Document:
        return load(member.document) if member.document else Document("", "", [], [], "")

    stamp = sources.stamp
    representative, *others = sources.canonicals + sources.duplicates
    document = document_of(representative)
    draft = _Draft()
    draft.add_document(document)
    draft.add_each(Field.ANCHORS, sources.anchors)
    draft.add_url(representative.url)
    addresses = [draft.add_url(member.url) for member in others]
    added = _add_differences(draft, representative, document, others, load)

    spares = []
    for member in sources.canonicals[1:]:
        own = document_of(member)
        draft.add(Field.TITLE, own.title or own.heading)
        draft.add(Field.OTHER, own.other if own.other != document.other else "")
        spare = _Draft()
        spare.add_document(own)
        spare.add_each(Field.ANCHORS, sources.anchors)
        spare.add_url(member.url)
        spare.add_spaced(Field.SPARE, SPARE_TERM.encode())
        spares.append(spare.entry(cluster, stamp, 0))
    ledger = Ledger([member.number for member in others], b"\n".join(added), b"\n".join(addresses))
    return [draft.entry(cluster, stamp, 1 + len(others)), *spares], ledger


def _add_differences(
    draft: _Draft,
    representative: Member,
    document: Document,
    others: list[Member],
    load: Callable[[bytes], Document],
) -> list[bytes]:
    """Adds what each member is the first to hold, and returns the same as one line for each."""
    texts, titles = {representative.text, b""}, {representative.title, ""}
    additions: Additions | None = None
    lines = []
    for member in others:
        passages: list[bytes] = []
        symbols: set[bytes] = set()
        if member.title not in titles:
            titles.add(member.title)
            folded = fold(member.title).replace(b"\n", b" ")
            passages.append(spaced(folded))
            symbols = symbols_of(folded)
        if member.text not in texts:
            texts.add(member.text)
            if additions is None:
                folded = fold(document.text)
                additions = Additions(spaced(folded).split())
                draft.symbols |= symbols_of(folded)
            folded = fold(load(member.document).text)
            passages += additions.passages(spaced(folded).split())
            symbols |= symbols_of(folded) - draft.symbols
        for passage in passages:
            draft.add_spaced(Field.ADDED, passage)
        draft.symbols |= symbols
        # Spaced once more when it is searched, "c+" would become "c".
        lines.append(b" ".join([*(each.replace(b"+", b"++") for each in passages), *sorted(symbols)]))
    return lines
