"""Small archives that a test writes by hand, and a reading of ours by warcio."""

import base64
import gzip
import hashlib
import uuid
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator

from tests.site import html, prose

IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"


def sha1(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def page(seed, **parts):
    return html(f"{seed} {prose(seed)}", title=seed, **parts).encode()


def head(status=200, headers=None):
    lines = [
        f"{name}: {value}\r\n" for name, value in ({"Content-Type": "text/html"} | (headers or {})).items()
    ]
    return f"HTTP/1.1 {status} Status\r\n{''.join(lines)}\r\n".encode("latin-1")


def record(kind, url, block, *, day=1, fields=None):
    """A field set to None is left out."""
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, f'{kind}{url}{day}')}>",
        "WARC-Target-URI": url,
        "WARC-Date": f"2024-01-{day:02}T00:00:00Z",
        "WARC-Block-Digest": sha1(block),
        "Content-Length": len(block),
    } | (fields or {})
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"WARC/1.1\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def response(url, body, *, day=1, status=200, headers=None, fields=None):
    fields = {"WARC-Payload-Digest": sha1(body)} | (fields or {})
    return record("response", url, head(status, headers) + body, day=day, fields=fields)


def revisit(url, body, *, day=2, block=None, fields=None):
    fields = {"WARC-Profile": IDENTICAL, "WARC-Payload-Digest": sha1(body)} | (fields or {})
    return record("revisit", url, head() if block is None else block, day=day, fields=fields)


def zipped(records):
    return [gzip.compress(one, mtime=0) for one in records]


def save(path, *records):
    path.write_bytes(b"".join(zipped(records) if path.suffix == ".gz" else records))
    return path


class Written(NamedTuple):
    kind: str
    url: str
    fields: object
    http: object
    payload: bytes


def written(path):
    """The records after warcinfo, whose digests must all be right."""
    with path.open("rb") as file:
        records = [
            Written(
                r.rec_type,
                r.rec_headers["WARC-Target-URI"],
                r.rec_headers,
                r.http_headers,
                r.raw_stream.read(),
            )
            for r in ArchiveIterator(file, check_digests="raise")
        ]
    assert records[0].kind == "warcinfo"
    return records[1:]
