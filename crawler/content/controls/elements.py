"""Find the links that are no plain <a href>: in handlers, data attributes, forms, embeds and scripts."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.controls.forms import control, form_links, menu_links
from onefold.crawler.content.controls.scripts import always_runs, handler_targets, is_address, jumps_in
from onefold.crawler.content.maintext.outline import Attributes, Hyperlink, Outline

_CONTROLS = (
    "form,select,object,embed,iframe,[onclick],[href]:not(a,link,area,base,use,image),"
    '[data-href],[data-url],[data-link],[hx-get],[href^="javascript:"]'
)
_DOCUMENT = re.compile(r"\.(?:pdf|html?|txt|md|docx|xlsx|pptx|od[tsp])(?:$|[?#])", re.IGNORECASE)
_DOCUMENT_TYPE = re.compile(r"html|pdf|text/plain|officedocument|opendocument", re.IGNORECASE)
_FOR_SCRIPTS = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|mp[34]|webm|json|js|css|xml)(?:$|[?#])|ajax|/api/|[{}]", re.IGNORECASE
)
_VIEWED = re.compile(r"[?&](?:file|url|src)=([^&#]+)")
_SCRIPT_TYPES = frozenset(("", "module", "text/javascript", "application/javascript"))
_LONGEST_SCRIPT = 20_000  # a longer one is a library or data
_LONGEST_HANDLER = 2000


def controls_of(tree: LexborHTMLParser) -> list[Hyperlink]:
    nodes = {node.mem_id: node for node in tree.css(_CONTROLS)}  # an element may match twice
    return [link for node in nodes.values() for link in _links_of(node)]


def _links_of(node: LexborNode) -> Iterable[Hyperlink]:
    tag, attributes = node.tag or "", node.attributes
    if tag == "form":
        return form_links(node)
    if tag == "select":
        return menu_links(node)
    hrefs = _embedded(attributes) if tag in ("object", "embed", "iframe") else _clicked(tag, attributes)
    return [control(href, node) for href in hrefs if href]


def _embedded(attributes: Attributes) -> Iterator[str]:
    """A document that is shown in the page, or in a viewer that is given its address."""
    href = attributes.get("data") or attributes.get("src") or ""
    if _DOCUMENT.search(href) or _DOCUMENT_TYPE.search(attributes.get("type") or ""):
        yield href
    if (viewed := _VIEWED.search(href)) and _DOCUMENT.search(file := unquote(viewed[1])):
        yield file if file.startswith(("/", "http")) else ""


def _clicked(tag: str, attributes: Attributes) -> Iterator[str]:
    href = attributes.get("href") or ""
    if href.startswith("javascript:"):
        yield from handler_targets(unquote(href[:_LONGEST_HANDLER]))
    elif tag == "button" or "-" in tag or (tag != "a" and attributes.get("role") in ("link", "button")):
        yield href
    elif href and not href.startswith("#"):
        return  # it is a link already, and its scripts only count the click or do the same without a reload
    if handler := attributes.get("onclick"):
        yield from handler_targets(handler[:_LONGEST_HANDLER])
    if tag not in ("option", "style", "link", "script"):
        named = [attributes.get("data-href") or "", attributes.get("hx-get") or ""]
        named += filter(is_address, (attributes.get("data-url") or "", attributes.get("data-link") or ""))
        yield from (value for value in named if not _FOR_SCRIPTS.search(value))


def script_links(page: Outline) -> tuple[list[Hyperlink], str | None]:
    """Where a page's own scripts may lead, and where they send every visitor, if they do."""
    scripts = (node for node in page.scripts if (node.attributes.get("type") or "").lower() in _SCRIPT_TYPES)
    codes = (page.onload, *(node.text() for node in scripts))
    jumps = {code: list(jumps_in(code)) for code in codes if 0 < len(code) < _LONGEST_SCRIPT}
    links = [Hyperlink(href, "", -1, -1, {"onclick": code}) for each in jumps.values() for href, code in each]
    has_one_target = len({link.href for link in links}) == 1
    is_forward = has_one_target and any(always_runs(code) for code, each in jumps.items() if each)
    return links, links[0].href if is_forward else None
