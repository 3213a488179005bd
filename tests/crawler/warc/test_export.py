import gzip
import hashlib
import json

import pytest

from onefold.run.archiving import export_archive, import_archives
from onefold.store.archive.payloads import Original, PayloadLedger
from onefold.store.archive.repeats import repeats_of
from onefold.store.errors import OnefoldError, UsageError
from tests.archives import IDENTICAL, page, response, revisit, save, sha1, written
from tests.folder import Folder
from tests.site import html

A, B, C, D = (f"http://site.test/{name}" for name in "abcd")
PNG = {"Content-Type": "image/png"}


@pytest.fixture
def target(tmp_path):
    return tmp_path / "crawl.warc.gz"


@pytest.fixture
def export(data, target, tmp_path):
    def export(*against, config=None):
        if config:
            (tmp_path / "settings.toml").write_text(config)
        return export_archive(data, config and tmp_path / "settings.toml", target, against=against)

    return export


@pytest.fixture
def hold(data, tmp_path):
    return lambda *records: import_archives(data, None, [save(tmp_path / "held.warc", *records)])


def classes(repeats):
    return [(one.urls, one.bytes) for one in (repeats.exact_url, repeats.canonical_url, repeats.digest_only)]


@pytest.fixture
def varied(site, other_site):
    """A site with every kind of response."""
    paths = [
        "/a",
        "/copy?z=1&print",
        "/near",
        "/moved",
        "/broken",
        "/hidden",
        "/zipped",
        "/file.zip",
        "/lost",
    ]
    assets = f'<link rel="stylesheet" href="/s.css"><script src="{other_site.url("/j.js")}"></script>'
    site.page("/", '<img src="/1.png"> Welcome home', links=paths, head=assets)
    site.add("/robots.txt", f"Sitemap: {site.url('/map.xml')}", headers={"Content-Type": "text/plain"})
    listed = f"<urlset><url><loc>{site.page('/listed')}</loc></url></urlset>"
    site.add("/map.xml", listed, headers={"Content-Type": "application/xml"})
    site.add("/a", page("kettle"), headers={"Set-Cookie": "secret=1", "X-Name": "caf\xe9; a=b"})
    site.add("/copy?z=1&print", page("kettle"))
    site.add("/near", page("kettle").replace(b"</p>", b" Indeed.</p>"))
    site.redirect("/moved", "/a")
    site.add("/broken", "Forbidden", status=403)
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    body = gzip.compress(page("teapot"))
    chunked = {"Transfer-Encoding": "chunked", "Content-Encoding": "gzip", "Content-Length": None}
    site.add("/zipped", b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body), headers=chunked)
    site.add("/file.zip", b"PK\x03\x04" + bytes(100), headers={"Content-Type": "application/zip"})
    site.add("/s.css", "body { background: url(2.png) }", headers={"Content-Type": "text/css"})
    for path in ("/1.png", "/2.png"):
        site.add(path, b"\x89PNG\r\n\x1a\n picture", headers=PNG)
    other_site.add("/j.js", "let samovar", headers={"Content-Type": "text/javascript"})
    return site


def test_every_response_is_written_and_only_identical_bytes_become_revisits(crawl, varied, export, target):
    crawl(varied.url("/"))
    summary = export()
    records = written(target)
    requests = varied.requests
    requests.remove("/broken")  # it is asked again with the site's cookies, and only that answer is kept
    assert sorted(one.url for one in records) == sorted(map(varied.url, requests))
    assert {one.fields.protocol for one in records} == {"WARC/1.1"}
    assert (summary.responses + summary.revisits, summary.bytes) == (len(records), target.stat().st_size)
    assert (summary.warnings, summary.repeats) == ([], None)

    original, again = (one for one in records if one.fields["WARC-Payload-Digest"] == sha1(page("kettle")))
    assert (original.kind, again.kind, again.payload) == ("response", "revisit", b"")
    assert again.fields["WARC-Profile"] == IDENTICAL
    for suffix, field in (("", "Record-ID"), ("-Target-URI", "Target-URI"), ("-Date", "Date")):
        assert again.fields[f"WARC-Refers-To{suffix}"] == original.fields[f"WARC-{field}"]

    by_path = {one.url.removeprefix(varied.url("")): one for one in records}
    assert by_path["/near"].kind == "response"
    assert gzip.decompress(by_path["/zipped"].payload) == page("teapot")
    assert (by_path["/zipped"].http["Transfer-Encoding"], by_path["/zipped"].http["Content-Encoding"]) == (
        None,
        "gzip",
    )
    for one in records:
        assert one.kind == "revisit" or one.http["Content-Length"] in (None, str(len(one.payload)))
    whole = gzip.decompress(target.read_bytes())
    assert b"X-Name: caf\xe9; a=b\r\n" in whole
    assert b"secret" not in whole


