from onefold.search.web.pages.text import _blocks, _by_table_and_row
from tests.crawler.content.pages import document_of


def test_a_table_is_shown_in_rows():
    document = document_of("<p>Sizes</p><table><tr><th>Pot<th>Note<th>Cups<tr><td>Big<td><td>8</table>")
    parts = _by_table_and_row(block for block in _blocks(document) if block.text or block.table)
    assert [[[cell.text for cell in row] for row in rows] for rows in parts] == [
        [["Sizes"]],
        [["Pot", "Note", "Cups"], ["Big", "", "8"]],
    ]
