"""The Markdown of a stored page, from its body or its rendering."""

from typing import Any

import msgspec
from w3lib.encoding import html_to_unicode

from onefold.crawler.content import media
from onefold.crawler.content.codings import decode_content
from onefold.crawler.content.formats.files import MARKDOWN
from onefold.crawler.content.formats.markdown import CONVERTER
from onefold.crawler.content.formats.office import office_html
from onefold.crawler.content.formats.packages import KINDS
from onefold.crawler.content.formats.webpage import as_html
from onefold.crawler.content.markdown.page import markdown_by_section
from onefold.crawler.content.owner import NO_CUTS, cuts_for
from onefold.crawler.settings import ContentRule
from onefold.store.documents import Document
from onefold.store.records import Capture, Observation
from onefold.store.tables import Tables

_WEB_PAGES = (media.HTML, media.XHTML)
_OFFICE = {kind.media_type: kind.suffix for kind in KINDS if kind.folder}
_ANY_SIZE = 2**31  # a stored body was within the limit when it was read


def stored_markdown(tables: Tables, seen: Observation, document: Document) -> list[str]:
    capture, html = tables.captures[seen.capture], ""
    if capture.body and seen.media_type in (*_WEB_PAGES, MARKDOWN, *_OFFICE):
        content = decode_content(tables.body(capture.body), capture.headers, _ANY_SIZE)
        html = _html(content, seen.media_type, capture)
    cuts = cuts_for(capture.url, _rules(tables)) if seen.media_type in _WEB_PAGES else NO_CUTS
    return markdown_by_section(document, html, capture.url, cuts)


def _rules(tables: Tables) -> tuple[ContentRule, ...]:
    """Those of the config file that the folder was last written under."""
    written = tables.recall("config", dict[str, Any]) or {}
    return msgspec.convert(written.get("crawl", {}).get("content", ()), tuple[ContentRule, ...])


def _html(content: bytes, media_type: str, capture: Capture) -> str:
    if suffix := _OFFICE.get(media_type):
        return office_html(content, suffix)
    if media_type == MARKDOWN:
        return str(CONVERTER.render(media.plain_text(content, capture.headers, capture.url)))
    text = html_to_unicode(media.content_type(capture.headers), content, url=capture.url)[1]
    return as_html(text) if media_type == media.XHTML else text
