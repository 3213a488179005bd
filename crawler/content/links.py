"""Gather a page's links into one row for each target."""

import re
import struct
from functools import lru_cache
from urllib.parse import quote

import xxhash

from onefold.crawler.content.maintext.outline import Hyperlink
from onefold.crawler.messages import Reading
from onefold.dedup.urls.keys import origin_of, resolve, route_of, seen_key, without_route
from onefold.store.lmdb.packing import pack
from onefold.store.records import LinkFlag

_TEXT_CHARACTERS = 120
_LONGEST_CACHED = 400
_ASCII = bytes(range(128))
_BLANKS = "".join(map(chr, range(33)))
_CLIMBS = re.compile(r"\.\./[\w.]")
_DOCUMENT_SUFFIXES = (".pdf", ".txt", ".html")
_KINDS = LinkFlag.ASSET | LinkFlag.ALTERNATE | LinkFlag.LISTED | LinkFlag.SITEMAP | LinkFlag.UNSAFE


class TooManyLinksError(Exception):
    """A page links to more distinct targets than the limit."""


class LinkRows:
    def __init__(self, url: str, limit: int, *, routes: bool = False) -> None:
        """With `routes`, a fragment such as "#/about" is part of a link's target."""
        self._url = url
        self._routes = routes
        self._limit = limit
        self._rows: dict[str, tuple[int, int, str]] = {}  # flags, the text's worth, and the text
        self.rebase(url, "utf-8")

    def rebase(self, base: str, encoding: str) -> None:
        """Read further links against this base, as a page in this encoding would send them."""
        self._base = base
        path = without_route(base).partition("?")[0]
        self._directory = path[: path.rfind("/") + 1]
        self._root = f"{origin_of(path)}/"
        self._query_encoding = None if encoding.startswith("utf") else encoding

    def resolve(self, href: str) -> str | None:
        href = href.strip(_BLANKS)
        if self._query_encoding and not href.isascii():
            href = _encode_query(href, self._query_encoding)
        if len(href) + len(self._directory) > _LONGEST_CACHED or not href or href[0] in "?#":
            return resolve(self._base, href)
        if ":" not in href:
            return _resolve_cached(self._root if href[0] == "/" else self._directory, href)
        if href.startswith(("https://", "http://")):
            return _resolve_cached("about:blank", href)
        return resolve(self._base, href)

    def locate(self, href: str) -> str | None:
        """As `resolve`, but with the route."""
        target = self.resolve(href)
        return target + route_of(href) if target and self._routes else target

    def add(self, href: str, flags: int, text: str = "", worth: int = 0) -> None:
        """Of several links to one target, the text with the highest `worth` is kept."""
        target = self.locate(href)
        if target is None:
            return
        rows = self._rows
        known = rows.get(target)
        if known is not None:
            old = known[0]
            position = max(old & LinkFlag.POSITION, flags & LinkFlag.POSITION)
            flags = position | (old | flags) & _KINDS | old & flags & LinkFlag.NOFOLLOW
            if worth <= known[1]:
                _, worth, text = known
        elif len(rows) >= self._limit + (self._url in rows) and target != self._url:
            raise TooManyLinksError
        rows[target] = (flags, worth, text)

    def add_asset(self, href: str) -> None:
        """A document that is both linked and embedded stays a page, so that it is indexed."""
        target = self.resolve(href)
        if target and not (target in self._rows and target.lower().endswith(_DOCUMENT_SUFFIXES)):
            self.add(target, LinkFlag.ASSET)

    def add_hyperlinks(self, hyperlinks: list[Hyperlink], kept: bytearray) -> None:
        """Add the links of a page's body, given which of its blocks are main text."""
        places = [*kept, 0]
        lead_end = _end_of_first_third(kept)
        is_based_here = self._base == self._url
        best: dict[str, tuple[int, int, str]] = {}
        for hyperlink in hyperlinks:
            href, fragment, place = hyperlink.href.partition("#")
            if fragment and self._routes and place.startswith(("/", "!")):
                href, fragment = hyperlink.href, ""
            if not href and is_based_here:
                continue
            flags = places[hyperlink.start]
            if flags and hyperlink.start < lead_end:
                flags = LinkFlag.LEAD
            # The text of a link to a fragment names a part of its target.
            worth = (1 + flags + (0 if fragment else 3)) if hyperlink.text else 0
            attributes = hyperlink.attributes
            if "rel" in attributes or "hreflang" in attributes:
                flags |= relation_flags((attributes.get("rel") or "").lower().split(), attributes)
                self.add(href, flags, hyperlink.text, worth)
                continue
            known = best.get(href)
            if known is None:
                best[href] = (flags, worth, hyperlink.text)
            elif worth > known[1]:
                best[href] = (max(flags, known[0]), worth, hyperlink.text)
            elif flags > known[0]:
                best[href] = (flags, known[1], known[2])
        for href, (flags, worth, text) in best.items():
            self.add(href, flags, text, worth)

    def add_controls(self, controls: list[Hyperlink]) -> None:
        """A button cannot say nofollow, so it does not overrule a link that does."""
        for control in controls:
            if self.locate(control.href) not in self._rows:
                self.add(control.href, LinkFlag.FURNITURE, control.text)

    def flag_unsafe(self, target: str) -> None:
        if row := self._rows.get(target):
            self._rows[target] = (row[0] | LinkFlag.UNSAFE, *row[1:])

    def in_main_text(self) -> list[tuple[str, str]]:
        """The text and target of each such link. Call it after `write`, which drops the page's own URL."""
        rows = self._rows.items()
        return [(row[2][:_TEXT_CHARACTERS], target) for target, row in rows if row[0] & LinkFlag.POSITION]

    def write(self, reading: Reading, *, nofollow: bool = False) -> None:
        rows = self._rows
        own_key = seen_key(self._url)
        rows.pop(own_key, None)
        for target in [target for target in rows if "%" in target and seen_key(target) == own_key]:
            del rows[target]
        if not rows:
            return
        flags, _, full_texts = zip(*rows.values(), strict=True)
        texts = [text[:_TEXT_CHARACTERS].encode() for text in full_texts]
        hashes = [(xxhash.xxh32_intdigest(text) or 1) if text else 0 for text in texts]
        if nofollow:  # A page's images and styles are part of it, and not links to follow.
            flags = tuple(flag if flag & LinkFlag.ASSET else flag | LinkFlag.NOFOLLOW for flag in flags)
        reading.link_urls = list(rows)
        reading.link_flags = bytes(flags)
        reading.anchor_hashes = struct.pack(f"<{len(hashes)}I", *hashes)
        reading.anchor_texts = pack(b"\n".join(texts))


