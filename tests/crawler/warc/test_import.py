import gzip
import hashlib
import signal
import zipfile
from itertools import permutations

import pytest

from onefold.run.archiving import import_archives
from onefold.store.errors import UsageError
from tests.archives import head, page, record, response, revisit, save, sha1, zipped

A, B, C = (f"http://site.test/{name}" for name in "abc")
NOT_MODIFIED = {"WARC-Profile": "http://netpreserve.org/warc/1.0/revisit/server-not-modified"}


@pytest.fixture
def load(data, tmp_path):
    """Imports files in one run; each is given as its records."""

    def load(*files, config=None):
        paths = [save(tmp_path / f"{number}.warc.gz", *records) for number, records in enumerate(files)]
        if config:
            (tmp_path / "settings.toml").write_text(config)
        return import_archives(data, config and tmp_path / "settings.toml", paths)

    return load


def found(folder, query):
    return [hit.url for hit in folder.search(query).hits]


def test_an_archive_is_folded_and_searchable_and_nothing_is_queued(load, folder, site):
    copy = gzip.compress(page("kettle"))
    progress = load(
        [
            response(A, page("kettle")),
            response(B + "?copy=1", copy, headers={"Content-Encoding": "gzip"}),
            response(B, b"", status=301, headers={"Location": "/a"}),
            response(C, page("teapot", links=[site.url("/live")])),
            response(
                "http://site.test/robots.txt", b"User-agent: kettle", headers={"Content-Type": "text/plain"}
            ),
            response("http://site.test/s.css", b"kettle {}", headers={"Content-Type": "text/css"}),
            record("resource", "metadata://log", b"kettle"),
        ]
    )
    assert (progress.problems, progress.ended) == ([], "finished")
    assert folder.clusters() == {A: {B, B + "?copy=1"}}
    assert found(folder, "kettle") == [A]
    assert folder.states()[site.url("/live")] == ("excluded", "scope")
    assert "http://site.test/robots.txt" not in folder.states()
    assert (site.requests, folder.check()) == ([], [])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_latest_capture_counts_and_a_revisit_finds_its_original_in_any_order(load, folder, order):
    files = [
        [response(A, page("kettle"), day=1), response(B, page("teapot"), day=1)],
        [response(A, page("samovar"), day=2), response(B, b"busy", status=503, day=2)],
        [revisit(A, page("kettle"), day=3), revisit(C, page("samovar"), day=3)],
    ]
    load(files[order[0]], files[order[1]])
    load(files[order[2]])
    assert [found(folder, word) for word in ("kettle", "teapot", "samovar")] == [[A], [B], [C]]
    assert folder.check() == []


def test_importing_twice_changes_nothing(load, folder):
    def contents():
        with folder.tables() as tables:
            return [list(table.items()) for table in (tables.captures, tables.pages, tables.clusters)]

    records = [response(A, page("kettle")), revisit(B, page("kettle")), revisit(C, b"absent")]
    load(records, records)
    before = contents()
    again = load(records)
    assert len(before[0]) == 3
    assert (contents(), again.fetched, again.indexed) == (before, 0, 0)


def test_a_revisit_alone_makes_no_document_and_blanks_none(load, folder):
    progress = load(
        [
            response(A, page("kettle")),
            revisit(A, b"absent", day=2),
            revisit(A, b"", day=3, block=b"", fields=NOT_MODIFIED),
            revisit(B, b"absent"),
            revisit(C, b"", block=head(304), fields=NOT_MODIFIED),
        ]
    )
    assert (folder.states(), found(folder, "kettle")) == ({A: ("canonical", None)}, [A])
    assert progress.problems == []
    assert "originals" in progress.notes[0]


def test_a_revisit_may_name_its_original_in_other_ways(load, folder):
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(page("kettle")), page("kettle"))
    sha256 = {"WARC-Payload-Digest": "sha256:" + hashlib.sha256(page("teapot")).hexdigest()}
    by_date = {
        "WARC-Payload-Digest": None,
        "WARC-Refers-To-Target-URI": C,
        "WARC-Refers-To-Date": "2024-01-01",
    }
    load(
        [
            revisit(A + "/2", chunked),
            revisit(A + "/3", page("kettle"), block=b"", fields={"WARC-Refers-To-Target-URI": A}),
            revisit(B + "/2", b"", fields=sha256),
            revisit(C + "/2", b"", fields=by_date),
            response(A, chunked, headers={"Transfer-Encoding": "chunked"}),
            response(B, page("teapot"), fields=sha256),
            response(C, page("samovar")),
        ]
    )
    assert folder.clusters() == {A: {A + "/2", A + "/3"}, B: {B + "/2"}, C: {C + "/2"}}


