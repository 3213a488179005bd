"""The smallest office files and PDFs that their standards allow."""

import io
import zipfile

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
OFFICE = "application/vnd.openxmlformats-officedocument"
PROPERTIES = """<properties xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:t="http://purl.org/dc/terms/">
<dc:title>{}</dc:title><dc:language>de-DE</dc:language><t:created>2013-01-01T00:00:00Z</t:created>
<{modified}>2020-01-02T00:00:00Z</{modified}></properties>"""


def package(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def rewritten(file, *changes, **parts):
    """A package with each pair of an old and a new text replaced, and with more parts."""
    archive = zipfile.ZipFile(io.BytesIO(file))
    texts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    return package(texts | parts)


def relations(**targets):
    """By id: a type and a target."""
    rows = (
        f'<Relationship Id="{name}" Type="{RELATIONS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for name, (kind, target) in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(rows)}</Relationships>'


def _office(main, kind, parts, title):
    override = f'<Override PartName="/{main}" ContentType="{OFFICE}.{kind}.main+xml"/>'
    return package(
        {
            "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{override}</Types>',
            "_rels/.rels": relations(main=("officeDocument", main)),
            "docProps/core.xml": PROPERTIES.format(title, modified="t:modified"),
            **parts,
        }
    )


def paragraph(text, level=0):
    style = f'<w:pPr><w:pStyle w:val="Heading{level}"/><w:outlineLvl w:val="{level - 1}"/></w:pPr>'
    return f"<w:p>{style if level else ''}<w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(body, title="", parts=None, **related):
    names = f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{RELATIONS}"'
    own = {
        "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": relations(**related),
    }
    return _office("word/document.xml", "wordprocessingml.document", own | (parts or {}), title)


def xlsx(sheets, title=""):
    names = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>' for n, name in enumerate(sheets, 1))
    related = {f"s{n}": ("worksheet", f"worksheets/sheet{n}.xml") for n in range(1, len(sheets) + 1)}
    parts = {
        "xl/workbook.xml": f"<workbook {names}><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relations(**related),
    }
    for number, rows in enumerate(sheets.values(), 1):
        data = "".join(
            f'<row r="{r}"><c r="A{r}" t="inlineStr"><is><t>{name}</t></is></c>'
            f'<c r="B{r}"><v>{value}</v></c></row>'
            for r, (name, value) in enumerate(rows, 1)
        )
        parts[f"xl/worksheets/sheet{number}.xml"] = (
            f"<worksheet {names}><sheetData>{data}</sheetData></worksheet>"
        )
    return _office("xl/workbook.xml", "spreadsheetml.sheet", parts, title)


def pptx(heading, text, notes, title=""):
    names = f'xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main"'

    def slide(root, **texts):
        shapes = "".join(
            f'<p:sp><p:nvSpPr><p:cNvPr id="2" name=""/><p:cNvSpPr/><p:nvPr><p:ph type="{kind}"/></p:nvPr>'
            f"</p:nvSpPr><p:txBody><a:p><a:r><a:t>{words}</a:t></a:r></a:p></p:txBody></p:sp>"
            for kind, words in texts.items()
        )
        return f"<p:{root} {names}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:{root}>"

    slides = '<p:sldIdLst><p:sldId id="256" r:id="s"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f'<p:presentation {names} xmlns:r="{RELATIONS}">{slides}</p:presentation>',
        "ppt/_rels/presentation.xml.rels": relations(s=("slide", "slides/slide1.xml")),
        "ppt/slides/slide1.xml": slide("sld", title=heading, body=text),
        "ppt/slides/_rels/slide1.xml.rels": relations(n=("notesSlide", "../notesSlides/notesSlide1.xml")),
        "ppt/notesSlides/notesSlide1.xml": slide("notes", body=notes),
    }
    return _office("ppt/presentation.xml", "presentationml.presentation", parts, title)


def opendocument(kind, body, title="", parts=None):
    prefixes = ("office", "text", "table", "draw", "presentation")
    names = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    names += ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    own = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {names}>{body}</office:document-content>",
        "meta.xml": PROPERTIES.format(title, modified="dc:date"),
    }
    return package(own | (parts or {}))


def pdf(*streams, catalog="", page="", more=()):
    """A page for each stream of drawing commands. The objects in `more` are numbered after the pages."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(streams)))
    objects = [
        f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(streams)}>>",
    ]
    for stream in streams:
        objects += [
            f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R {page}"
            "/Resources <</Font <</F1 <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate([*objects, *more], 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


def lines(*texts):
    return f"BT /F1 10 Tf 14 TL 40 750 Td {' '.join(f'({text}) Tj T*' for text in texts)} ET"
