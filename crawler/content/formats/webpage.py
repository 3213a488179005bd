"""Read an HTML or XHTML page: its text, links, declarations and refresh."""

import html
import re
from typing import NamedTuple

import msgspec
import xxhash
from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from onefold.crawler.content.assets import assets_of_page
from onefold.crawler.content.audited import markup_in
from onefold.crawler.content.controls.elements import controls_of, script_links
from onefold.crawler.content.controls.forms import choices_in
from onefold.crawler.content.controls.unsafe import unsafe_targets
from onefold.crawler.content.dates import date_of, marked_dates
from onefold.crawler.content.declarations import Declarations, Refresh, add_declared_in_page
from onefold.crawler.content.formats.versions import version_lists
from onefold.crawler.content.formulas import write_formulas
from onefold.crawler.content.links import LinkRows
from onefold.crawler.content.maintext import hints
from onefold.crawler.content.maintext.marks import file_names, marks_of, pictured
from onefold.crawler.content.maintext.notes import address_of, hyperlink_of, note_unread
from onefold.crawler.content.maintext.outline import Hyperlink, Outline, clear, either
from onefold.crawler.content.maintext.selection import MainText, main_text, whole_text
from onefold.crawler.content.maintext.surroundings import last_breadcrumb
from onefold.crawler.content.maintext.walk import outline_of
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.content.owner import NO_CUTS, Cuts, cut, cuts_for
from onefold.crawler.content.signin import is_sign_in
from onefold.crawler.content.structured import data_of, linked_data
from onefold.crawler.content.tabs import label_panels, may_hold_tabs
from onefold.crawler.content.templates import fill_templates
from onefold.crawler.messages import Response
from onefold.store.documents import Document, Mark
from onefold.store.records import LinkFlag

_SELF_CLOSED = re.compile(r"""<([A-Za-z][\w:.-]*+)((?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""")
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_FORWARDING = re.compile(r"redirect|forward|moved|click here", re.IGNORECASE)
_FORWARDING_CHARACTERS = 200
_LETTER = re.compile(r"\w")
_SUMMARIES = (
    *("description", "og:description", "twitter:description", "dc.description", "dcterms.description"),
    *("keywords", "news_keywords", "article:tag", "dc.subject", "dcterms.subject", "og:image:alt"),
)
_SUMMARY_CHARACTERS = 2000
_ICON_SIZES = frozenset(map(str, range(33)))
_CACHE_BUSTER = re.compile(r"(?<=[?&=])(?:1[5-9]\d{8}(?:\d{3}){0,3}|\d+\.\d{5,})(?=&|$)")  # a time, or chance
_MOST_IMAGES = 100


class Parsed(Struct, frozen=True):
    document: Document
    date: float | None
    needs_script: bool = False
    is_shell: bool = False
    is_bare: bool = False  # without scripts it shows nothing but a link or a note that it forwards
    is_sign_in: bool = False
    images: list[int] = []


class Extraction(NamedTuple):
    main: MainText
    assets: list[str]  # their addresses, if they are wanted
    choices: list[tuple[str, str]]  # what its menus and radio buttons are set to


def read_webpage(
    text: str,
    encoding: str,
    response: Response,
    options: ReadOptions,
    declared: Declarations,
    links: LinkRows,
) -> Parsed:
    """Adds what the page declares to `declared`, and what it links to to `links`."""
    cuts = cuts_for(response.url, options.rules)
    main, assets, choices = extract(text, cuts, with_assets=options.assets)
    page, document = main.page, main.document
    links.rebase((links.resolve(page.base) if page.base else None) or response.url, encoding)
    add_declared_in_page(declared, page, options.agent, links)
    jumps, forward = script_links(page)
    hyperlinks = _add_links(main, jumps, links)
    for href in version_lists(page, response.url):
        links.add(href, LinkFlag.SITEMAP)
    for href in assets:
        links.add_asset(href)
    if forward is not None and declared.refresh is None:
        declared.refresh = Refresh(0, links.locate(forward), is_conditional=True)
    _add_summary(document, declared.named)
    document.language = page.language
    own = either(main.kept, main.details)
    document.data = data_of(page, linked_data(page, document.heading), own)
    chosen = choices + marks_of(page, document)
    document.data += [(name, value) for name, value in chosen if name != Mark.ICON]
    document.data += pictured(page, own)
    document.surroundings += [value for name, value in chosen if name == Mark.ICON]
    document.surroundings += filter(None, file_names(page, own))
    document.markup = msgspec.msgpack.encode(markup_in(page, hyperlinks, declared.alternates))
    return Parsed(
        document,
        date_of(response, document, marked_dates(page, declared.named, main.kept, main.details)),
        main.needs_script,
        is_shell=main.needs_script and (page.has_mount_point or not any(each.text for each in hyperlinks)),
        is_bare=declared.refresh is not None and _is_bare(page),
        is_sign_in=is_sign_in(main),
        images=_image_hashes(main.pictures, links),
    )


