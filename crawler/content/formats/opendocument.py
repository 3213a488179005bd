"""Read an OpenDocument text, spreadsheet or presentation, as a stream: a sheet's markup can be vast."""

from xml.etree import ElementTree
from zipfile import ZipFile

from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.formats.packages import add_properties

_SPACES = frozenset(("s", "tab", "line-break"))
_UNSHOWN = (
    "}tracked-changes",
    "}note-citation",
    "}binary-data",
    "/}creator",
    "/}date",
)  # the last of a comment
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
    parser = ElementTree.XMLParser(target=_Listener(draft, names_sheets=suffix == "ods"))
    with package.open(name) as part:
        while chunk := part.read(_CHUNK):
            parser.feed(chunk)
    parser.close()


class _Listener:
    def __init__(self, draft: Draft, *, names_sheets: bool) -> None:
        self._draft = draft
        self._names_sheets = names_sheets
        self._open: list[tuple[int, list[str]]] = []  # paragraphs, with levels; a footnote's lie within one
        self._ended: list[tuple[str, int]] = []  # those that follow the outermost, so as not to cut it
        self._in_title = False
        self._unshown = 0  # depth within an element that readers do not see

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = _local(tag)
        if self._unshown or tag.endswith(_UNSHOWN):
            self._unshown += 1
            return
        stated = {_local(key): value for key, value in attributes.items()}
        if name == "h":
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
