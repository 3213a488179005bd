import random

import pytest

from onefold.crawler.content.formats.packages import may_be_package
from onefold.store.documents import UNTITLED, Section
from tests.crawler.content.formats.office_files import (
    OFFICE,
    docx,
    lines,
    opendocument,
    package,
    paragraph,
    pdf,
    pptx,
    xlsx,
)
from tests.crawler.content.pages import document_of, links_of, reading_of

BINARY = "application/octet-stream"
FILES = {
    "docx": docx(paragraph("Kettles", 1) + paragraph("Copper") + paragraph("12"), "Stock"),
    "xlsx": xlsx({"Kettles": [("Copper", 12)], "Unused": []}, "Stock"),
    "pptx": pptx("Kettles", "Copper", notes="12", title="Stock"),
    "odt": opendocument(
        "text", "<text:h>Kettles</text:h><text:p>Copper</text:p><text:p>12</text:p>", "Stock"
    ),
    "ods": opendocument(
        "spreadsheet",
        '<table:table table:name="Kettles"><table:table-row table:number-rows-repeated="1000000">'
        "<table:table-cell><text:p>Copper</text:p></table:table-cell>"
        "<table:table-cell><text:p>12</text:p></table:table-cell></table:table-row></table:table>",
        "Stock",
    ),
    "odp": opendocument(
        "presentation",
        '<draw:page><draw:frame presentation:class="title"><text:p>Kettles</text:p></draw:frame>'
        "<draw:frame><text:p>Copper</text:p></draw:frame>"
        "<presentation:notes><draw:frame><text:p>12</text:p></draw:frame></presentation:notes></draw:page>",
        "Stock",
    ),
}


@pytest.mark.parametrize("media_type", [BINARY, "application/zip", "application/msword", "text/html", ""])
@pytest.mark.parametrize("suffix", FILES)
def test_an_office_file_is_read_whatever_the_server_calls_it(suffix, media_type):
    reading = reading_of(FILES[suffix], media_type=media_type)
    assert (reading.title, reading.date) == ("Stock", 1577923200)
    assert reading.media_type.startswith("application/vnd.")
    document = document_of(FILES[suffix], media_type=media_type)
    assert document.blocks == ["Kettles", "Copper", "12"]
    assert (document.headings, [section.start for section in document.sections]) == (["Kettles"], [0])
    assert document.language == "de-de"
    assert may_be_package(media_type, "http://site.test/get?id=1", FILES[suffix][:1024])


def test_one_text_is_the_same_in_every_format():
    text = "A copper kettle boils water faster than an iron one."
    readings = [
        reading_of(f"<h1>Kettles</h1><p>{text}</p>"),
        reading_of(pdf(lines("Kettles", text)), media_type=BINARY),
        reading_of(docx(paragraph("Kettles") + paragraph(text), "Word Document"), media_type=BINARY),
        reading_of(
            opendocument("text", f"<text:h>Kettles</text:h><text:p>{text}</text:p>"), media_type=BINARY
        ),
        reading_of(
            f"\ufeff# Kettles\r\n\r\n{text.replace('copper', '*copper*')}", media_type="text/markdown"
        ),
    ]
    assert {(reading.title, reading.text) for reading in readings} == {("Kettles", readings[0].text)}


def test_word_gives_whole_words_and_links_and_no_deleted_text():
    runs = "<w:r><w:t>ket</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>tle</w:t><w:br/></w:r>"
    changes = "<w:del><w:r><w:delText>iron</w:delText></w:r></w:del><w:ins><w:r><w:t>tin</w:t></w:r></w:ins>"
    link = '<w:hyperlink r:id="a"><w:r><w:t>&lt;b&gt;</w:t></w:r></w:hyperlink>'
    file = docx(f"<w:p>{runs}{changes}</w:p><w:p>{link}</w:p>", a=("hyperlink", "http://site.test/elm"))
    assert document_of(file, media_type=BINARY).blocks == ["kettle tin", "<b>"]
    assert list(links_of(reading_of(file, media_type=BINARY))) == ["/elm"]


def test_a_long_sheet_is_read_to_its_end():
    file = xlsx({"Parts": [(f"bolt{n}", n) for n in range(12_000)], "Tools": [("Parts", 1)]})
    document = document_of(file, media_type=BINARY)
    assert document.blocks[-5:] == ["bolt11999", "11999", "Tools", "Parts", "1"]
    assert document.headings == ["Parts", "Tools"]


