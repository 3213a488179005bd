"""Archives that other tools wrote."""

import shutil
import subprocess
from collections import Counter
from itertools import permutations

import pytest

from onefold.crawler.warc.parsing.exchanges import read_exchanges
from onefold.run.archiving import export_archive, import_archives
from onefold.store.records import header
from tests.archives import written


@pytest.fixture
def samples(shared):
    return shared / "formats/warc"


def documents(folder):
    with folder.tables() as tables:
        return {
            page.url: document for page in tables.pages.values() if (document := tables.document_of(page))
        }


def census(path):
    with path.open("rb") as file:
        exchanges = list(read_exchanges(file, 2**26))
    responses = [one.response for one in exchanges if one.fields["warc-type"] == "response"]
    return Counter(one.fields["warc-type"] for one in exchanges) + Counter(
        chunked=sum(header(one.headers, "transfer-encoding") == "chunked" for one in responses),
        html=sum(
            one.status == 200 and "html" in (header(one.headers, "content-type") or "") for one in responses
        ),
    )


@pytest.mark.parametrize(
    "name",
    [
        "warcio/example.warc",
        "warcio/example.warc.gz",
        "warcio/example.arc",
        "warcio/example.arc.gz",
        "warcio/example-wget-bad-target-uri.warc.gz",
        "warcio/example-bad-non-chunked.warc.gz",
        "warcio/example-resource.warc.gz",
        "pywb/example-wget-1-14.warc.gz",
        "pywb/example-wpull.warc.gz",
    ],
)
def test_one_example_page(samples, folder, name):
    assert import_archives(folder.path, None, [samples / name]).problems == []
    assert [(hit.url, hit.title) for hit in folder.search("domain").hits] == [
        ("http://example.com/", "Example Domain")
    ]
    assert list(documents(folder)) == ["http://example.com/"]


def test_chunk_sizes_are_not_text(samples, folder):
    import_archives(folder.path, None, [samples / "warcio/example-iana.org-chunked.warc"])
    [document] = documents(folder).values()
    assert document.title == "Internet Assigned Numbers Authority"
    assert "001c37" not in document.text + document.other


def test_odd_files_are_read_or_reported(samples, folder):
    names = ["post-test.warc.gz", "example-space-in-target-uri.warc.gz", "example-trunc.warc"]
    [problem] = import_archives(folder.path, None, [samples / "warcio" / name for name in names]).problems
    assert "example-trunc.warc is damaged at byte 1197" in problem
    assert folder.states() == {}
    heritrix = import_archives(folder.path, None, list(samples.glob("webarchive-commons/*.arc")))
    assert (heritrix.fetched, heritrix.problems) == (6, [])  # and robots.txt


def test_counts(samples):
    assert census(samples / "pywb/iana.warc.gz") == {
        "response": 48,
        "revisit": 123,
        "html": 16,
        "chunked": 25,
    }
    assert census(samples / "webarchive-commons/IAH-urls-wget.warc.gz") == {
        "response": 16,
        "html": 2,
        "chunked": 5,
    }
    dupes = census(samples / "pywb/dupes.warc.gz")
    assert (dupes["response"], dupes["revisit"]) == (3, 9)


def test_revisits_wait_for_a_later_import(samples, folder):
    for name, waiting in (("dupes", 8), ("iana", 0)):
        import_archives(folder.path, None, [samples / f"pywb/{name}.warc.gz"])
        with folder.tables() as tables:
            assert len(tables.revisits) == waiting
    assert folder.check() == []


def test_an_archive_and_its_index_are_the_same_baseline(samples, data, tmp_path):
    import_archives(data, None, [samples / "pywb/dupes.warc.gz", samples / "pywb/iana.warc.gz"])
    results = []
    for name in ("iana.warc.gz", "iana.cdx"):
        summary = export_archive(data, None, tmp_path / "out.warc.gz", against=[samples / "pywb" / name])
        references = [
            one.fields["WARC-Refers-To-Target-URI"] is None for one in written(tmp_path / "out.warc.gz")
        ]
        results.append((summary.warnings, summary.repeats.media_types, references))
    assert results[0] == results[1]


def test_a_revisit_under_another_url(samples, folder):
    files = sorted(samples.glob("pywb/example-url-agnostic-*"), reverse=True)
    import_archives(folder.path, None, files, public=True)  # a user's name in its URL would make one private
    [(first, rest)] = folder.clusters().items()
    assert {first, *rest} == {"http://example.com/", "http://example.iana.org/"}


@pytest.mark.parametrize("order", list(permutations(["original", "revisit"])))
@pytest.mark.parametrize("day", ["20130729", "20141129"])
def test_heritrix_revisits(samples, folder, day, order):
    for kind in order:
        import_archives(folder.path, None, list(samples.glob(f"iipc-heritrix/{day}-heritrix-{kind}*")))
        assert len(documents(folder)) == (0 if kind == order[0] == "revisit" else 1)
    before = documents(folder)
    import_archives(folder.path, None, list(samples.glob("iipc-heritrix/*server-not-modified*")))
    assert documents(folder) == before
    with folder.tables() as tables:
        [page] = (page for page in tables.pages.values() if page.seen)
        first, second = (capture for _, capture in tables.history(page) if capture.status == 200)
    assert (first.body, page.seen.time) == (second.body, max(first.time, second.time))


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_what_wget_archived_is_searchable(realweb, folder, tmp_path):
    seed = realweb["postgres"]
    options = "--no-config --no-proxy --quiet --recursive --level=inf --max-redirect=0 --delete-after"
    subprocess.run(["wget", *options.split(), "--warc-file=manual", seed], check=False, timeout=300)
    assert import_archives(folder.path, None, [tmp_path / "manual.warc.gz"]).problems == []
    assert len(documents(folder)) > 1100
    assert seed + "indexes-partial.html" in [hit.url for hit in folder.search("partial indexes").hits]
