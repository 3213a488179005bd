import pytest

from onefold.config.seed_file import read_seeds
from onefold.store.errors import UsageError

A, B = "https://example.com/a,b;c?d=é", "example.org/docs/"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "seeds.txt"
    path.write_bytes(text.encode(encoding))
    return read_seeds(path)


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  {B}  \r\n{A}\r\n",
        f"{A}\r{B}\r",
        f"# ours\n{A}  # the shop\n#https://old.example/\n{B}\n",
        f"URL\n{A}\n{B}\n",
        f"Sites to crawl\n\nseeds\n{A}\n{B}\nseeds\n{B}\n",
        f'name,URL,mirror\n"Shop, main","{A}",https://m.example/\n,,\nDocs,{B},\n',
        f'sep=;\nurl;note\n"{A}";see example.net\n{B};\n',
        f"Shop\t{A}\nDocs\t{B}\n",
        f'"{A}",,\n{B},,\n',
        f"{A}, {B}\n",
        f"{A} {B}\n",
        f"- {A}\n- {B}\n",
        f'Top pages,Clicks,Impressions\n"{A}",12,300\n{B},7,80\nTotal,19,380\n',
        f'Die häufigsten Seiten;Klicks\n"{A}";12\nDie häufigsten Seiten;Klicks\n{B};7\n',
        f'タイトル,ページ\nNode.js,"{A}"\nShop,{B}\nTea,{B}\n',
        f'Site,Where\nShop,"{A}"\nDocs,{B}\n',
        f'"{A}",12,3.5%\n{B},7,1%\n',
        f"Sites, spring\n{A}\n{B}\n{B}\n",
        f"“{A}”\n‘{B}’\n",
        f"\u200b{A}\u200b\n\u200e{B}\n",
        f"{A} - the shop, open all day\n{B}\n",
        f"{A} (the shop)\n{B}\n",
        f"Shop: {A}\n{B}\n",
        f"Shop – «{A}»\n{B}\n",
        f'Links\n=====\n- [x] [The shop]({A} "Shop")\n* **{B}**\n',
        f"1. [Shop, main]({A}): open all day\n2. `{B}`\n",
        f"[![Logo](https://example.com/a.png)]({A})\n![Map](map.png)\n{B}\n",
        f'[shop]: {A}\n[docs]: {B} "The docs"\n',
        f"<s:urlset><s:loc>{A}</s:loc><!--\n<s:loc>{A}old</s:loc> --><s:loc>{B}</s:loc></s:urlset>",
        f"| Name | Where |\n|:--|--:|\n| Shop | [here]({A}) |\n| Docs | {B} |\n",
        f'<?xml version="1.0"?>\n<urlset><url><loc>\n{A.replace("é", "&#233;")}</loc>'
        f"<image:loc>https://example.com/a.png</image:loc></url><url><loc><![CDATA[{B}]]></loc></url></urlset>",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [A, B]


@pytest.mark.parametrize("text", ["- [One]({}), or {}.", "{},The shop\n{},Docs"])
def test_urls_beside_a_link_or_a_title(tmp_path, text):
    urls = ["http://a.test/x", "http://a.test/y"]
    assert read(tmp_path, text.format(*urls)) == urls


def test_utf16_as_windows_writes_it(tmp_path):
    assert read(tmp_path, f"{A}\r\n{B}\r\n", "utf-16") == [A, B]


def test_urls_side_by_side_are_parted_but_a_url_within_a_url_is_not(tmp_path):
    assert read(tmp_path, "http://a.test/x,http://b.test/y\n127.0.0.1:8000;localhost:9") == [
        *("http://a.test/x", "http://b.test/y", "127.0.0.1:8000", "localhost:9")
    ]
    inner = [
        "http://a.test/go?to=http://b.test/,c",
        "http://a.test/my file.pdf",
        "http://a.test/;jsessionid=1",
    ]
    assert read(tmp_path, "\n".join(inner)) == inner


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no URL"),
        ("url\n# none yet\n", "holds no URL"),
        ("example.com\n\nnot a url\n", "line 3"),
        ("htp://example.com\nexample.org\n", "line 1"),
        ("PK\3\4 example.com", "not plain text"),
        ("page,clicks\nhttp://a.test/x,y,3\n", "line 2: it has too many columns"),
        ('<?xml version="1.0"?>\n<sitemapindex><loc>http://a.test/1.xml</loc>', "is a sitemap index"),
        ("<urlset>\n\n<url><loc>http://a.test/</loc></url>\n<url><loc>/b</loc></url>", "line 4"),
        ('<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<A HREF="http://a.test/">', "is HTML or XML"),
        ('["http://a.test/"]', "is JSON"),
        ("{\\rtf1 http://a.test/}", "is rich text"),
    ],
)
def test_a_bad_list_says_where(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)


def test_a_line_that_is_passed_over_is_named(tmp_path):
    path, said = tmp_path / "seeds.txt", []
    path.write_text(f"example dot com\nurl\n{B}\n")
    assert read_seeds(path, said.append) == [B]
    assert said == [f"{path}, line 1 was taken for a title, and not for a seed: example dot com"]


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match="Cannot read the seed file"):
        read_seeds(tmp_path / "absent.txt")
