"""The Markdown of a stored page, from its body or its rendering."""

from w3lib.encoding import html_to_unicode

from onefold.crawler.content import media
from onefold.crawler.content.codings import decode_content
from onefold.crawler.content.formats.webpage import as_html
from onefold.crawler.content.markdown.page import markdown_by_section
from onefold.store.documents import Document
from onefold.store.records import Observation
from onefold.store.tables import Tables

_ANY_SIZE = 2**31  # a stored body was within the limit when it was read


def stored_markdown(tables: Tables, seen: Observation, document: Document) -> list[str]:
    capture, html = tables.captures[seen.capture], ""
    if seen.media_type in (media.HTML, media.XHTML) and capture.body:
        content = decode_content(tables.body(capture.body), capture.headers, _ANY_SIZE)
        html = html_to_unicode(media.content_type(capture.headers), content, url=capture.url)[1]
    return markdown_by_section(
        document, as_html(html) if seen.media_type == media.XHTML else html, capture.url
    )
