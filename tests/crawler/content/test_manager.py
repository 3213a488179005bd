import gzip
import hashlib
import random
import re
import zlib

import brotli
import pytest
import zstandard
from w3lib.encoding import html_to_unicode

from tests.crawler.content.pages import document_of, links_of, pdf_of, reading_of, timeless
from tests.site import prose

PAGE = b"<h1>Copper</h1><p>kettle</p>"
UNDECLARED = html_to_unicode(None, PAGE)[0]
CODINGS = [
    ("gzip", gzip.compress),
    ("X-GZIP", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("gzip, gzip", lambda data: gzip.compress(gzip.compress(data))),
    ("br", brotli.compress),
    ("zstd", zstandard.compress),
    ("br, identity, zstd", lambda data: zstandard.compress(brotli.compress(data))),
]


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_content_codings(coding, compress):
    headers = {"Content-Encoding": coding}
    body = compress(PAGE)
    reading, plain = reading_of(body, headers=headers), reading_of(PAGE)
    assert (reading.checksum, reading.text) == (plain.checksum, plain.text)
    assert reading.digest == reading.body_key[:20] == hashlib.sha1(body).digest()
    assert reading_of(body[:-3], headers=headers).failure == "encoding"

    bomb = compress(b" " * 3_000_000)
    reading = reading_of(bomb, headers=headers, limits={"body_bytes": 2_999_999})
    assert (reading.excluded, reading.body_key[:20]) == ("limit", hashlib.sha1(bomb).digest())
    assert "crawl.limits.body_bytes" in reading.detail
    assert reading_of(bomb, headers=headers, limits={"body_bytes": 3_000_000}).excluded == "empty"


def test_an_empty_body_has_a_digest_and_no_key():
    reading = reading_of(b"", status=304)
    assert (reading.digest, reading.body_key) == (hashlib.sha1(b"").digest(), b"")


@pytest.mark.parametrize(
    ("text", "encoding", "media_type", "head"),
    [
        ("самовар", "cp1251", "text/html", "<meta charset=windows-1251>"),
        ("喆", "gbk", "text/html", "<meta charset=gb2312>"),
        ("“café”", "cp1252", 'TEXT/HTML; Charset="ISO-8859-1"', "<meta charset=utf-8>"),
        ("самовар", "utf-16", "text/html; charset=latin1", ""),
        ("самовар", "koi8-r", "text/plain; charset=koi8-r", ""),
    ],
)
def test_text_is_decoded_as_in_a_browser(text, encoding, media_type, head):
    assert document_of((head + text).encode(encoding), media_type=media_type).blocks == [text]


def test_html5lib_encoding_cases(shared):
    """Each case reads as it does with its expected encoding named in the header."""
    different, count = [], 0
    for path in sorted((shared / "formats/encoding").glob("*.dat")):
        cases = re.findall(rb"#data\n(.*?\n)#encoding\n(\S+)", path.read_bytes(), re.DOTALL)
        for number, (data, label) in enumerate(cases, 1):
            count += 1
            named = f"text/html; charset={label.decode()}"
            assert timeless(reading_of(data)) == timeless(reading_of(data, media_type=named))
            expected, found = html_to_unicode(named, data)[0], html_to_unicode(None, data)[0]
            if found != expected and (expected, found) != ("cp1252", UNDECLARED):
                different.append(f"{path.stem}:{number}")
    assert count == 82
    # w3lib picks another label here: it skips a <meta> in a script or style, and obeys some malformed ones.
    assert different == ["tests1:12", "tests1:13", "tests1:55", "tests1:56", "tests1:57", "tests2:5"]


def test_a_panic_in_a_library_costs_one_page():
    assert reading_of(b"<p>Oak<meta").failure in (None, "parse")


@pytest.mark.parametrize(
    ("body", "declared", "media_type", "excluded"),
    [
        (b"\n <!DOCTYPE html><p>Oak", "", "text/html", None),
        (b"<P>Oak", "*/*", "text/html", None),
        (b"Oak", "nonsense", "text/plain", None),
        (b"<html><p>Oak", "text/plain", "text/plain", None),
        (b"<html><p>Oak", "text/plain, text/html", "text/html", None),
        (b"<?xml version='1.0'?><html><p>Oak</p></html>", "text/xml", "application/xhtml+xml", None),
        (pdf_of(["Oak"]), "application/octet-stream", "application/pdf", None),
        (b"\x89PNG\r\n\x1a\n\0\0", "", "application/octet-stream", "type"),
        (b"\x89PNG\r\n\x1a\n\0\0", "text/plain", "application/octet-stream", "type"),
        (b"<html><p>Oak", "image/png", "image/png", "type"),
        (gzip.compress(b"<p>Oak"), "application/gzip", "application/gzip", "type"),
    ],
    ids=range(11),
)
def test_media_types(body, declared, media_type, excluded):
    reading = reading_of(body, media_type=declared)
    assert (reading.media_type, reading.excluded, reading.failure) == (media_type, excluded, None)


def test_compressed_bytes_are_never_text():
    assert reading_of(gzip.compress(prose(1).encode()), media_type="text/html").excluded == "type"


def test_xhtml_closes_its_empty_elements():
    markup = (
        "<html><head><title/><script src='a/b'/></head><body><p>one<br/><![CDATA[a <b>]]></p></body></html>"
    )
    assert document_of(markup, media_type="application/xhtml+xml").blocks == ["one", "a <b>"]


def test_one_text_is_the_same_in_html_plain_text_and_pdf():
    lines = ["A copper kettle boils water faster than an iron one,", "and it lasts for a lifetime."]
    page = reading_of(f"<h1>Kettles</h1><p>{' '.join(lines)}</p>")
    plain = reading_of("\ufeffKettles\r\n=======\r\n\r\n" + "\r\n".join(lines), media_type="text/plain")
    pdf = reading_of(pdf_of(["Kettles", *lines]), media_type="application/pdf")
    assert page.text == plain.text == pdf.text != b""
    assert page.title == plain.title == pdf.title == "Kettles"


def test_a_pdf_gives_its_title_date_and_links():
    reading = reading_of(pdf_of(["Oak"], title="Trees", link="/elm"), media_type="application/pdf")
    assert (reading.title, reading.date, list(links_of(reading))) == ("Trees", 1577923200, ["/elm"])


def test_a_damaged_pdf_is_a_failure_and_keeps_its_body():
    reading = reading_of(b"%PDF-1.4 junk", media_type="application/pdf")
    assert (reading.failure, reading.detail) == ("parse", "The PDF is damaged.")
    assert reading.body_key[:20] == hashlib.sha1(b"%PDF-1.4 junk").digest()


@pytest.mark.parametrize(
    ("role", "media_type", "body"),
    [("asset", "text/plain", "Oak"), ("asset", "text/html", "var oak"), ("page", "image/png", "PNG")],
)
def test_an_asset_is_known_by_its_checksum(role, media_type, body):
    reading = reading_of(body, media_type=media_type, role=role, assets=True)
    assert (reading.text, reading.document_key, reading.excluded) == (reading.checksum[:12], b"", None)


def test_an_asset_that_is_a_page_is_read_as_one():
    assert document_of(PAGE, role="asset", assets=True).blocks == ["Copper", "kettle"]


def test_no_jumble_of_markup_fails():
    tags = """main nav h1 h2 p div a li ul table td pre article header footer noscript button span svg time
        select frameset head title b textarea template slot form option dt img x-card"""
    traits = ["", "", " href=#a", " href=/", " hidden", " class=toc", " class=content", " class=comments"]
    traits += [" class=entry-content", " class=ad", " class=menu", " role=main", " class=logo"]
    traits += [" shadowrootmode=open", " id=S:0 hidden", " id=B:0", " data-pagefind-ignore", " class=related"]
    texts = ["Oak", " ", "Next", "¶", "© 2020", "We use cookies", prose(1, 70), "<br>", "<script></script>"]
    texts += ["<!--googleoff: all-->", "<!--googleon: all-->", "£3", "<input type=password>"]
    rng = random.Random(1)
    for _ in range(3000):
        pieces = [
            rng.choice([f"<{tag}{rng.choice(traits)}>", f"</{tag}>", rng.choice(texts)])
            for tag in rng.choices(rng.sample(tags.split(), 8), k=rng.randrange(40))
        ]
        assert reading_of("".join(pieces), assets=True).failure is None, "".join(pieces)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_ignores_a_charset_that_it_quotes(encoding):
    text = 'Write <meta charset="koi8-r"> in the café, déjà vu.'
    assert document_of(text.encode(encoding), media_type="text/plain").blocks == [text]


def test_so_does_markdown():
    text = 'Write `<meta charset="koi8-r">` in the café.'
    assert document_of(text, media_type="text/markdown").text.endswith("café.")


def test_plain_text_may_hold_a_vertical_tab_and_a_ctrl_z():
    assert document_of(b"Oak,\x0belm.\r\n\x1a", media_type="text/plain").text == "Oak, elm."
