"""Office files are ZIP packages. Which kind one is, what its properties say, and why it may be unreadable."""

import io
import zlib
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from onefold.crawler.content.formats.drafts import Draft
from onefold.crawler.content.media import BINARY

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."


class PackageKind(NamedTuple):
    suffix: str
    media_type: str
    name: str
    folder: str = ""  # The folder of its parts. OpenDocument has none, and states its type instead.


KINDS = (
    PackageKind("docx", f"{_OFFICE}wordprocessingml.document", "Word document", "word/"),
    PackageKind("xlsx", f"{_OFFICE}spreadsheetml.sheet", "Excel workbook", "xl/"),
    PackageKind("pptx", f"{_OFFICE}presentationml.presentation", "PowerPoint presentation", "ppt/"),
    PackageKind("odt", f"{_OPEN}text", "OpenDocument text"),
    PackageKind("ods", f"{_OPEN}spreadsheet", "OpenDocument spreadsheet"),
    PackageKind("odp", f"{_OPEN}presentation", "OpenDocument presentation"),
)
DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    KeyError,  # a part is missing
    ValueError,
    NotImplementedError,  # an unknown compression
    ElementTree.ParseError,
)
"""What reading a damaged package raises."""

_ZIP = b"PK\x03\x04"
_FIRST_NAME = 30  # where the name of a ZIP file's first member begins
_FIRST_PARTS = (
    b"[Content_Types]",
    b"_rels/",
    b"docProps/",
    b"word/",
    b"xl/",
    b"ppt/",
    b"mimetypeapplication/vnd",
)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def kind_of(media_type: str, url: str, content: bytes) -> PackageKind | None:
    """By its parts, since servers call these files anything; if it cannot be opened, by its type or name."""
    if not content.startswith((_ZIP, _COMPOUND_FILE)):
        return _named(media_type, url if media_type == BINARY else "")
    try:
        with ZipFile(io.BytesIO(content)) as package:
            return _kind_by_parts(package) or _named(media_type, "")
    except DAMAGE:
        return _named(media_type, url) or (KINDS[0] if is_encrypted_office_file(content) else None)


def may_be_package(media_type: str, url: str, start: bytes) -> bool:
    """Whether a body that begins so is worth downloading to its end."""
    is_zip = start.startswith(_ZIP)
    if is_zip and start.startswith(_FIRST_PARTS, _FIRST_NAME):
        return True
    return (is_zip or start.startswith(_COMPOUND_FILE)) and _named(media_type, url) is not None


def _named(media_type: str, url: str) -> PackageKind | None:
    suffix = url.partition("?")[0].rpartition(".")[2].lower()
    return next(
        (kind for kind in KINDS if media_type.startswith(kind.media_type) or suffix == kind.suffix), None
    )


def _kind_by_parts(package: ZipFile) -> PackageKind | None:
    names = package.namelist()
    if "[Content_Types].xml" in names:
        return next((k for k in KINDS if k.folder and any(name.startswith(k.folder) for name in names)), None)
    if "mimetype" in names and not is_locked_zip(package):
        with package.open("mimetype") as stated:
            return _named(stated.read(100).decode("latin-1"), "")
    return None


def is_encrypted_office_file(content: bytes) -> bool:
    """Office wraps a package that it encrypts in a compound file."""
    return content.startswith(_COMPOUND_FILE) and _ENCRYPTED_STREAM in content


def is_locked_zip(package: ZipFile) -> bool:
    return any(part.flag_bits & 1 for part in package.infolist())


def markup_bytes(package: ZipFile) -> int:
    return sum(part.file_size for part in package.infolist() if part.filename.endswith((".xml", ".rels")))


def has_pictures(package: ZipFile) -> bool:
    return any("/media/" in name or name.startswith("Pictures/") for name in package.namelist())


def add_properties(draft: Draft, package: ZipFile, part: str) -> None:
    """Both standards use Dublin Core. The creation date comes last: it is often the template's."""
    if part not in package.namelist():
        return
    elements = ElementTree.fromstring(package.read(part)).iter()
    stated = [(element.tag.rpartition("}")[2], element.text or "") for element in elements]
    named = dict(stated)
    draft.title = named.get("title", "")
    draft.language = named.get("language", "")
    draft.description = named.get("description", "")
    draft.dates = [named[name] for name in ("modified", "date", "created", "creation-date") if name in named]
    draft.labels += [text for name, text in stated if name in ("subject", "keyword", "keywords")]