@pytest.mark.parametrize("assets", [False, True])
def test_export_then_import_gives_the_same_clusters(crawl, folder, varied, export, target, tmp_path, assets):
    crawl(varied.url("/"), assets=assets)
    export()
    copy = Folder(tmp_path / "copy")
    assert import_archives(copy.path, None, [target]).problems == []
    assert copy.clusters() == folder.clusters()
    assert copy.states() == folder.states()
    assert (copy.search("samovar").total, copy.check()) == (0, [])
    if assets:
        assert {"/1.png", "/2.png"} in [{first, *rest} for first, rest in copy.clusters(varied).items()]
        assert b"let samovar" in [one.payload for one in written(target)]


def test_a_folder_knows_its_own_export(crawl, data, varied, export, target):
    crawl(varied.url("/"))
    export()
    assert import_archives(data, None, [target]).fetched == 0


def test_a_second_crawl_exported_against_the_first_holds_no_payload(crawl, varied, export, target, tmp_path):
    first, earlier = Folder(tmp_path / "first"), tmp_path / "first.warc.gz"
    first.crawl(varied.url("/"), assets=True)
    export_archive(first.path, None, earlier)
    crawl(varied.url("/"), assets=True)
    summary = export(earlier)
    assert [one.url for one in written(target) if one.payload] == []
    assert summary.repeats.repeated_urls == summary.repeats.payloads == summary.revisits
    both = Folder(tmp_path / "both")
    import_archives(both.path, None, [target, earlier])
    assert both.clusters() == first.clusters()


def test_a_304_becomes_a_revisit_that_names_the_payload(crawl, folder, site, export, target):
    tag = {"ETag": '"1"'}
    site.add(
        "/", lambda request: (304, tag, "") if request.headers["If-None-Match"] else (200, tag, page("a"))
    )
    crawl(site.url("/"))
    crawl(refresh=True)
    export()
    original, again = (one for one in written(target) if one.url == site.url("/"))
    assert again.fields["WARC-Profile"].endswith("/server-not-modified")
    assert (again.http, again.fields["WARC-Etag"]) == (None, '"1"')
    assert again.fields["WARC-Payload-Digest"] == sha1(page("a"))
    assert again.fields["WARC-Refers-To-Date"] == original.fields["WARC-Date"]
    with folder.tables() as tables:
        assert repeats_of(tables).exact_url.bytes >= len(page("a"))


def test_predicted_urls_bring_a_warning_that_names_verify(crawl, site, export):
    site.page("/", links=["/a", "/a?utm_source=x"])
    site.page("/a")
    site.routes["/a?utm_source=x"] = site.routes["/a"]
    crawl(site.url("/"))
    summary = export()
    assert (summary.predicted, "--verify" in summary.warnings[0]) == (1, True)
    crawl(verify=True)
    assert export().warnings == []


EARLIER = [(A, b"1"), (B, b"22"), (C, b"4444")]


def earlier_as(form, path):
    """Three payloads, the last of which D also had, as a revisit."""
    if form == "warc":
        return save(path, *(response(url, body) for url, body in EARLIER), revisit(D, b"4444"))
    rows = [(D, b"4444", "warc/revisit"), *((url, body, "text/html") for url, body in EARLIER)]
    if form == "cdx":
        lines = [
            f"key 20240101000000 {url} {mime} 200 {sha1(body)[5:]} - - 1 1 x" for url, body, mime in rows
        ]
    else:
        lines = [
            "key 20240101000000 "
            + json.dumps({"url": url, "mime": mime, "digest": "sha256:" + hashlib.sha256(body).hexdigest()})
            for url, body, mime in rows
        ]
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("form", ["warc", "cdx", "cdxj"])
def test_each_repeat_falls_in_one_class(hold, export, folder, target, tmp_path, form):
    hold(
        response(A, b"1", day=9),
        response("https://www.site.test/B/", b"22", day=9),
        response("http://other.test/", b"4444", day=9, headers=PNG),
        response(D, b"4444", day=9),
        response(C, b"new", day=9),
    )
    repeats = export(earlier_as(form, tmp_path / "earlier")).repeats
    assert classes(repeats) == [(2, 5), (1, 2), (1, 4)]
    assert (repeats.beyond_exact_url.bytes, repeats.exact_url.url_share, repeats.payloads) == (6, 0.5, 5)
    assert classes(repeats.media_types["image/png"]) == [(0, 0), (0, 0), (1, 4)]
    references = [
        (one.fields["WARC-Refers-To-Target-URI"], one.fields["WARC-Refers-To-Date"])
        for one in written(target)
    ]
    assert references == [*((url, "2024-01-01T00:00:00Z") for url in (A, B, C, C)), (None, None)]
    with folder.tables() as tables:
        assert repeats_of(tables) == repeats
    assert (repeats.baseline, repeats.against) == ("earlier crawls", [str(tmp_path / "earlier")])