def test_a_workbook_without_a_title_goes_by_its_file_name():
    file, url = xlsx({"Sheet1": [("Tea", 1)]}), "http://site.test/Price%20list.xlsx?v=2"
    assert reading_of(file, media_type=BINARY, url=url).title == "Price list"


def test_opendocument_notes_follow_their_paragraph_and_deleted_text_is_gone():
    body = """<text:tracked-changes><text:p>iron</text:p></text:tracked-changes>
    <text:p>A<text:s/>ket<text:span>tle</text:span><text:note><text:note-citation>1</text:note-citation>
    <text:p>Of copper</text:p></text:note><office:annotation><dc:creator>Ann</dc:creator>
    <text:p>Really?</text:p></office:annotation><text:a xlink:href="http://site.test/elm">boils</text:a>.</text:p>"""
    file = opendocument("text", body)
    assert document_of(file, media_type=BINARY).blocks == ["A kettle boils.", "Of copper", "Really?"]
    assert list(links_of(reading_of(file, media_type=BINARY))) == ["/elm"]


@pytest.mark.parametrize("media_type", ["text/markdown", "text/x-markdown", "text/plain", BINARY])
def test_markdown_gives_its_front_matter_structure_and_links(media_type):
    text = """---\ntitle: "Care"\ndate: 2020-01-02\nlang: fr\ntags:\n  - pots\n---
Intro, with [a link](other.md).\n\n## Use\n\n- one\n  - two\n\n| a | b |\n|-|-|\n| c | d |\n
```py\nif hot:\n    pour()\n```\n<script>secret</script>\n\n![A spout](spout.png)"""
    parts = {"media_type": media_type, "url": "http://site.test/care.md"}
    reading, document = reading_of(text, **parts), document_of(text, **parts)
    assert (reading.title, reading.date, list(links_of(reading))) == ("Care", 1577923200, ["/other.md"])
    assert document.blocks == ["Intro, with a link.", "Use", "one", "two", *"abcd", "if hot:", "pour()"]
    assert (document.sections, document.language) == ([Section(1, "", 2)], "fr")
    assert document.code == {8: "if hot:\n    pour()"}
    assert "pots" in document.labels and "A spout" in document.labels


def test_each_page_of_a_pdf_is_a_section():
    file = pdf(lines("One.", "Two."), "", lines("Three."), catalog="/Lang (pt-BR)")
    document = document_of(file, media_type=BINARY)
    assert document.sections == [Section(0, "page=1", UNTITLED), Section(2, "page=3", UNTITLED)]
    assert document.language == "pt-br"


@pytest.mark.parametrize(
    ("file", "detail"),
    [
        (FILES["docx"][:300], "The Word document is damaged."),
        (b"\0junk", "The Word document is damaged."),
        (opendocument("text", "<text:p>"), "The OpenDocument text is damaged."),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "The document needs a password."),
        (
            opendocument("text", "", parts={"META-INF/manifest.xml": "<manifest:encryption-data/>"}),
            "The document needs a password.",
        ),
    ],
)
def test_a_broken_or_locked_file_gets_its_reason(file, detail):
    reading = reading_of(file, media_type=BINARY, url="http://site.test/a.docx")
    assert (reading.failure, reading.detail) == ("parse", detail)


@pytest.mark.parametrize(
    "file",
    [pdf("BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"), docx("<w:p/>", parts={"word/media/scan.png": "x"})],
    ids=["pdf", "docx"],
)
def test_a_scan_says_so(file):
    reading = reading_of(file, media_type=BINARY)
    assert reading.excluded == "empty" and "scan" in reading.detail


def test_a_package_that_unpacks_past_the_limit_is_not_opened():
    file = docx(" " * 2_000_000)
    reading = reading_of(
        file, media_type=f"{OFFICE}.wordprocessingml.document", limits={"parse_memory_bytes": 10**6}
    )
    assert reading.excluded == "limit" and "parse_memory_bytes" in reading.detail


def test_other_zip_files_are_no_documents():
    for parts in ({"word/list.txt": "oak"}, {"mimetype": "application/epub+zip"}):
        assert reading_of(package(parts), media_type="application/zip").excluded == "type"
        assert not may_be_package("application/zip", "http://site.test/a.zip", package({"a": "", **parts}))


def test_any_damage_gets_a_plain_reason():
    rng = random.Random(1)
    for file in [*FILES.values()] * 40:
        damaged = bytearray(file)
        damaged[rng.randrange(len(file))] = rng.randrange(256)
        assert "Error" not in (reading_of(bytes(damaged), media_type=BINARY).detail or "")
