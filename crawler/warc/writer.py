"""Writes captures as WARC 1.1 records."""

import json
import uuid
from io import BytesIO
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from onefold.crawler.settings import CrawlSettings
from onefold.crawler.warc.parsing.exchanges import (
    ASSETS_FIELD,
    CREDENTIALS_FIELD,
    FAILURE_FIELD,
    RENDERING_FIELD,
    ROLE_FIELD,
)
from onefold.crawler.warc.parsing.fields import Digest, digest_of, warc_date
from onefold.crawler.warc.parsing.http import stated_length, write_head
from onefold.store.archive.payloads import Original
from onefold.store.reasons import Failure
from onefold.store.records import Capture, header

_VERSION = "WARC/1.1"
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"
_TRUNCATIONS: dict[str | None, str] = {
    None: "length",
    Failure.LIMIT: "length",
    Failure.TIMEOUT: "time",
    Failure.TRUNCATED: "unspecified",
}
_HTTP = "application/http; msgtype=response"


class _VerbatimHead:
    """Stands in for warcio's HTTP headers, which respell every value that is not ASCII."""

    def __init__(self, head: bytes) -> None:
        self.headers_buff = head

    def compute_headers_buffer(self, _filter: object) -> None:
        """warcio calls this to fill `headers_buff`, which is filled already."""


class ArchiveWriter:
    def __init__(self, file: BinaryIO, name: str, *, gzipped: bool, with_assets: bool) -> None:
        self._warc = WARCWriter(file, gzip=gzipped, warc_version=_VERSION)
        about = {
            "software": CrawlSettings().user_agent,
            "format": "WARC File Format 1.1",
            "conformsTo": _SPECIFICATION,
            ASSETS_FIELD: "yes" if with_assets else "no",
        }
        info = self._warc.create_warcinfo_record("".join(filter(str.isprintable, name)), about)
        self._info_id = info.rec_headers.get_header("WARC-Record-ID")
        self._warc.write_record(info)

    def response(self, capture: Capture, payload: bytes) -> Original:
        label = (Digest("sha1", capture.digest) if payload else digest_of(b"")).label
        fields = {"WARC-Payload-Digest": label}
        if capture.truncated:
            fields["WARC-Truncated"] = _TRUNCATIONS.get(capture.failure, "disconnect")
            if capture.failure:
                fields[FAILURE_FIELD] = capture.failure
        elif len(payload) < capture.size or (payload and _is_partial(capture)):
            fields["WARC-Truncated"] = "unspecified"
        head = write_head(capture.status_line, capture.headers, len(payload))
        record_id = self._write("response", capture, fields, head, payload)
        return Original(capture.url, warc_date(capture.time), label, record_id)

    def rendering(self, capture: Capture, payload: bytes) -> None:
        """Writes a rendered page as a conversion record, which replay tools ignore. No server sent it."""
        fields = {"Content-Type": "text/html; charset=utf-8", RENDERING_FIELD: json.dumps(capture.headers)}
        self._write("conversion", capture, fields, b"", payload)

    def revisit(self, capture: Capture, original: Original | None) -> None:
        """Writes a revisit.

        Without `original`, it names only the digest, by which a reader can resolve it.
        """
        fields = {"WARC-Profile": _PROFILES + "identical-payload-digest"}
        fields |= _reference(original) if original else {"WARC-Payload-Digest": _label(capture)}
        size = capture.size or stated_length(capture.headers) or 0
        head = write_head(capture.status_line, capture.headers, size) if capture.status else b""
        self._write("revisit", capture, fields, head)

    def not_modified(self, capture: Capture, original: Original | None) -> None:
        """Writes a 304 with an empty block. Replay tools would serve a stored 304, and show no page."""
        fields = {"WARC-Profile": _PROFILES + "server-not-modified"}
        if original:
            fields |= _reference(original)
        for name in ("Etag", "Last-Modified"):
            if (value := header(capture.headers, name.lower())) and value.isprintable():
                fields[f"WARC-{name}"] = value
        self._write("revisit", capture, fields, b"")

    def _write(
        self, kind: str, capture: Capture, fields: dict[str, str], head: bytes, payload: bytes = b""
    ) -> str:
        record_id = f"<urn:uuid:{uuid.uuid4()}>"
        headers = {
            "WARC-Type": kind,
            "WARC-Record-ID": record_id,
            "WARC-Date": warc_date(capture.time),
            "WARC-Target-URI": capture.url,
            "WARC-Warcinfo-ID": self._info_id,
            ROLE_FIELD: capture.role,
            **({CREDENTIALS_FIELD: "yes"} if capture.with_credentials else {}),
            **fields,
        }
        warc_head = StatusAndHeaders("", list(headers.items()), protocol=_VERSION)
        http_head, media_type = (_VerbatimHead(head), _HTTP) if head else (None, fields.get("Content-Type"))
        size = len(payload)
        self._warc.write_record(
            ArcWarcRecord(
                "warc", kind, warc_head, BytesIO(payload), http_head, media_type, size, payload_length=size
            )
        )
        return record_id


def _label(capture: Capture) -> str:
    return Digest("sha1", capture.digest).label


def _is_partial(capture: Capture) -> bool:
    """Whether an imported archive held only the start of the payload."""
    return capture.imported and capture.size < (stated_length(capture.headers) or 0)


def _reference(original: Original) -> dict[str, str]:
    fields = {
        "WARC-Payload-Digest": original.label,
        "WARC-Refers-To-Target-URI": original.url,
        "WARC-Refers-To-Date": original.date,
    }
    return fields | {"WARC-Refers-To": original.record_id} if original.record_id else fields
