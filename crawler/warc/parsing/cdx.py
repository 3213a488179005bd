"""Reads the indexes of archives: CDX, CDXJ and the JSON that CDX servers answer with, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import read_bom

from onefold.crawler.warc.parsing.fields import Digest, parse_date, parse_digest
from onefold.crawler.warc.parsing.source import GZIP_MAGIC
from onefold.store.errors import UsageError

_LINE_LIMIT = 2**20
_TITLE_LINES = 100
_USUAL_COLUMNS = ["", "timestamp", "url", "mime", "", "digest"]
_LETTERS = {"a": "url", "b": "timestamp", "m": "mime", "k": "digest"}
_NAMES = {"original": "url", "mimetype": "mime"}
_CDXJ = re.compile(r"\S+\s+(\d+)\s+(\{.*)")
_SEPARATOR = re.compile(r"[\t ,;|]")


class CdxEntry(NamedTuple):
    url: str
    time: float
    digest: Digest | None
    label: str  # The digest as its archive is likely to spell it.
    is_revisit: bool


class BadLine(NamedTuple):
    number: int


def read_index(path: Path) -> Iterator[CdxEntry | BadLine]:
    layout = _CdxColumns()
    begun = False
    for number, line in enumerate(_lines(path), 1):
        if not line.strip(',;|\t "[]') or line.startswith(("!", "@", "#")):
            continue
        if entry := _entry(layout.fields(line)):
            begun = True
            yield entry
        elif layout.learn(line):
            begun = True
            if missing := {"url", "timestamp", "digest"} - set(layout.columns):
                raise UsageError(f"{path} has no {min(missing)} column. Name the WARC files that it indexes.")
        elif begun:
            yield BadLine(number)
        elif number > _TITLE_LINES:
            break
    if not path.stat().st_size:
        raise UsageError(f"{path} is empty. Name an earlier crawl's archive or its index.")
    if not begun:
        raise UsageError(
            f"{path} is not a WARC or ARC file, nor a CDX or CDXJ index. "
            "Name an earlier crawl's archive or its index."
        )


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        raw = gzip.GzipFile(fileobj=file) if file.peek(3).startswith(GZIP_MAGIC) else file
        try:
            with io.TextIOWrapper(raw, read_bom(raw.peek(4))[0] or "utf-8", errors="replace") as text:
                while line := text.readline(_LINE_LIMIT):
                    yield line.strip().strip("\ufeff\x1a").replace("\u00a0", " ")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UsageError(f"{path} is damaged ({error}). Copy it or index its archives again.") from error


class _CdxColumns:
    """The columns and the separator of an index, as its latest header line gave them."""

    def __init__(self) -> None:
        self.columns = _USUAL_COLUMNS
        self._separator = " "

    def learn(self, line: str) -> bool:
        """Takes the line as a header if it is one."""
        words = [word for word in re.split(r'[\s,;|"\[\]]+', line) if word]
        if len(words) > 1 and words[0].upper() == "CDX" and all(len(word) == 1 for word in words[1:]):
            self.columns = [_LETTERS.get(letter, "") for letter in words[1:]]
        elif "timestamp" in (names := [word.lower() for word in words]) and _NAMES.keys() & names:
            self.columns = [_NAMES.get(name, name) for name in names]
        else:
            return False
        separator = _SEPARATOR.search(line)
        self._separator = separator[0] if separator else " "
        return True

    def fields(self, line: str) -> dict[str, object]:
        try:
            if cdxj := _CDXJ.match(line):
                return {**json.loads(cdxj[2]), "timestamp": cdxj[1]}
            if line.startswith("{"):
                return dict(json.loads(line))
            return dict(zip(self.columns, self._cells(line), strict=False))
        except (ValueError, RecursionError, csv.Error):
            return {}

    def _cells(self, line: str) -> list[str]:
        if line.startswith("["):
            return list(json.loads(f"[{line.strip('[],')}]"))
        if self._separator in " \t":
            return line.split()
        return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))


def _entry(fields: dict[str, object]) -> CdxEntry | None:
    url, stamp, label, mime = (
        str(fields.get(name, "")).strip() for name in ("url", "timestamp", "digest", "mime")
    )
    time = parse_date(stamp)
    digest = parse_digest(label)
    if time is None or ":" not in url or not url.isprintable() or (digest is None and label not in ("", "-")):
        return None
    if digest and ":" not in label:
        label = f"{digest.algorithm}:{label}"
    return CdxEntry(url.strip("<>"), time, digest, label, mime.lower() == "warc/revisit")
