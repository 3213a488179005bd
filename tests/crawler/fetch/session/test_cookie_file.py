import pytest

from onefold.crawler.fetch.session.cookie_file import read_cookie_file
from onefold.store.errors import UsageError

CLEAN = (
    "# Netscape HTTP Cookie File\n\n"
    '#HttpOnly_.example.com\tTRUE\t/\tTRUE\t0\tsid\t"a b"\n'
    "wiki.example.com\tFALSE\t/docs\tFALSE\t4102444800\tempty\t\n"
    "wiki.example.com\tFALSE\t/\tFALSE\t1000\told\t1\n"
    "example.com\tFALSE\t/\tFALSE\t0\tparent\t1\n"
    "# wiki.example.com\tFALSE\t/\tFALSE\t0\tcommented\t1\n"
)


def read(tmp_path, content):
    (tmp_path / "cookies.txt").write_bytes(content)
    return read_cookie_file(str(tmp_path / "cookies.txt"), "https://wiki.example.com")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\t0\t", "\tSession\t").replace("4102444800", "4.1024448E+09").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        CLEAN.replace("\t", "    ").replace("TRUE", "true").encode(),
        CLEAN.replace("\t0\t", "\t\t").partition("\n\n")[2].encode("utf-8-sig"),
    ],
)
def test_it_is_read_however_it_was_saved(tmp_path, content):
    cookies = read(tmp_path, content)
    assert [cookie[:6] for cookie in cookies] == [
        ("sid", '"a b"', "example.com", "/", True, True),
        ("empty", "", "wiki.example.com", "/docs", False, False),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no cookie\\."),
        (b'[{"name": "sid", "value": "hush"}]', "is JSON"),
        (b"other.example\tFALSE\t/\tFALSE\t0\tsid\thush", "no cookie for wiki.example.com"),
        (b"wiki.example.com\tFALSE\t/\tFALSE\t1000\tsid\thush", "only expired"),
        (b"\nwiki.example.com\tFALSE\t/\tFALSE\t2030-01-01 10:00\tsid\thush", "line 2 .* no number"),
        (b"wiki.example.com FALSE / FALSE 1,893,456,000 sid hush", "line 1 .* no number"),
    ],
)
def test_a_useless_file_is_refused_with_its_cause_and_not_quoted(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        read(tmp_path, content)
    assert "hush" not in str(caught.value)
