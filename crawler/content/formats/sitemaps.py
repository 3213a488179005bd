"""Read the URLs listed in sitemaps, sitemap indexes, RSS and Atom.

Real ones are often not well-formed XML, so this scans their tags instead of parsing them. No entity but
the predefined ones is ever expanded, which leaves an entity bomb nothing to work with.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onefold.crawler.content.dates import timestamp_of
from onefold.dedup.urls.keys import resolve
from onefold.store.records import LinkFlag

ROOTS = frozenset(("urlset", "sitemapindex", "rss", "feed", "rdf"))

_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<(?P<slash>/?)(?P<name>[\w:.-]++)(?P<rest>[^<>]*+)>|(?P<text>[^<]++)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_UNKNOWN_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)\w++;")
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ENTRIES = {
    "url": LinkFlag.LISTED,
    "sitemap": LinkFlag.SITEMAP,
    "item": LinkFlag.LISTED,
    "entry": LinkFlag.LISTED,
}
_ENTRY_OF_ROOT = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_DATES = ("lastmod", "updated", "pubdate")
_FIELDS = frozenset(("loc", "link", "guid", *_DATES))
_OTHER_FORM = "other form"  # an Atom entry's alternate that is not HTML, which serves if it has no other
_OLDER_ENTRIES = ("next", "prev-archive")  # how a feed names its other parts, by RFC 5005
_LONGEST_BASE = 4096  # it is copied into every entry
_ABSOLUTE = re.compile(r"https?://\S+", re.IGNORECASE)
_URL_LINE = re.compile(r"^[ \t]*+(https?://\S++)[ \t\r]*+$", re.IGNORECASE | re.MULTILINE)


class SitemapEntry(NamedTuple):
    href: str
    flags: int  # whether it is a page, a page's translation or another sitemap
    date: float = 0.0


def listed_in_text(text: str) -> Iterator[SitemapEntry]:
    return (SitemapEntry(line[1], LinkFlag.LISTED) for line in _URL_LINE.finditer(text))


def listed_in_xml(text: str, root: str, url: str) -> Iterator[SitemapEntry]:
    entry_name = _ENTRY_OF_ROOT[root]
    outer_base = base = url
    prefix: str | None = None  # of the entry being read; its extensions, such as image:loc, have another
    fields: dict[str, list[str]] = {}
    field: list[str] | None = None
    in_source = False
    for token in _TOKEN.finditer(text):
        name = token["name"]
        if name is None:
            if field is not None:
                field.append(token["data"] or _unescaped(token["text"] or ""))
            continue
        own_prefix, _, name = name.lower().rpartition(":")
        field = None
        if name == entry_name and prefix in (None, own_prefix):
            if href := _address(fields):
                href = href if base == url else resolve(base, href) or ""
                yield SitemapEntry(href, _ENTRIES[name], _date(fields))
            prefix, fields, in_source = None if token["slash"] else own_prefix, {}, False
            base = _rebased(outer_base, token["rest"])
            field = fields.setdefault("", []) if prefix is not None else None
        elif name == root:
            outer_base = _rebased(url, token["rest"])
        elif name == "link" and prefix is None:
            attributes = _attributes(token["rest"])
            if attributes.get("rel") in _OLDER_ENTRIES and (href := attributes.get("href")):
                yield SitemapEntry(resolve(outer_base, href) or "", LinkFlag.SITEMAP)
        elif name == "link" and entry_name == "url":
            attributes = _attributes(token["rest"])
            if "hreflang" in attributes and (href := attributes.get("href")):
                yield SitemapEntry(href, LinkFlag.LISTED | LinkFlag.ALTERNATE)
        elif own_prefix != prefix:
            continue
        elif name == "source":  # the feed that an entry was copied from
            in_source = not token["slash"] and not token["rest"].endswith("/")
        elif name in _FIELDS and not (token["slash"] or in_source or name in fields):
            attributes = _attributes(token["rest"])
            if "href" not in attributes:
                field = fields[name] = []
                if attributes.get("ispermalink", "").lower() == "false":
                    field = None
            elif attributes.get("rel", "alternate") == "alternate":
                is_page = "html" in attributes.get("type", "html").lower()
                fields.setdefault(name if is_page else _OTHER_FORM, [attributes["href"]])
                base = _rebased(base, token["rest"])


def fault_of(text: str, root: str, entries: int) -> str | None:
    """A sentence on how a file is garbled, given how many entries could be read from it."""
    if not re.search(rf"</(?:[\w.-]++:)?{root}\s*>|<(?:[\w.-]++:)?{root}\b[^<>]*/>", text, re.IGNORECASE):
        return f"It is cut short or garbled. Entries read: {entries:,}."
    if not entries and re.search(rf"<(?:[\w.-]++:)?(?:{_ENTRY_OF_ROOT[root]}|loc)[\s>]", text, re.IGNORECASE):
        return "It is garbled: none of its entries has an address."
    return None


def _address(fields: dict[str, list[str]]) -> str | None:
    for name in ("loc", "link", _OTHER_FORM, "guid", ""):
        href = "".join(fields.get(name, ())).strip()
        if href and "\0" not in href and (name not in ("guid", "") or _ABSOLUTE.fullmatch(href)):
            return href
    return None


def _date(fields: dict[str, list[str]]) -> float:
    texts = ("".join(fields[name]).strip()[:60] for name in _DATES if name in fields)
    return next(filter(None, map(timestamp_of, texts)), 0.0)


def _rebased(base: str, markup: str) -> str:
    if "xml:base" not in markup:
        return base
    rebased = resolve(base, _attributes(markup).get("xml:base", "")) or base
    return rebased if len(rebased) <= _LONGEST_BASE else base


def _attributes(markup: str) -> dict[str, str]:
    return {name.lower(): _unescaped(double or single) for name, double, single in _ATTRIBUTE.findall(markup)}


def _unescaped(text: str) -> str:
    """The text with its references replaced. A NUL marks an entity that is not expanded."""
    return _REFERENCE.sub(_character, _UNKNOWN_ENTITY.sub("\0", text)) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    if reference[1]:
        return _PREDEFINED[reference[1]]
    code = int(reference[2]) if reference[2] else int(reference[3], 16)
    return chr(code) if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\0"
