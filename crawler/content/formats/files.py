"""Which responses are document files, and which reader each goes to.

Readers are imported when needed: their libraries are slow to load, and most crawls meet no such file.
"""

import io
import re
from urllib.parse import unquote
from zipfile import ZipFile

from onefold.crawler.content import media
from onefold.crawler.content.dates import date_of
from onefold.crawler.content.formats import opendocument, packages
from onefold.crawler.content.formats.drafts import BadFileError, Draft, ScannedError
from onefold.crawler.content.formats.webpage import Parsed
from onefold.crawler.content.links import LinkRows
from onefold.crawler.messages import Response
from onefold.crawler.settings import Limits
from onefold.store.records import LinkFlag

MARKDOWN = "text/markdown"
_PACKAGES = {kind.media_type: kind for kind in packages.KINDS}
_WORKBOOK_NAME = re.compile(r"/([^/]+)\.(?:xlsx|ods)$", re.IGNORECASE)
FILE_TYPES = frozenset((media.PDF, MARKDOWN, *_PACKAGES))


def file_type(media_type: str, url: str, content: bytes) -> str:
    """One of FILE_TYPES if the content is such a file, whatever the server calls it; else `media_type`."""
    if kind := packages.kind_of(media_type, url, content):
        return kind.media_type
    is_named_markdown = url.partition("?")[0].lower().endswith((".md", ".markdown"))
    if is_named_markdown and media_type in (media.PLAIN, media.BINARY):
        return MARKDOWN if media.sniffed_type(media.PLAIN, content) == media.PLAIN else media_type
    return MARKDOWN if media_type == "text/x-markdown" else media_type


def read_file(media_type: str, content: bytes, response: Response, limits: Limits, links: LinkRows) -> Parsed:
    """Adds what the file links to to `links`. Raises BadFileError or ScannedError."""
    if media_type == media.PDF:
        from onefold.crawler.content.formats.pdf import read_pdf

        draft = read_pdf(content)
    elif media_type == MARKDOWN:
        from onefold.crawler.content.formats.markdown import read_markdown

        draft = read_markdown(media.plain_text(content, response.headers, response.url))
    else:
        draft = _read_package(_PACKAGES[media_type], content, limits)
        if name := _WORKBOOK_NAME.search(response.url.partition("?")[0]):
            draft.title = draft.title or unquote(name[1])  # it says more than the first sheet's name
    for href in draft.links:
        links.add(href, LinkFlag.MAIN)
    document = draft.document()
    return Parsed(document, date_of(response, document, draft.dates))


def _read_package(kind: packages.PackageKind, content: bytes, limits: Limits) -> Draft:
    locked = BadFileError("The document needs a password.")
    if packages.is_encrypted_office_file(content):
        raise locked
    try:
        with ZipFile(io.BytesIO(content)) as package:
            if packages.markup_bytes(package) > limits.parse_memory_bytes:
                raise MemoryError
            if packages.is_locked_zip(package) or opendocument.is_encrypted(package):
                raise locked
            if kind.folder:
                from onefold.crawler.content.formats.office import read_office

                draft = read_office(package, content, kind.suffix)
            else:
                draft = opendocument.read_opendocument(package, kind.suffix)
            if not draft.blocks and packages.has_pictures(package):
                raise ScannedError
            return draft
    except packages.DAMAGE:
        raise BadFileError(f"The {kind.name} is damaged.") from None
