"""Turns a cluster into its index entries. It reads no table, so it can run anywhere."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from onefold.indexer.addresses import site_terms, split_address, telling_part
from onefold.indexer.engines.interface import Entry, Field, Role
from onefold.indexer.languages import language_of
from onefold.indexer.receipts import Ledger, Row, profile_of
from onefold.indexer.sections import Passages, aside_of, section_key
from onefold.indexer.sources import Member, Sources
from onefold.indexer.words import PART, capitals_of, fold, spaced, symbols_of, tokens
from onefold.store.documents import Document

WINDOW = 6
"""Every run of this many words in any member is indexed unbroken. Longer phrases are sought in such runs."""

Load = Callable[[bytes], Document]
_NO_DOCUMENT = Document("", "", [], [], "")


class Entries(NamedTuple):
    pages: list[Entry]
    sections: list[Entry]
    roster: list[Row]
    ledger: Ledger


class _Draft:
    """An entry's fields as they fill."""

    def __init__(self, cluster: str, first: Member, document: Document, anchors: list[str]) -> None:
        self._cluster = cluster
        self._values: dict[Field, list[str]] = defaultdict(list)
        self._folded: list[bytes] = []
        self._first = first
        self._sites: set[str] = set()
        self.symbols: set[bytes] = set()
        passages = Passages(document)
        self.text = f"\n{PART}".join([part for each in passages for part in (each.heading, each.body)])
        self.add(Field.TITLE, document.title or document.heading)
        self.add(Field.MAIN, self.text)
        self.add(Field.HEADINGS, "\n".join(document.headings))
        self.add(Field.ASIDE, aside_of(document))
        self.add(Field.OTHER, document.other)
        self.add(Field.ANCHORS, "\n".join(anchors))
        self.add_url(first.url)

    def add(self, field: Field, text: str) -> None:
        if text:
            self._folded.append(fold(text))
            self.symbols |= capitals_of(text)
            self.add_tokens(field, tokens(self._folded[-1]))

    def add_tokens(self, field: Field, words: bytes) -> None:
        self._values[field].append(words.decode())

    def add_url(self, url: str) -> bytes:
        """Returns the folded address."""
        site, rest = split_address(url)
        address = fold(site + rest)
        self._sites.add(site)
        self.add_tokens(Field.URL, spaced(address))
        self.add(Field.PATH, telling_part(site, rest))
        return address

    def page(self, stamp: bytes, roster: list[Row], role: Role | None) -> Entry:
        fields = self._values
        fields[Field.PATH] = list(dict.fromkeys(fields[Field.PATH]))
        fields[Field.SYMBOLS] = [b" ".join(symbols_of(b" ".join(self._folded)) | self.symbols).decode()]
        fields[Field.SITE] = [" ".join(term for site in self._sites for term in site_terms(site))]
        fields[Field.TAGS] = [" ".join({tag for row in roster for tag in row.tags}), role or ""]
        day = next((row.day for row in roster if row.day), 0)
        return Entry(self._cluster, day, dict(fields), stamp, profile_of(roster))

    def sections(self) -> list[Entry]:
        """Cut from the main text's tokens, so that no text is folded twice."""
        parts = self._values[Field.MAIN][0].split(PART)
        title = "".join(self._values[Field.TITLE][:1])
        return [
            Entry(
                self._cluster,
                section_key(self._first.number, number),
                {Field.HEADINGS: [heading if number else f"{heading} {title}"], Field.MAIN: [heading + body]},
            )
            for number, (heading, body) in enumerate(zip(parts[::2], parts[1::2], strict=False))
        ]


