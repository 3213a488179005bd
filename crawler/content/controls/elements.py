"""Find the links that are no plain <a href>: in handlers, data attributes, forms, embeds and scripts."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from onefold.crawler.content.controls.forms import control, form_links, menu_links
from onefold.crawler.content.controls.scripts import always_runs, handler_targets, is_address, jumps_in
from onefold.crawler.content.maintext.outline import Attributes, Element, Hyperlink, Outline

_CONTROL_TAGS = frozenset(("form", "select", "object", "embed", "iframe"))
_CONTROL_ATTRIBUTES = frozenset(("href", "onclick", "data-href", "data-url", "data-link", "hx-get"))
_DOCUMENT = re.compile(r"\.(?:pdf|html?|txt|md|docx|xlsx|pptx|od[tsp])(?:$|[?#])", re.IGNORECASE)
_DOCUMENT_TYPE = re.compile(r"html|pdf|text/plain|officedocument|opendocument", re.IGNORECASE)
_FOR_SCRIPTS = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|mp[34]|webm|json|js|css|xml)(?:$|[?#])|ajax|/api/|[{}]", re.IGNORECASE
)
_VIEWED = re.compile(r"[?&](?:file|url|src)=([^&#]+)")
_SCRIPT_TYPES = frozenset(("", "module", "text/javascript", "application/javascript"))
_LONGEST_SCRIPT = 20_000  # A longer one is a library or data.
_LONGEST_HANDLER = 2000


def controls_of(page: Outline, hyperlinks: list[Hyperlink]) -> list[Hyperlink]:
    """Where the page's controls lead, and those of its `hyperlinks` that hold a script."""
    controls = [
        link
        for element in page.notable
        if element.tag in _CONTROL_TAGS or not _CONTROL_ATTRIBUTES.isdisjoint(element.attributes)
        for link in _links_of(element)
    ]
    for link in [link for link in hyperlinks if link.href.startswith("javascript:")]:
        controls += (Hyperlink(href, link.text, -1, -1, link.attributes) for href in _scripted(link.href))
    return controls


def _scripted(href: str) -> tuple[str, ...]:
    return handler_targets(unquote(href[:_LONGEST_HANDLER]))


def _links_of(element: Element) -> Iterable[Hyperlink]:
    node, tag, attributes = element.node, element.tag, element.attributes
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
        yield from _scripted(href)
    elif tag == "button" or "-" in tag or (tag != "a" and attributes.get("role") in ("link", "button")):
        yield href
    elif href and not href.startswith("#"):
        return  # It is a link already. Its scripts only count the click, or follow it without a reload.
    if handler := attributes.get("onclick"):
        yield from handler_targets(handler[:_LONGEST_HANDLER])
    if tag not in ("option", "style", "link", "script"):
        named = [attributes.get("data-href") or "", attributes.get("hx-get") or ""]
        named += filter(is_address, (attributes.get("data-url") or "", attributes.get("data-link") or ""))
        yield from (value for value in named if not _FOR_SCRIPTS.search(value))


def script_links(page: Outline) -> tuple[list[Hyperlink], str | None]:
    """Where a page's own scripts may lead, and where they send every visitor, if they do."""
    codes = (page.onload, *(script.code for script in page.scripts if script.type in _SCRIPT_TYPES))
    jumps = {code: list(jumps_in(code)) for code in codes if 0 < len(code) < _LONGEST_SCRIPT}
    links = [Hyperlink(href, "", -1, -1, {"onclick": code}) for each in jumps.values() for href, code in each]
    has_one_target = len({link.href for link in links}) == 1
    is_forward = has_one_target and any(always_runs(code) for code, each in jumps.items() if each)
    return links, links[0].href if is_forward else None
