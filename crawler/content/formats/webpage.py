"""Read an HTML or XHTML page: its text, links, declarations and refresh."""

import html
import re

from msgspec import Struct
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from onefold.crawler.content.assets import assets_of_page
from onefold.crawler.content.dates import date_of, stated_dates
from onefold.crawler.content.declarations import Declarations, add_declared_in_page, base_of
from onefold.crawler.content.links import LinkRows
from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.outline import Outline, clear
from onefold.crawler.content.maintext.selection import MainText, main_text
from onefold.crawler.content.maintext.walk import anchor_of, outline_of
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Response
from onefold.store.documents import Document

_SELF_CLOSED = re.compile(r"""<([A-Za-z][\w:.-]*+)((?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""")
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_FORWARDING = re.compile(r"redirect|forward|moved|click here", re.IGNORECASE)
_FORWARDING_CHARACTERS = 200
_LETTER = re.compile(r"\w")


class Parsed(Struct, frozen=True):
    document: Document
    date: float | None
    needs_script: bool = False
    is_bare: bool = False  # without scripts it shows nothing but a link or a note that it forwards


def read_webpage(
    text: str,
    encoding: str,
    response: Response,
    options: ReadOptions,
    declared: Declarations,
    links: LinkRows,
) -> Parsed:
    """Adds what the page declares to `declared`, and what it links to to `links`."""
    main, assets = extract(text, with_assets=options.assets)
    page = main.page
    base = base_of(page)
    links.rebase((links.resolve(base) if base else None) or response.url, encoding)
    add_declared_in_page(declared, page, options.agent, links)
    links.add_anchors([*page.anchors, *filter(None, map(anchor_of, page.skimmed_links))], main.kept)
    for href in assets:
        links.add_asset(href)
    date = date_of(response, stated_dates(page, declared.named, main.kept))
    return Parsed(main.document, date, main.needs_script, declared.refresh is not None and _is_bare(page))


def extract(text: str, *, with_assets: bool = False) -> tuple[MainText, list[str]]:
    """A page's main text, and the addresses of its assets if they are wanted."""
    tree = parse(text)
    assets = list(assets_of_page(tree)) if with_assets else []
    main = main_text(outline_of(tree, skim=True))
    if main is None:
        del tree
        main = main_text(outline_of(parse(text), skim=False))
    assert main is not None
    return main, assets


def parse(text: str) -> LexborHTMLParser:
    try:
        return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError as error:  # every text is valid HTML, so only an allocation can fail
        raise MemoryError from error


def as_html(xhtml: str) -> str:
    """XHTML that an HTML parser reads alike. To it, <script/> would hide the rest of the page."""
    closed = _SELF_CLOSED.sub(
        lambda tag: tag[0] if tag[1] == "br" else f"<{tag[1]}{tag[2]}></{tag[1]}>", xhtml
    )
    return _CHARACTER_DATA.sub(lambda data: html.escape(data[1], quote=False), closed)


def _is_bare(page: Outline) -> bool:
    shown = bytearray(b"\1") * len(page.blocks)
    for box in page.labelled:
        if box.hints & hints.NOSCRIPT:
            clear(shown, box.start, box.end)
    labels = {anchor.text for anchor in page.anchors} if len(page.anchors) <= 2 else set()
    text = " ".join(block for block, on in zip(page.blocks, shown, strict=True) if on and block not in labels)
    return not _LETTER.search(text) or (len(text) < _FORWARDING_CHARACTERS and bool(_FORWARDING.search(text)))
