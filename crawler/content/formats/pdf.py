"""The text, title, date and links of a PDF."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from msgspec import Struct
from pypdfium2 import raw

from onefold.crawler.content.formats.plaintext import document_of_text
from onefold.store.documents import Document

_DATE = re.compile(r"(?:D:)?(\d{8})")
_SENTENCE_END = re.compile(r"(?<=[.!?:。！？]) ?\r\n")
_BROKEN_WORD = re.compile(r"[\x02\ufffe](?:\r\n)?")  # how PDFium marks a hyphen at the end of a line
_FILE_NAME = re.compile(r"untitled|.*\.(?:docx?|dvi|tex|odt|rtf|indd|pdf|ps)", re.IGNORECASE)


class PdfError(Exception):
    """The PDF is damaged, or locked with a password."""


class Pdf(Struct, frozen=True):
    document: Document
    dates: list[str]
    links: list[str]


def read_pdf(content: bytes) -> Pdf:
    texts, links = [], list[str]()
    try:
        with closing(pypdfium2.PdfDocument(content)) as pdf:
            title, created = (_metadata(pdf, key) for key in ("Title", "CreationDate"))
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text:
                    texts.append(text.get_text_range())
                    links += _links_of(pdf, page)
    except pypdfium2.PdfiumError as error:
        is_locked = getattr(error, "err_code", None) == raw.FPDF_ERR_PASSWORD
        raise PdfError("The PDF needs a password." if is_locked else "The PDF is damaged.") from None
    # A PDF has lines but no paragraphs. A line that ends with a sentence is the likeliest end of one.
    paragraphs = _SENTENCE_END.sub("\n\n", _BROKEN_WORD.sub("", "\n\n".join(texts)))
    date = _DATE.match(created)
    document = document_of_text(paragraphs, "" if _FILE_NAME.fullmatch(title) else title)
    return Pdf(document, [date[1]] if date else [], links)


def _metadata(pdf: Any, key: str) -> str:
    try:
        return " ".join(pdf.get_metadata_value(key)[:500].split())
    except UnicodeError:
        return ""


def _links_of(pdf: Any, page: Any) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            size = raw.FPDFAction_GetURIPath(pdf, action, None, 0)
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
            yield buffer.value.decode(errors="replace")
