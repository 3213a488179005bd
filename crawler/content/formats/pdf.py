"""The text of a PDF, page by page, with its title, date, language and links."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from onefold.crawler.content.formats.drafts import BadFileError, Draft, ScannedError, clean
from onefold.crawler.content.formats.plaintext import paragraphs_of
from onefold.store.documents import UNTITLED, Section

_DATE = re.compile(r"^(?:D:)?(\d{8})")
_LANGUAGE_BYTES = 80
_SENTENCE_END = re.compile(r"(?<=[.!?:。！？]) ?\r\n")
_BROKEN_WORD = re.compile(r"\b(\w*)[\x02\ufffe](?:\r\n)?(\w*)")  # PDFium's mark for a hyphen that ends a line
_WITH_VALUES = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def read_pdf(content: bytes) -> Draft:
    draft, has_pictures = Draft(), False
    try:
        with closing(pypdfium2.PdfDocument(content)) as pdf:
            draft.title, draft.language = _metadata(pdf, "Title"), _language_of(pdf)
            draft.dates = _DATE.findall(_metadata(pdf, "CreationDate"))
            draft.labels = [_metadata(pdf, key) for key in ("Subject", "Keywords")]
            pdf.init_forms()
            for number, page in enumerate(pdf, 1):
                with closing(page), closing(page.get_textpage()) as text:
                    _add_page(draft, number, text.get_text_range(), list(_filled_in(pdf, page)))
                    draft.links += _links_of(pdf, page)
                    has_pictures = has_pictures or (not draft.blocks and _has_picture(page))
    except pypdfium2.PdfiumError as error:
        is_locked = getattr(error, "err_code", None) == raw.FPDF_ERR_PASSWORD
        raise BadFileError("The PDF needs a password." if is_locked else "The PDF is damaged.") from None
    if has_pictures and not draft.blocks:
        raise ScannedError
    return draft


def _add_page(draft: Draft, number: int, text: str, values: list[str]) -> None:
    def mended(word: re.Match[str]) -> str:
        """The hyphen may be the word's own or the typesetter's. The less likely reading becomes a label."""
        first, second = word.groups()
        is_compound = not (first[-1:].isalpha() and (second[:1].islower() or (first + second).isupper()))
        draft.labels.append(first + second if is_compound else f"{first}-{second}")
        return f"{first}-{second}" if is_compound else first + second

    # A PDF has lines but no paragraphs. A line that ends with a sentence is the likeliest end of one.
    heading, blocks = paragraphs_of(_SENTENCE_END.sub("\n\n", _BROKEN_WORD.sub(mended, text)))
    blocks += values
    if heading and not draft.blocks:
        draft.headings.append(heading)
    if blocks:
        draft.sections.append(Section(len(draft.blocks), f"page={number}", UNTITLED))
        draft.blocks += blocks


def _filled_in(pdf: Any, page: Any) -> Iterator[str]:
    """A line for each field of a form that is filled or ticked, under the field's name."""
    form = pdf.formenv
    for number in range(raw.FPDFPage_GetAnnotCount(page) if form else 0):
        field = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetFormFieldType(form, field)
        is_filled = kind in _WITH_VALUES or raw.FPDFAnnot_IsChecked(form, field)
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        is_shown = is_filled and not (is_secret or raw.FPDFAnnot_GetFlags(field) & _UNSHOWN)
        value = _field_text(raw.FPDFAnnot_GetFormFieldValue, form, field) if is_shown else ""
        name = _field_text(raw.FPDFAnnot_GetFormFieldAlternateName, form, field)
        name = name or _field_text(raw.FPDFAnnot_GetFormFieldName, form, field)
        raw.FPDFPage_CloseAnnot(field)
        if value:
            yield f"{name}: {value}" if name else value


def _field_text(read: Any, form: Any, field: Any) -> str:
    buffer = ctypes.create_string_buffer(read(form, field, None, 0))
    read(form, field, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return clean(buffer.raw.decode("utf-16-le", "replace"))


def _has_picture(page: Any) -> bool:
    return any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))


def _language_of(pdf: Any) -> str:
    buffer = ctypes.create_string_buffer(_LANGUAGE_BYTES)
    raw.FPDFCatalog_GetLanguage(pdf, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), _LANGUAGE_BYTES)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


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