def test_without_earlier_crawls_the_baseline_is_the_folder(hold, folder):
    hold(
        response(A, b"1"),
        response(A, b"1", day=2),
        response(A + "/", b"1"),
        response(B, b"1"),
        response(C, b""),
    )
    with folder.tables() as tables:
        repeats = repeats_of(tables)
    assert (repeats.baseline, classes(repeats)) == ("own captures", [(1, 1)] * 3)


@pytest.mark.parametrize(
    ("setting", "revisits"),
    [("", [A, B, D]), ('media_types = "non-text"', [B, D]), ("within_crawl = false", [A, B])],
)
def test_settings_choose_what_becomes_a_revisit(hold, export, target, tmp_path, setting, revisits):
    pictures = [response(url, body, headers=PNG) for url, body in ((B, b"22"), (C, b"new"), (D, b"new"))]
    hold(response(A, b"1"), *pictures)
    summary = export(earlier_as("warc", tmp_path / "earlier"), config=f"[archive]\n{setting}")
    assert [one.url for one in written(target) if one.kind == "revisit"] == revisits
    assert summary.repeats.repeated_urls == len(revisits)


def test_a_payload_that_the_earlier_files_only_refer_to_is_written_whole(hold, export, target, tmp_path):
    hold(response(A, b"1", day=9))
    export(save(tmp_path / "earlier", revisit(A, b"1")))
    assert [one.payload for one in written(target)] == [b"1"]


def test_an_imported_revisit_without_its_original_is_passed_on(hold, export, target):
    hold(revisit(A, b"absent"))
    assert "originals" in export().warnings[0]
    assert [(one.kind, one.fields["WARC-Payload-Digest"]) for one in written(target)] == [
        ("revisit", sha1(b"absent"))
    ]


def test_an_interrupted_export_leaves_the_earlier_file_and_no_draft(hold, data, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    hold(response(A, b"1"))
    target = tmp_path / "out" / "crawl.warc.gz"
    target.parent.mkdir()
    target.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt):
        export_archive(data, None, target, on_progress=interrupt)
    assert (list(target.parent.iterdir()), target.read_bytes()) == ([target], b"earlier")


def test_an_export_never_replaces_its_baseline(hold, export, data, target, tmp_path):
    hold(response(A, b"1"))
    export()
    with pytest.raises(UsageError, match="another name"):
        export(target)
    with pytest.raises(OnefoldError, match="Cannot write"):
        export_archive(data, None, tmp_path / "absent" / "crawl.warc.gz")


@pytest.mark.parametrize("catch_all", ["an error page", "the front page"])
def test_soft_404s_and_their_probes_come_back_as_they_were(
    crawl, folder, site, export, target, tmp_path, catch_all
):
    site.page("/", "Welcome to our shop of kettles.", title="Shop", links=[f"/{name}" for name in "abcdef"])
    error = html("We looked everywhere and have nothing like that.", title="Hmm")
    site.add("/robots.txt", status=404)
    site.handler = lambda request: error if catch_all == "an error page" else site.routes["/"]
    crawl(site.url("/"))
    export()
    copy = Folder(tmp_path / "copy")
    import_archives(copy.path, None, [target])
    assert any("no-such-page" in path for path in site.requests)
    assert (copy.states(), copy.clusters()) == (folder.states(), folder.clusters())


def test_bodies_that_were_not_kept_are_marked_and_keep_their_reason(
    crawl, folder, site, export, target, tmp_path
):
    site.page("/", links=["/long", "/film"])
    site.add("/long", page("long") + b" " * 3_000_000)
    site.add("/film", bytes(1_500_000), headers={"Content-Type": "video/mp4"})
    crawl(site.url("/"), config="[crawl.limits]\nbody_bytes = 2_000_000")
    export()
    cut = {
        one.url: one.http["Content-Length"]
        for one in written(target)
        if one.fields["WARC-Truncated"] == "length"
    }
    assert cut == {site.url("/long"): "0", site.url("/film"): "0"}
    copy = Folder(tmp_path / "copy")
    import_archives(copy.path, None, [target])
    assert copy.states() == folder.states()


def test_a_version_that_was_reclaimed_brings_a_warning(crawl, site, export, target):
    crawl(site.add("/", page("kettle")), config="[crawl.recrawl]\nkeep_versions = 1")
    site.add("/", page("teapot"))
    crawl(refresh=True)
    assert "keep_versions" in export().warnings[0]
    versions = [
        (one.fields["WARC-Truncated"], one.payload) for one in written(target) if one.url == site.url("/")
    ]
    assert versions == [("unspecified", b""), (None, page("teapot"))]


def test_payloads_that_share_only_their_sha1_are_not_repeats():
    with PayloadLedger() as ledger:
        ledger.note_original(b"digest", b"digest and one hash", Original(A))
        assert ledger.original(b"digest", b"digest and another") is None
        assert ledger.original(b"digest", b"digest and one hash") == Original(A)