def test_a_revisit_finds_what_the_folder_crawled(load, folder, crawl, site):
    crawl(site.add("/", page("kettle")))
    load([revisit(A + "/long/copy", page("kettle"))])
    assert [{first, *rest} for first, rest in folder.clusters().items()] == [
        {site.url("/"), A + "/long/copy"}
    ]


def test_part_of_a_resource_does_not_replace_the_whole(load, folder):
    part = response(A, page("kettle")[:50], status=206, day=2, headers={"Content-Range": "bytes 0-49/999"})
    load([response(A, page("kettle")), part])
    assert found(folder, "kettle") == [A]


def test_a_record_past_the_limit_is_excluded_alone(load, folder):
    large = page("large") + b" " * 20_000
    progress = load(
        [response(A, large), revisit(B, large), response(C, page("kettle"))],
        config="[crawl.limits]\nbody_bytes = 10_000",
    )
    assert folder.states() == {A: ("excluded", "limit"), B: ("excluded", "limit"), C: ("canonical", None)}
    assert progress.problems == []


def test_damaged_files_give_their_good_records_and_name_the_place(data, folder, tmp_path):
    first, second = zipped([response(A, page("kettle")), response(B, page("teapot"))])
    cut, junk = tmp_path / "cut.warc.gz", tmp_path / "junk.warc"
    cut.write_bytes(first + second[:300])
    junk.write_text(sha1(b""))
    progress = import_archives(
        data, None, [junk, cut, save(tmp_path / "good.warc", response(C, page("urn")))]
    )
    assert folder.canonicals() == {A, C}
    assert progress.problems[0].startswith(f"{junk} is not a WARC or ARC file")
    assert progress.problems[1].startswith(
        f"{cut} is damaged at byte {len(first)}: the gzip data is cut short"
    )


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "does not exist"), (".", "folder"), ("a.wacz", "damaged WACZ")]
)
def test_a_wrong_name_is_refused_before_a_folder_is_made(data, tmp_path, name, cause):
    (tmp_path / "a.wacz").write_bytes(b"PK\x03\x04")
    with pytest.raises(UsageError, match=cause):
        import_archives(data, None, [tmp_path / name])
    assert not data.exists()


def test_an_interrupted_import_is_completed_by_the_next(data, folder, tmp_path):
    def interrupt(progress):
        if not interrupted:
            interrupted.append(True)
            signal.raise_signal(signal.SIGINT)

    interrupted = []
    urls = [f"{A}{number}" for number in range(40)]
    path = save(tmp_path / "many.warc", *(response(url, page(url)) for url in urls))
    assert import_archives(data, None, [path], on_progress=interrupt).ended == "interrupted"
    assert import_archives(data, None, [path]).ended == "finished"
    with folder.tables() as tables:
        assert len(tables.captures) == len(urls)
    assert (folder.canonicals(), folder.check()) == (set(urls), [])