def build_entries(cluster: str, sources: Sources, load: Load, fallback: str) -> Entries:
    """The first entry stands for the whole cluster and decides whether it matches.

    A further canonical has a spare entry of its own text, which can only raise the cluster's rank. A cluster
    that is private in part has a stand-in, made of its public members alone.
    """
    document = lru_cache(maxsize=2)(lambda key: load(key) if key else _NO_DOCUMENT)
    language = cache(lambda key: language_of(document(key), fallback))
    members = sources.canonicals + sources.duplicates
    rows = {each.number: _row(each, members[0], language) for each in members}
    roster = list(rows.values())

    whole, ledger = _pooled(cluster, members, document, sources.anchors)
    spares = []
    for member in sources.canonicals[1:]:
        own = document(member.document)
        whole.add(Field.TITLE, own.title or own.heading)
        whole.add(Field.OTHER, own.other if own.other != document(members[0].document).other else "")
        spare = _Draft(cluster, member, own, sources.anchors)
        spares.append(spare.page(sources.stamp, [rows[member.number]], Role.SPARE))
    is_private = any(row.private for row in roster)
    pages = [whole.page(sources.stamp, roster, Role.PRIVATE if is_private else None), *spares]
    sections = whole.sections()
    if sources.public:
        stand_in, _ = _pooled(cluster, sources.public, document, [])
        pages.append(
            stand_in.page(sources.stamp, [rows[each.number] for each in sources.public], Role.STAND_IN)
        )
        sections += stand_in.sections() if members[0].private else []
    return Entries(pages, sections, roster, ledger)


def _row(member: Member, representative: Member, language: Callable[[bytes], str]) -> Row:
    like = member if member.document else representative
    return Row(member.number, member.url, like.type, language(like.document), like.day, member.private)


def _pooled(cluster: str, members: list[Member], load: Load, anchors: list[str]) -> tuple[_Draft, Ledger]:
    """The first member's text, with what each of the others is the first to hold."""
    first, *others = members
    document = load(first.document)
    draft = _Draft(cluster, first, document, anchors)
    addresses = [draft.add_url(member.url) for member in others]
    titles, documents = {first.title, ""}, {first.document, b""}
    main, aside = Additions(_whole_text(document)), Additions(aside_of(document))
    lines = []
    for member in others:
        new = []
        if member.title not in titles:
            titles.add(member.title)
            new.append((Field.ADDED, Additions("").of(member.title)))
        if member.document not in documents:
            documents.add(member.document)
            own = load(member.document)
            new += [(Field.ADDED, main.of(_whole_text(own))), (Field.ASIDE, aside.of(aside_of(own)))]
        line: list[bytes] = []
        for field, (passages, symbols) in new:
            for passage in passages:
                draft.add_tokens(field, passage)
            draft.symbols |= symbols
            # Spaced once more when it is searched, "c+" would become "c".
            line += [*(each.replace(b"+", b"++") for each in passages), *sorted(symbols)]
        lines.append(b" ".join(line))
    return draft, Ledger([member.number for member in others], b"\n".join(lines), b"\n".join(addresses))


def _whole_text(document: Document) -> str:
    return f"{document.text}\n{document.hidden_text}" if document.hidden else document.text


def _runs(words: list[bytes]) -> Iterator[int]:
    if len(words) < WINDOW:
        return iter([hash(tuple(words))] if words else [])
    return map(hash, zip(*(words[start:] for start in range(WINDOW)), strict=False))


class Additions:
    """Remembers the runs of words that a cluster's texts have held so far."""

    def __init__(self, first: str) -> None:
        self._first = first  # not cut into runs until a text differs from it
        self._texts = {hash(first), hash("")}
        self._seen: set[int] = set()
        self._symbols: set[bytes] = set()

    def of(self, text: str) -> tuple[list[bytes], set[bytes]]:
        """The passages and symbols that are new in a text."""
        if hash(text) in self._texts:
            return [], set()
        self._texts.add(hash(text))
        if self._first:
            folded = fold(self._first)
            self._seen, self._symbols = set(_runs(tokens(folded).split())), symbols_of(folded)
            self._first = ""
        folded = fold(text)
        symbols = (symbols_of(folded) | capitals_of(text)) - self._symbols
        self._symbols |= symbols
        return self._passages(tokens(folded).split()), symbols

    def _passages(self, words: list[bytes]) -> list[bytes]:
        """The stretches of a text that cover all its new runs."""
        seen = self._seen
        spans: list[list[int]] = []
        for start, run in enumerate(_runs(words)):
            if run not in seen:
                seen.add(run)
                if spans and start <= spans[-1][1]:
                    spans[-1][1] = start + WINDOW
                else:
                    spans.append([start, start + WINDOW])
        return [b" ".join(words[start:end]) for start, end in spans]
