"""Make responses and read them, for the content manager's tests."""

import msgspec

from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Response
from onefold.crawler.settings import CrawlSettings, Limits
from onefold.store.documents import unpack_document
from onefold.store.lmdb.packing import unpack

URL = "http://site.test/dir/page?x=1"
NOW = 1_700_000_000.0


def response_of(body="", *, media_type="text/html", headers=(), url=URL, status=200, **fields):
    headers = list(headers.items() if isinstance(headers, dict) else headers)
    if media_type:
        headers.insert(0, ("Content-Type", media_type))
    return Response(url, NOW, status, "", headers, body.encode() if isinstance(body, str) else body, **fields)


def reading_of(body="", *, limits=None, **parts):
    """`parts` are settings of the crawl, and parts of the response."""
    given = {name: parts.pop(name) for name in CrawlSettings.__struct_fields__ if name in parts}
    settings = CrawlSettings(limits=Limits(**limits or {}), **given)
    return read(response_of(body, **parts), ReadOptions.of(settings))


def document_of(body, **parts):
    reading = reading_of(body, **parts)
    assert reading.packed_document, reading.detail
    return unpack_document(reading.packed_document)


def links_of(reading):
    """Each target, without the test site's origin, and its flags."""
    targets = (url.removeprefix("http://site.test") for url in reading.link_urls)
    return dict(zip(targets, reading.link_flags, strict=True))


def anchors_of(reading):
    return dict(zip(links_of(reading), unpack(reading.anchor_texts).decode().split("\n"), strict=True))


def timeless(reading):
    """Without what depends on where and when it was read."""
    return msgspec.structs.replace(reading, cpu=0.0, compressed_document=b"")


def pdf_of(lines, *, title="", link=""):
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    stream = f"BT /F1 10 Tf 14 TL 40 750 Td {shown} ET"
    annotations = f"/Annots [<</Subtype /Link /Rect [0 0 9 9] /A <</S /URI /URI ({link})>>>>]" if link else ""
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R {annotations} "
        "/Resources <</Font <</F1 <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        f"<</Title ({title}) /CreationDate (D:20200102030405Z)>>",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R /Info 5 0 R>>\n%%EOF\n".encode()
