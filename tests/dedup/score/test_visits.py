import pytest

from onefold.dedup.score.visits import read_visits
from onefold.store.errors import UsageError

A, B = "https://example.com/a", "https://example.com/b?c=1"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "visits.csv"
    path.write_bytes(text.encode(encoding))
    return read_visits(path)


@pytest.mark.parametrize(
    "text",
    [
        f"url,visits\n{A},1200\n{B},7\n",
        f"{A},1200\n{B},7",
        f"\ufeffURL;Visits\r\n{A};1.200\r\n;\r\n{B};7,0\r\n",
        f"# exported\nTraffic of example.com in 2024\n\nurl,visits\n{A},1200\n{B},7\nTotal,1207\n",
        f'Title,Page,Rank,Views\n"Two\nlines",{A},1,"1,200"\n"A ""b""",{B},2,7\n',
        f"visits\turl\n1 200\t{A}\n7\t{B}#top\n",
        f"{A} | 1000\n{B} | 7\nhttps://example.com/%61 | 200\n",
        f"   1200 {A}\n      7 {B}\n",
        f"url,visits,,\n{A},1.2E+03,,\nurl,visits,,\n{B},7.00,,\n{A}/new,,,\nSource: our logs\n",
        f"Page title,URL,Views\nNode.js,{A},1200\nexample.org,{B},7\n",
        f"url,Reviews,Pageviews\n{A},3,1200\n{B},4,7\n",
        f"url,Discount,Previews,screenPageViews\n{A},1,3,1200\n{B},2,4,7\n",
        f"Page,Views per active user,New visits,Views\n{A},2,3,1200\n{B},1,4,7\n",
        f"Referrer URL,Page,% of views,Unique views\n{B},{A},2,1200\n{B},{B},1,7\n",
        f"url,Word count,Status code,Unique visitors\n{A},900,200,1200\n{B},800,200,7\n",
        f"url,Review count,New visits,view_count\n{A},3,2,1200\n{B},4,1,7\n",
        f"Seite;Aufrufe\n“{A}”;1200\n\u200b{B};7\n",
        f"url,Reviews,Views\n-,stars,-\n{A},3,1200\n{B},4,7\n",
        f"Title,URL,Views\n2024,{A},1200\nTea,{B},7\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == {A: 1200, B: 7}


def test_utf16_as_a_spreadsheet_writes_it(tmp_path):
    assert read(tmp_path, f"url\tvisits\r\n{A}\t3\r\n", "utf-16") == {A: 3}


def test_a_bare_url_counts_under_both_schemes(tmp_path):
    assert read(tmp_path, "example.com/a,3") == {A: 3, "http://example.com/a": 3}


def test_the_columns_that_were_used_are_named(tmp_path):
    path, said = tmp_path / "visits.csv", []
    path.write_text(f"Title,Page,Sessions,Views\nTea,{A},3,5\n")
    assert read_visits(path, said.append) == {A: 5}
    assert said == [f"{path}: the URLs are taken from 'Page', and their visits from 'Views'."]


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "url,visits\n"])
def test_a_failed_export_does_not_erase_the_counts(tmp_path, text):
    with pytest.raises(UsageError, match=rf"{tmp_path.name}.* has no row"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"url,visits\n{A},1\n{B},many\n", "line 3: 'many' is not a number"),
        (f"url,visits\n{A},many\n{B},1\n", "line 2: 'many' is not a number"),
        (f"url,visits\n{A},1\n{B},-4\n", "line 3: '-4' is not a number"),
        (f"url,visits\n{A},1,200\n", "line 2: it has too many columns"),
        (f"url,visits\n{A},1\n{B};2\n", "line 3: it has too few columns"),
        (f"{A},1,200\n", "line 1: it has several numbers"),
        (f"url,visits\n{A},12.000\n", "thousands or have decimals"),
        ("url,visits\n/a,1\n/b,2\n", "full URL"),
        ("title,path,views\nNode.js,/a,1\nTea,/b,2\nCups,/c,3\n", "full URL"),
        (f"url,Views per active user\n{A},2\n", "no column holds a count"),
        (f"url,Views 2023,Views 2024\n{A},2,3\n", "several numbers: 'Views 2023', 'Views 2024'"),
        (f"Seite,Aufrufe,Nutzer\n{A},2,3\n", "several numbers: 'Aufrufe', 'Nutzer'"),
        (f"from,to,visits\n{A},{B},3\n", "several URL columns: 'from', 'to'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)
