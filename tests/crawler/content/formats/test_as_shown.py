import pytest

from tests.crawler.content.formats.office_files import (
    RELATIONS,
    SCHEMAS,
    docx,
    lines,
    opendocument,
    pdf,
    pptx,
    rewritten,
    xlsx,
)
from tests.crawler.content.pages import document_of, reading_of

BINARY = "application/octet-stream"
BOOK = xlsx({"Stock": [("Copper", 12), ("Secret", 13)], "Costs": [("Margin", 40)]})


def blocks(file):
    return document_of(file, media_type=BINARY).blocks


def test_a_word_broken_at_a_lines_end_is_found_in_both_readings():
    text = lines("The state of Baden-", "Wurttemberg has a well-", "known govern-", "ment of its own.")
    document = document_of(pdf(text), media_type=BINARY)
    assert {"Baden-Wurttemberg", "government"} <= set(document.text.split())
    assert {"BadenWurttemberg", "well-known"} <= set(document.labels.split())


def test_a_filled_form_gives_its_values_but_no_password():
    fields = [
        "/FT /Tx /T (town) /TU (Town) /V (Leeds)",
        "/FT /Tx /T (pin) /Ff 8192 /V (1234)",
        "/FT /Tx /T (note) /F 2 /V (unseen)",
        "/FT /Tx /T (blank)",
    ]
    widgets = [f"<</Type /Annot /Subtype /Widget /Rect [0 0 9 9] {field}>>" for field in fields]
    listed = "[5 0 R 6 0 R 7 0 R 8 0 R]"
    file = pdf(
        lines("Apply."), catalog=f"/AcroForm <</Fields {listed}>>", page=f"/Annots {listed}", more=widgets
    )
    assert blocks(file) == ["Apply.", "Town: Leeds"]


def test_the_parts_of_an_equation_stay_apart():
    def part(name, figure):
        return f"<m:{name}><m:r><m:t>{figure}</m:t></m:r></m:{name}>"

    fraction = f"<m:f>{part('num', 73)}{part('den', 19)}</m:f>"
    root = f"<m:rad>{part('deg', 3)}{part('e', 8)}</m:rad>"
    body = f'<w:p xmlns:m="{SCHEMAS}/officeDocument/2006/math"><m:oMath>{fraction}{root}</m:oMath></w:p>'
    assert blocks(docx(body)) == [r"$\frac{73}{19}\sqrt[3]{8}$"]


def test_a_comment_leaves_its_word_whole():
    comment = """<office:annotation><dc:creator>Ann</dc:creator><m:creator-initials
        xmlns:m="urn:m">AB</m:creator-initials><text:p>Check</text:p></office:annotation>"""
    assert blocks(opendocument("text", f"<text:p>Ket{comment}tle</text:p>")) == ["Kettle", "Check"]


def test_hidden_sheets_rows_and_columns_are_not_read():
    hidden = [('name="Costs"', 'name="Costs" state="veryHidden"'), ('<row r="2"', '<row r="2" hidden="1"')]
    assert blocks(rewritten(BOOK, *hidden)) == ["Stock", "Copper", "12"]
    column = ("<sheetData>", '<cols><col min="2" max="2" hidden="1"/></cols><sheetData>')
    assert blocks(rewritten(BOOK, column)) == ["Stock", "Copper", "Secret", "Costs", "Margin"]
    assert document_of(BOOK, media_type=BINARY).rows == [[1, 2, 3], [3, 4, 5], [6, 7, 8]]


def test_a_hidden_slide_is_not_read_nor_its_notes():
    file = rewritten(pptx("Plans", "Secret", "Hush"), ("<p:sld ", '<p:sld show="0" '))
    assert reading_of(file, media_type=BINARY).excluded == "empty"


def _hiding(properties):
    return f"""<s:style xmlns:s="urn:s" s:name="h"><s:{properties}/></s:style>"""


SECRET = "<text:p>Secret</text:p>"


@pytest.mark.parametrize(
    "body",
    [
        f'<text:section text:display="none">{SECRET}</text:section>',
        _hiding('text-properties text:display="none"') + '<text:p text:style-name="h">Secret</text:p>',
        _hiding('table-properties table:display="false"')
        + f'<table:table table:style-name="h">{SECRET}</table:table>',
        _hiding('drawing-page-properties presentation:visibility="hidden"')
        + f'<draw:page draw:style-name="h">{SECRET}</draw:page>',
        f'<table:table-row table:visibility="collapse">{SECRET}</table:table-row>',
        f"""<table:table><table:table-column/><table:table-column table:visibility="collapse"/>
        <table:table-row><table:table-cell/><table:table-cell>{SECRET}</table:table-cell>
        </table:table-row></table:table>""",
    ],
    ids=["section", "text", "sheet", "slide", "row", "column"],
)
def test_what_an_opendocument_hides_is_not_read(body):
    assert blocks(opendocument("text", f"{body}<text:p>Shown</text:p>")) == ["Shown"]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("00000", 1234, "01234"),
        ("00000", 1234567, "1234567"),
        (r"000\-0000", 123456, "012-3456"),
        (r"[&lt;=9999999]###\-####;\(###\)\ ###\-####", 2125550100, "(212) 555-0100"),
        ("&quot;SKU-&quot;0000", 42, "SKU-0042"),
        (r"#\ ?/?", 1.5, "1 1/2"),
        ("hh:mm", 0.375, "09:00"),
        ("h:mm AM/PM", 0.75, "6:00 PM"),
        ("#,##0.00", 1234, "1,234.00"),
    ],
)
def test_a_cell_is_read_as_displayed(code, value, shown):
    styles = f"""<styleSheet xmlns="{SCHEMAS}/spreadsheetml/2006/main"><numFmts><numFmt numFmtId="164"
        formatCode="{code}"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>"""
    related = f'<Relationship Id="st" Type="{RELATIONS}/styles" Target="styles.xml"/><Relationship Id="s1"'
    changes = [('r="B1"', 'r="B1" s="1"'), ('<Relationship Id="s1"', related)]
    assert (
        blocks(rewritten(xlsx({"A": [("Code", value)]}), *changes, **{"xl/styles.xml": styles}))[-1] == shown
    )
