import gzip
import random
import tracemalloc
from itertools import accumulate

import pytest

from onefold.crawler.warc.parsing.exchanges import read_exchanges
from onefold.crawler.warc.parsing.records import Damage, NotAnArchiveError
from tests.archives import head, page, record, response, save, zipped

URLS = [f"http://site.test/{name}" for name in "abcde"]
RECORDS = [response(url, page(url)) for url in URLS]
UNCHECKED = {"WARC-Block-Digest": None, "WARC-Payload-Digest": None}


@pytest.fixture
def read(tmp_path):
    def read(*pieces, limit=2**20):
        path = tmp_path / "archive"
        path.write_bytes(b"".join(pieces))
        with path.open("rb") as file:
            found = list(read_exchanges(file, limit))
        damage = [item.place.offset for item in found if isinstance(item, Damage)]
        return {item.response.url: item.response for item in found if not isinstance(item, Damage)}, damage

    return read


@pytest.fixture(params=[list, zipped], ids=["plain", "gzipped"])
def form(request):
    return request.param


def test_a_file_gzipped_as_a_whole_or_by_record_or_not_at_all_reads_alike(read):
    responses, damage = read(*RECORDS)
    assert [(url, found.body) for url, found in responses.items()] == [(url, page(url)) for url in URLS]
    assert damage == []
    assert read(*zipped(RECORDS)) == read(gzip.compress(b"".join(RECORDS))) == (responses, [])


def test_a_cut_anywhere_is_located_and_costs_only_the_last_record(read, form):
    first, second = form(RECORDS[:2])
    closing_newlines = 4 if form is list else 0
    for cut in range(1, len(second) - closing_newlines):
        responses, damage = read(first, second[:cut])
        assert damage == [len(first)], cut
        assert all(found.body == page(url) for url, found in responses.items())
        assert URLS[0] in responses


def test_records_after_a_cut_one_are_recovered(read, form):
    pieces = form(RECORDS)
    for cut in range(12, len(pieces[1]) - 24, 7):
        responses, damage = read(pieces[0], pieces[1][:cut], *pieces[2:])
        assert (list(responses), damage) == (URLS[:1] + URLS[2:], [len(pieces[0])]), cut


@pytest.mark.parametrize("broken", range(5))
def test_a_changed_byte_costs_its_record_alone(read, form, broken):
    pieces = form(RECORDS)
    offset = list(accumulate(map(len, pieces), initial=0))[broken]
    rng = random.Random(broken)
    for at in [0, *rng.sample(range(len(pieces[broken]) // 2, len(pieces[broken]) - 8), 20)]:
        whole = bytearray(b"".join(pieces))
        whole[offset + at] ^= 0x55
        responses, damage = read(whole)
        assert (list(responses), damage) == (URLS[:broken] + URLS[broken + 1 :], [offset]), at


@pytest.mark.parametrize("length", [50, 2500, 10**15, "many", None])
def test_a_false_length_swallows_no_neighbour(read, form, length):
    wrong = response(URLS[1], page("b"), fields=UNCHECKED | {"Content-Length": length})
    pieces = form([RECORDS[0], wrong, *RECORDS[2:]])
    responses, damage = read(*pieces)
    assert (list(responses), damage) == (URLS[:1] + URLS[2:], [len(pieces[0])])


def test_junk_between_records_is_reported_and_costs_nothing(read, form):
    pieces = form(RECORDS)
    responses, damage = read(pieces[0], random.Random(1).randbytes(100_000), *pieces[1:])
    assert (list(responses), damage) == (URLS, [len(pieces[0])])


def test_a_payload_digest_catches_what_no_other_check_covers(read):
    altered = response(URLS[0], b"kettle", fields={"WARC-Block-Digest": None}).replace(b"kettle", b"cattle")
    assert read(altered) == ({}, [0])


def test_an_archive_inside_a_payload_stays_a_payload(read, form):
    responses, damage = read(*form([response("http://site.test/x.warc", b"".join(RECORDS))]))
    assert (list(responses), damage) == (["http://site.test/x.warc"], [])


@pytest.mark.parametrize("content", [b"", b"hello\n", gzip.compress(b"hello\n", mtime=0)])
def test_another_kind_of_file_is_told_from_a_damaged_one(read, content):
    with pytest.raises(NotAnArchiveError):
        read(content)


def test_arc_records_of_both_versions(read, form):
    def arc(url, middle):
        block = head() + page(url)
        return f"{url} 10.0.0.1 20240101000000 {middle} {len(block)}\n".encode() + block + b"\n"

    pieces = form(
        [
            b"filedesc://x.arc 0.0.0.0 20240101000000 text/plain 9\n1 0 Test\n\n",
            arc("http://site.test/a b", "text/html; charset=utf-8"),
            arc(URLS[1], "text/html 200 - - 0 x.arc"),
            arc(URLS[2], "text/html"),
        ]
    )
    responses, damage = read(b"".join(pieces)[:-200])
    assert list(responses) == ["http://site.test/a%20b", URLS[1]]
    assert (responses[URLS[1]].body, responses[URLS[1]].time) == (page(URLS[1]), 1704067200)
    assert damage == [sum(map(len, pieces[:3]))]


def test_a_record_past_the_limit_is_never_held_and_costs_no_other(tmp_path):
    path = save(tmp_path / "big.warc.gz", RECORDS[0], response(URLS[1], bytes(30 * 2**20)), RECORDS[2])
    tracemalloc.start()
    with path.open("rb") as file:
        found = [exchange.response for exchange in read_exchanges(file, 10_000)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(one.truncated, one.body) for one in found] == [
        (False, page(URLS[0])),
        (True, b""),
        (False, page(URLS[2])),
    ]
    assert peak < 3 * 2**20


@pytest.mark.parametrize(
    ("body", "payload"),
    [
        (b"3\r\nket\r\n3;x=y\r\ntle\r\n0\r\nExpires: 0\r\n\r\n", b"kettle"),
        (b"3\nket\n3\ntle\n0\n\n", b"kettle"),
        (b"3\r\nket\r\nff\r\ntle", b"kettle"),
        (b"0\r\n\r\n", b""),
        (b"kettle", b"kettle"),
        (b"face\r\nto face", b"face\r\nto face"),
        (b"1\n22\n333\n", b"1\n22\n333\n"),
        (b"0\n1\n2\n", b"0\n1\n2\n"),
    ],
)
def test_chunk_sizes_go_and_a_body_that_has_none_stays(read, body, payload):
    responses, _ = read(response(URLS[0], body, headers={"Transfer-Encoding": "chunked"}))
    assert responses[URLS[0]].body == payload


def test_headers_lose_cookies_and_a_coding_that_the_body_lacks(read):
    block = (
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\nSet-Cookie: a=b\nContent-Encoding: gzip\nX: a\n b\n\nplain"
    )
    found = read(record("response", f"<{URLS[0]}>", block))[0][URLS[0]]
    assert (found.status, found.body) == (200, b"plain")
    assert found.headers == [("X-Archive-Orig-Content-Encoding", "gzip"), ("X", "a b")]


@pytest.mark.parametrize("request_first", [True, False])
def test_only_the_answer_to_a_get_is_a_page(read, request_first):
    pieces = []
    for url, method in zip(URLS, ["GET", "POST", "GET", "HEAD", "GET"], strict=True):
        pair = [record("request", url, f"{method} / HTTP/1.1\r\n\r\n".encode()), response(url, b"x")]
        pieces += pair if request_first else pair[::-1]
    assert list(read(*pieces)[0]) == URLS[::2]