@lru_cache(maxsize=65_536)
def _resolve_cached(directory: str, href: str) -> str | None:
    """A link that climbs is looked up again from the directory above, which more pages share."""
    if _CLIMBS.match(href) and directory.count("/") > 3:
        return _resolve_cached(directory[: directory.rfind("/", 0, -1) + 1], href[3:])
    return resolve(directory, href)


def relation_flags(relations: list[str], attributes: dict[str, str | None]) -> int:
    flags = LinkFlag.NOFOLLOW if any("nofollow" in relation.split(",") for relation in relations) else 0
    return flags | LinkFlag.ALTERNATE if attributes.get("hreflang") else flags


def _end_of_first_third(kept: bytearray) -> int:
    wanted = (kept.count(1) + 2) // 3
    end = max(kept.find(1), 0) + wanted
    while (missing := wanted - kept.count(1, 0, end)) > 0:
        end = kept.find(1, end) + missing
    return end


def _encode_query(href: str, encoding: str) -> str:
    """A browser sends a link's query in the encoding of the page, and its path in UTF-8."""
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + "".join(c if c.isascii() else _encode_character(c, encoding) for c in query)


def _encode_character(character: str, encoding: str) -> str:
    try:
        return quote(character.encode(encoding), _ASCII)
    except (UnicodeError, LookupError):
        return f"%26%23{ord(character)}%3B"