def extract(text: str, cuts: Cuts = NO_CUTS, *, with_assets: bool = False) -> Extraction:
    tree = parse(text)
    assets = list(assets_of_page(tree)) if with_assets else []
    choices = list(choices_in(tree)) if tree.tags("form") else []
    main = _main_text_of(tree, text, cuts, skim=True)
    if main is None:
        del tree
        main = _main_text_of(parse(text), text, cuts, skim=False)
    assert main is not None
    return Extraction(main, assets, choices)


def _main_text_of(tree: LexborHTMLParser, text: str, cuts: Cuts, *, skim: bool) -> MainText | None:
    unread, is_named = cut(tree, text, cuts)
    crumb = last_breadcrumb(tree) if "crumb" in text else ""  # The walk changes the tree.
    page = outline_of(tree, skim=skim and not is_named)
    if unread is not None:
        note_unread(page, unread)
    main = whole_text(page) if is_named else main_text(page)
    if main and crumb.casefold() not in f"{main.document.title} {main.document.heading}".casefold():
        main.document.surroundings.append(crumb)
    return main


def _add_links(main: MainText, jumps: list[Hyperlink], links: LinkRows) -> list[Hyperlink]:
    """Returns the links that were found."""
    page = main.page
    hyperlinks = [*page.hyperlinks, *filter(None, map(hyperlink_of, page.skimmed_links))]
    unread = list(filter(None, map(hyperlink_of, page.unread_links)))
    links.add_hyperlinks([*hyperlinks, *(replace(hyperlink, text="") for hyperlink in unread)], main.kept)
    controls = controls_of(page, hyperlinks + unread) + jumps
    links.add_controls(controls)
    for target in unsafe_targets([*hyperlinks, *unread, *controls], links.locate):
        links.flag_unsafe(target)
    return hyperlinks + unread


def parse(text: str) -> LexborHTMLParser:
    try:
        tree = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError as error:  # Every text is valid HTML, so only an allocation can fail.
        raise MemoryError from error
    if "<template" in text:
        fill_templates(tree)
    write_formulas(tree)
    if may_hold_tabs(text):
        label_panels(tree)
    return tree


def as_html(xhtml: str) -> str:
    """XHTML that an HTML parser reads alike. To it, <script/> would hide the rest of the page."""
    closed = _SELF_CLOSED.sub(
        lambda tag: tag[0] if tag[1] == "br" else f"<{tag[1]}{tag[2]}></{tag[1]}>", xhtml
    )
    return _CHARACTER_DATA.sub(lambda data: html.escape(data[1], quote=False), closed)


def _add_summary(document: Document, named: dict[str, str]) -> None:
    """What the page says of itself in its <meta> elements."""
    said = {name: " ".join(named[name][:_SUMMARY_CHARACTERS].split()) for name in _SUMMARIES if name in named}
    document.description = said.pop("description", "")
    labels = dict.fromkeys(text for text in said.values() if text != document.description)
    document.labels = "\n".join(filter(None, (*labels, document.labels)))


def _image_hashes(pictures: list[LexborNode], links: LinkRows) -> list[int]:
    urls = set()
    for picture in pictures[:_MOST_IMAGES]:
        attributes = picture.attributes
        href = address_of(attributes)
        is_icon = attributes.get("width") in _ICON_SIZES
        if href and not is_icon and (url := links.resolve(href)):
            urls.add(_CACHE_BUSTER.sub("", url))
    return sorted(xxhash.xxh32_intdigest(url.encode()) for url in urls)


def _is_bare(page: Outline) -> bool:
    shown = bytearray(b"\1") * len(page.blocks)
    for box in page.labelled:
        if box.hints & hints.NOSCRIPT:
            clear(shown, box.start, box.end)
    labels = {hyperlink.text for hyperlink in page.hyperlinks} if len(page.hyperlinks) <= 2 else set()
    text = " ".join(block for block, on in zip(page.blocks, shown, strict=True) if on and block not in labels)
    return not _LETTER.search(text) or (len(text) < _FORWARDING_CHARACTERS and bool(_FORWARDING.search(text)))
