"""Read the text of a Word, Excel or PowerPoint file, with its notes and comments."""

import re
from typing import cast
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import office_oxide

from onefold.crawler.content.formats.converted import add_html
from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.formats.packages import add_properties

_CELL_END = re.compile(r"[\t\n]+")


def read_office(package: ZipFile, content: bytes, suffix: str) -> Draft:
    draft = Draft()
    add_properties(draft, package, "docProps/core.xml")
    try:
        with _opened(content, suffix) as file:
            if suffix == "xlsx":
                _add_sheets(draft, package, file.plain_text())  # its HTML ends at a sheet's 10,000th row
            else:
                add_html(draft, file.to_html())
    except office_oxide.OfficeOxideError as error:
        raise BadZipFile from error
    return draft


def office_html(content: bytes, suffix: str) -> str:
    return _opened(content, suffix).to_html()


def _opened(content: bytes, suffix: str) -> office_oxide.Document:
    return office_oxide.Document.from_bytes(content, cast("office_oxide._native.FormatName", suffix))


def _add_sheets(draft: Draft, package: ZipFile, text: str) -> None:
    """In `text`, each sheet begins with its name, after an empty line."""
    workbook = ElementTree.fromstring(package.read("xl/workbook.xml"))
    names = {sheet.get("name", "").strip() for sheet in workbook.iterfind(".//{*}sheet")}
    for part in text.split("\n\n"):
        cells = _CELL_END.split(part.strip())
        if cells[0] in names:
            names.remove(name := cells.pop(0))
            if cells:
                draft.add(name, level=2)
        for cell in cells:
            draft.add(cell)
    for part in package.namelist():
        if part.startswith("xl/worksheets/_rels/") and part.endswith(".rels"):
            relations = ElementTree.fromstring(package.read(part))
            draft.links += [
                to.get("Target", "") for to in relations if to.get("Type", "").endswith("/hyperlink")
            ]
