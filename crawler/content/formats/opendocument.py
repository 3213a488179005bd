"""Read an OpenDocument text, spreadsheet or presentation, as a stream: a sheet's markup can be vast."""

from xml.etree import ElementTree
from zipfile import ZipFile

from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.formats.packages import add_properties

_SPACES = frozenset(("s", "tab", "line-break"))
_UNSHOWN = frozenset(("tracked-changes", "note-citation", "binary-data", "hidden-text"))
_CELLS = frozenset(("table-cell", "covered-table-cell"))
_LABELS = ("svg-compatible:1.0}title", "svg-compatible:1.0}desc")
_CHUNK = 1 << 16


def is_encrypted(package: ZipFile) -> bool:
    manifest = "META-INF/manifest.xml"
    return manifest in package.namelist() and b":encryption-data" in package.read(manifest)


def read_opendocument(package: ZipFile, suffix: str) -> Draft:
    draft = Draft()
    add_properties(draft, package, "meta.xml")
    _read_part(draft, package, "content.xml", suffix)
    if suffix == "odt" and "styles.xml" in package.namelist():
        margins = Draft()
        _read_part(margins, package, "styles.xml", suffix)
        draft.margins = margins.blocks
    return draft


def _read_part(draft: Draft, package: ZipFile, name: str, suffix: str) -> None:
    parser = ElementTree.XMLParser(target=_TextCollector(draft, names_sheets=suffix == "ods"))
    with package.open(name) as part:
        while chunk := part.read(_CHUNK):
            parser.feed(chunk)
    parser.close()


class _TextCollector:
    def __init__(self, draft: Draft, *, names_sheets: bool) -> None:
        self._draft = draft
        self._names_sheets = names_sheets
        self._open: list[tuple[int, list[str]]] = []  # paragraphs, with levels; a footnote's lie within one
        self._ended: list[tuple[str, int]] = []  # Inner paragraphs wait here until the outermost ends.
        self._in_title = False
        self._unshown = 0  # depth within an element that readers do not see
        self._style = ""  # the one being defined
        self._hiding_styles: set[str] = set()
        self._hidden_columns: list[range] = []
        self._column = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = _local(tag)
        stated = {_local(key): value for key, value in attributes.items()}
        if self._unshown or self._hides(name, stated):
            self._unshown += 1
        elif name == "annotation":  # its author's name, initials and date belong to no paragraph
            self._open.append((0, []))
        elif name in _CELLS:
            self._draft.begin_cell()
        elif name == "h":
            level = stated.get("outline-level", "")
            self._open.append((int(level) if level in set("123456789") else 1, []))
        elif name == "p" or tag.endswith(_LABELS):
            self._open.append((2 if self._in_title else 0, []))
        elif name in _SPACES:
            self.data(" ")
        elif name == "a":
            self._draft.links.append(stated.get("href", ""))
        elif name == "frame":
            self._in_title = stated.get("class") == "title"
        elif name == "table" and self._names_sheets:
            self._draft.add(stated.get("name", ""), level=2)

    def _hides(self, name: str, stated: dict[str, str]) -> bool:
        """Whether the author hid an element. Styles and columns say so before the elements come."""
        is_hidden = stated.get("display") in ("none", "false") or stated.get("visibility") in (
            "hidden",
            "collapse",
        )
        if name == "style":
            self._style = stated.get("name", "")
        elif name.endswith("-properties") and is_hidden:
            self._hiding_styles.add(self._style)
        elif name in ("table", "table-row"):
            self._column = 0
            self._hidden_columns = [] if name == "table" else self._hidden_columns
        elif name == "table-column" or name in _CELLS:
            first, self._column = self._column, self._column + int(stated.get("number-columns-repeated", 1))
            if is_hidden:
                self._hidden_columns.append(range(first, self._column))
            is_hidden = any(first in each and self._column - 1 in each for each in self._hidden_columns)
        return is_hidden or name in _UNSHOWN or stated.get("style-name") in self._hiding_styles

    def data(self, text: str) -> None:
        if self._open and not self._unshown:
            self._open[-1][1].append(text)

    def end(self, tag: str) -> None:
        name = _local(tag)
        if self._unshown:
            self._unshown -= 1
        elif name == "frame":
            self._in_title = False
        elif tag.endswith(_LABELS):
            self._draft.labels.append("".join(self._open.pop()[1]))
        elif name in ("p", "h"):
            self._end_paragraph()
        elif name == "annotation":
            self._open[-1][1].clear()
            self._end_paragraph()
        elif name == "table-row":
            self._draft.end_row()

    def _end_paragraph(self) -> None:
        level, pieces = self._open.pop()
        if self._open:
            self._ended.append(("".join(pieces), level))
            return
        for text, its_level in (("".join(pieces), level), *self._ended):
            self._draft.add(text, its_level)
        self._ended.clear()


def _local(name: str) -> str:
    return name.rpartition("}")[2]
