"""All that a page says of its subject, and its key: a hash of that without its noise."""

from collections.abc import Set
from functools import cached_property

import xxhash

from onefold.dedup.same.noise import without_plain_noise
from onefold.dedup.same.slots import Lines, slots_for, without_slots
from onefold.store.documents import Document, Mark
from onefold.store.records import Observation
from onefold.store.views import Named, TextTables

KEY_BYTES = 12


class Wording:
    """A page's lines: its main text without the main heading, and then what stands beside that.

    `printed` has them as they are, `less_plain_noise` without what is noise anywhere, and `quiet` without the
    site's learned noise too. The lists run side by side, so a line that is all noise is left empty.
    """

    def __init__(self, document: Document, url: str, time: float, slots: Set[int] = frozenset()) -> None:
        self.document = document
        self.url = url
        # The title of a PDF or an office file is whatever its program put there.
        self.title = document.title if document.markup or not document.heading else ""
        main = _main_lines(document)
        self.main = len(main)  # where the details begin
        data = (f"{name}: {value}" for name, value in document.data)
        self.printed = [*main, *document.details, *data, *document.surroundings]
        self.data = self.main + len(document.details)  # where the structured data begins
        self.surroundings = self.data + len(document.data)
        self.less_plain_noise = without_plain_noise(self.printed, url, time)
        self.quiet = without_slots(self.lines, slots) if slots else self.less_plain_noise

    @property
    def lines(self) -> Lines:
        return Lines(self.url, self.less_plain_noise, self.main, self.surroundings)

    @cached_property
    def hidden(self) -> set[str]:
        return set(self.document.hidden_text.splitlines())

    @cached_property
    def code(self) -> set[str]:
        return {line for listing in self.document.code.values() for line in _indented(listing)}

    @cached_property
    def marks(self) -> set[str]:
        """The lines that stand for markup: what is struck out, ticked or raised."""
        return {f"{name}: {value}" for name, value in self.document.data if name in tuple(Mark)}

    @cached_property
    def own_lines(self) -> list[str]:
        """The lines by which it overlaps another page: what it shows and does not quote."""
        quiet, blocks = self.quiet[: self.main], self.document.blocks
        if not (foreign := self.hidden.union(blocks[at] for at in self.document.quoted)):
            return quiet
        own = [line for at, line in enumerate(quiet) if self.printed[at].lstrip() not in foreign]
        return own or quiet  # Some templates indent the whole text as a quotation.

    @cached_property
    def key(self) -> bytes:
        """Where one block ends and the next begins plays no part, since formats differ in that."""
        main, beside, own = (
            " ".join(filter(None, lines))
            for lines in (self.quiet[: self.main], self.quiet[self.main :], self.own_lines)
        )
        return _identify(self.title, self.document.heading, main, beside, "" if own == main else own)

    @cached_property
    def content(self) -> bytes:
        """The key together with the readers' comments, which a URL rule or a refresh must not overlook."""
        if not self.document.comments:
            return self.key
        comments = without_plain_noise(self.document.comments.splitlines(), self.url, 0)
        return _identify(self.key.hex(), *filter(None, comments))


def wording_of(tables: Named, document: Document, url: str, time: float) -> Wording:
    """Under all that the site has shown of its noise so far."""
    return Wording(document, url, time, slots_for(tables, url))


def content_now(tables: TextTables, url: str, seen: Observation) -> bytes:
    """The `content` of an earlier observation, had today's noise been known then."""
    if not (seen.document and slots_for(tables, url)):
        return seen.content
    return wording_of(tables, tables.document(seen.document), url, seen.time).content


def _main_lines(document: Document) -> list[str]:
    """What a click reveals stands in its place among the blocks."""
    lines = document.blocks.copy()
    for first, listing in document.code.items():
        indented = _indented(listing)
        lines[first : first + len(indented)] = indented
    for before, hidden in sorted(document.hidden.items(), reverse=True):
        lines[before + 1 : before + 1] = hidden.splitlines()
    if document.heading and document.heading in lines:
        lines.remove(document.heading)
    return lines


def _indented(listing: str) -> list[str]:
    """Its lines, each with a space for every level of indentation, which in some languages is syntax."""
    lines = [(len(line) - len(line.lstrip()), line.split()) for line in listing.expandtabs(4).splitlines()]
    levels = {depth: level for level, depth in enumerate(sorted({depth for depth, words in lines if words}))}
    return [" " * levels[depth] + " ".join(words) for depth, words in lines if words]


def _identify(*parts: str) -> bytes:
    return xxhash.xxh3_128_digest("\n".join(parts).encode(errors="replace"))[:KEY_BYTES]
