import csv
import json

import pytest

from onefold.export.feed import write_lines
from onefold.search.reports.export import csv_lines, json_line


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r\n=1", " =1", "＝1"])
def test_a_formula_is_written_as_text(formula):
    _, (cell,) = csv.reader(csv_lines(["title"], [[formula]]))
    assert cell.startswith("'")


def test_other_cells_are_as_they_were():
    row = ['Tea, "cake" = самовар', None, True, -1, 0.5]
    assert list(csv.reader(csv_lines("abcde", [row])))[1] == [
        'Tea, "cake" = самовар',
        "",
        "true",
        "-1",
        "0.5",
    ]


def test_a_json_line_is_one_line_for_any_reader():
    text = "a\u2028b\x85c\nd"
    assert list(map(json.loads, json_line(text).splitlines())) == [text]


def test_an_interrupted_export_leaves_the_earlier_file(tmp_path):
    def interrupted():
        yield "half"
        raise KeyboardInterrupt

    target = tmp_path / "out.csv"
    target.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_lines(target, interrupted(), private=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
