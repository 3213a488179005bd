"""Checks the file that an export is to write: its format, and whether it may be replaced."""

import gzip
import re
import zlib
from enum import Enum
from pathlib import Path

from onefold.store.errors import UsageError

_HEAD_BYTES = 64 * 1024
# This matches the start of a .csv, .jsonl or .warc of ours, or an empty file.
_EXPORT = re.compile(
    rb"""(?:\xef\xbb\xbf)?url,state,reason,fetched,status,
       | \{"url":"[^"]*",(?:"title":"(?:[^"\\]|\\.)*+","text":"|"removed":true\}\n)
       | WARC/1\.1\r\n(?:.+\r\n)+\r\nsoftware:\ Onefold/
       | \Z""",
    re.VERBOSE,
)


class ExportFormat(Enum):
    """The values are the endings of a file's name."""

    URLS = (".csv",)
    PAGES = (".jsonl",)
    ARCHIVE = (".warc.gz", ".warc")


def format_named_by(target: Path) -> ExportFormat:
    for form in ExportFormat:
        if target.name.lower().endswith(form.value):
            return form
    raise UsageError(f"Cannot tell which format {target} should have. End it in .csv, .jsonl or .warc.gz.")


def require_replaceable(target: Path) -> None:
    """An export replaces an earlier export, and nothing that the user made."""
    if target.exists() and not target.is_dir() and not (target.is_file() and _is_export(target)):
        raise UsageError(
            f"{target} exists, and is not an export of Onefold's. Remove it, or name another file."
        )


def _is_export(path: Path) -> bool:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return bool(_EXPORT.match(file.read(_HEAD_BYTES)))
    except (OSError, EOFError, zlib.error):
        return False
