"""Read the text of a Word, Excel or PowerPoint file, with its notes and comments."""

import io
from typing import cast
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import office_oxide

from onefold.crawler.content.formats.converted import add_html
from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.formats.packages import add_properties
from onefold.crawler.content.formats.shown import Parts, as_shown


def read_office(package: ZipFile, content: bytes, suffix: str) -> Draft:
    draft = Draft()
    add_properties(draft, package, "docProps/core.xml")
    parts, content = _shown(package, content, suffix)
    try:
        with _opened(content, suffix) as file:
            if suffix == "xlsx":
                _add_sheets(draft, parts, file.plain_text())  # its HTML ends at a sheet's 10,000th row
            else:
                add_html(draft, file.to_html())
    except office_oxide.OfficeOxideError as error:
        raise BadZipFile from error
    return draft


def office_html(content: bytes, suffix: str) -> str:
    return _opened(_shown(ZipFile(io.BytesIO(content)), content, suffix)[1], suffix).to_html()


def _shown(package: ZipFile, content: bytes, suffix: str) -> tuple[Parts, bytes]:
    """The converter shows a Word file rightly, unless it has equations."""
    texts = (name for name in package.namelist() if name.startswith("word/") and name.endswith(".xml"))
    is_right = suffix == "docx" and not any(b"<m:oMath" in package.read(name) for name in texts)
    return ({}, content) if is_right else as_shown(package)


def _opened(content: bytes, suffix: str) -> office_oxide.Document:
    return office_oxide.Document.from_bytes(content, cast("office_oxide._native.FormatName", suffix))


def _add_sheets(draft: Draft, parts: Parts, text: str) -> None:
    """In `text`, each sheet begins with its name, after an empty line."""
    workbook = ElementTree.fromstring(parts["xl/workbook.xml"])
    names = {sheet.get("name", "").strip() for sheet in workbook.iterfind(".//{*}sheet")}
    for part in text.split("\n\n"):
        rows = part.strip("\n").split("\n")
        if rows[0].strip() in names:
            names.remove(name := rows.pop(0).strip())
            if any(map(str.strip, rows)):
                draft.add(name, level=2)
        for row in rows:
            for cell in row.split("\t"):
                draft.begin_cell()
                draft.add(cell)
            draft.end_row()
    for part, content in parts.items():
        if part.startswith("xl/worksheets/_rels/") and part.endswith(".rels"):
            relations = ElementTree.fromstring(content)
            draft.links += [
                to.get("Target", "") for to in relations if to.get("Type", "").endswith("/hyperlink")
            ]