def wacz(path, archives, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("indexes/index.cdx.gz", gzip.compress(b"test,site)/a 2020 {}"))
        for name, content in archives.items():
            package.writestr(f"archive/{name}", content)
    return path


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_every_archive_of_a_wacz_is_read(data, folder, tmp_path, compression):
    archives = {
        "1.warc.gz": gzip.compress(response(A, page("kettle"))),
        "2.warc": response(B, page("teapot")),
    }
    assert not import_archives(data, None, [wacz(tmp_path / "site.wacz", archives, compression)]).problems
    assert (found(folder, "kettle"), found(folder, "teapot")) == ([A], [B])


def test_a_damaged_archive_in_a_wacz_is_named_and_costs_no_other(data, folder, tmp_path):
    archives = {
        "1.warc": response(A, page("kettle")),
        "2.warc": b"junk",
        "3.warc": response(B, page("teapot")),
    }
    path = wacz(tmp_path / "site.wacz", archives)
    path.write_bytes(path.read_bytes().replace(b"kettle", b"kittle"))
    first, second = import_archives(data, None, [path]).problems
    assert "archive/1.warc" in first and "archive/2.warc" in second
    assert found(folder, "teapot") == [B]


def test_a_wacz_that_holds_wacz_files_is_read_through(data, folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "collection.wacz", "w") as collection:
        collection.writestr("0.wacz", "junk")
        for name, url in (("kettle", A), ("teapot", B)):
            collection.write(wacz(tmp_path / name, {"1.warc": response(url, page(name))}), f"{name}.wacz")
    (problem,) = import_archives(data, None, [tmp_path / "collection.wacz"]).problems
    assert ("0.wacz" in problem, found(folder, "kettle"), found(folder, "teapot")) == (True, [A], [B])


def asked(url, header):
    return record("request", url, f"GET / HTTP/1.1\r\nHost: site.test\r\n{header}\r\n\r\n".encode())


@pytest.mark.parametrize(
    ("header", "is_private"),
    [
        ("Authorization: Basic YTpi", True),
        ("cookie: _ga=1;\r\n  sid=2", True),
        ("Cookie: never_heard_of=1", True),
        ("X-Api-Key: 1", True),
        ("Cookie: _ga=1; cookie_consent=yes", False),
        ("Proxy-Authorization: Basic YTpi", False),
        (":authority: site.test", False),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_page_that_was_asked_for_with_credentials_is_private(
    data, folder, tmp_path, header, is_private, order
):
    records = [asked(A, header), response(A, page("kettle", links=[B])), response(B, page("teapot"))]
    path = save(tmp_path / "a.warc", *records[::order])
    assert import_archives(data, None, [path]).private == 2 * is_private
    with folder.tables() as tables:
        assert [page.private for page in tables.pages.values()] == [is_private] * 2
    assert import_archives(data, None, [path], public=True).private == 0
    assert folder.search("kettle OR teapot", public_only=True).total == 2


def public_urls(folder):
    return {hit.url for hit in folder.search("kettle OR teapot OR saucer", public_only=True).hits}


@pytest.mark.parametrize("files", [["12ab"], ["ab21"], ["1ba2"], ["ab", "12"], ["12", "ab"]])
def test_a_request_counts_wherever_it_stands(data, folder, tmp_path, files):
    records = {
        "1": asked(A, "Cookie: sid=1"),
        "2": asked(B, "Accept: */*"),
        "a": response(A, page("kettle")),
        "b": response(B, page("teapot")),
    }
    paths = [save(tmp_path / f"{names}.warc.gz", *map(records.get, names)) for names in files]
    assert (import_archives(data, None, paths).private, public_urls(folder)) == (1, {B})


def test_the_answer_to_a_distant_post_is_no_page(data, folder, tmp_path):
    names_answer = {"WARC-Concurrent-To": "<urn:a>"}
    records = [
        record("request", A, b"POST / HTTP/1.1\r\n\r\n", fields=names_answer),
        response(B, page("teapot")),
        response(A, page("kettle"), fields={"WARC-Record-ID": "<urn:a>"}),
    ]
    import_archives(data, None, [save(tmp_path / "a.warc", *records)])
    assert (found(folder, "kettle"), public_urls(folder)) == ([], {B})


@pytest.mark.parametrize("imports", [["1ab", "c"], ["abc", "1a"]])
def test_what_lies_behind_a_login_is_private_across_imports(data, folder, tmp_path, imports):
    deep = f"{B}/deep"
    records = {
        "1": asked(A, "Cookie: sid=1"),
        "a": response(A, page("kettle", links=[B])),
        "b": response(B, page("teapot", links=[deep])),
        "c": response(deep, page("saucer")),
    }
    for names in imports:  # In the second case, the first import stands for one that kept no requests.
        import_archives(data, None, [save(tmp_path / f"{names}.warc", *map(records.get, names[::-1]))])
    assert (found(folder, "saucer"), public_urls(folder)) == ([deep], set())


def test_a_zip_file_without_archives_is_refused(data, tmp_path):
    with pytest.raises(UsageError, match="no WARC file in it"):
        import_archives(data, None, [wacz(tmp_path / "photos.zip", {})])
