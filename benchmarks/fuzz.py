"""Fuzzes one of the parsers that are our own, from a few small seeds. It needs the extra [fuzz].

    python -m benchmarks.fuzz robots|warc|cdx|sitemap|query [SECONDS]

An input that crashes, takes five seconds or passes the cap on memory is saved in the working directory.
"""

import gzip
import io
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["onefold"]):
    from onefold.crawler.fetch.robots import RobotsRules
    from onefold.crawler.warc.parsing.cdx import read_index
    from onefold.crawler.warc.parsing.exchanges import read_exchanges
    from onefold.crawler.warc.parsing.records import NotAnArchiveError
    from onefold.store.errors import OnefoldError
    from onefold.store.records import Robots
    from tests import archives
    from tests.corpus import Corpus, page
    from tests.crawler.content.pages import reading_of

URL = "http://site.test/a?b=1"
SCRATCH = tempfile.TemporaryDirectory()


def robots(data):
    rules = RobotsRules(Robots(0.0, 200, data), "http://site.test", "Onefold/0.2")
    for url in (URL, "http://site.test/%7e/" + "a" * 2000):
        rules.allows(url)
    assert rules.delay is None or 0 <= rules.delay < float("inf")


def warc(data):
    with suppress(NotAnArchiveError):
        for each in read_exchanges(io.BufferedReader(io.BytesIO(data)), 2**20):
            for name in ("target", "role", "digest", "original_url", "original_time"):
                getattr(each, name, None)


def cdx(data):
    (path := Path(SCRATCH.name, "index")).write_bytes(data)
    with suppress(OnefoldError):
        list(read_index(path))


def sitemap(data):
    reading = reading_of(data, media_type="application/xml", role="sitemap")
    assert reading.failure != "parse", reading.detail  # which is how reading reports an exception


def query(data):
    with suppress(OnefoldError):
        small_index().search(data.decode(errors="replace"))


@cache
def small_index():
    """A query is parsed, corrected and translated for the engine, and each step depends on the words."""
    corpus = Corpus(Path(SCRATCH.name, "data"))
    corpus.index(
        {
            "en": [page("/en/kettle", "A copper kettle for tea, in C++.", "Kettles", language="en")],
            "de": [page("/de/pot", "Der Teekessel, né 茶の湯.", "Pot", language="de"), page("/copy", "lid")],
        }
    )
    return corpus


RECORDS = [
    archives.response(URL, b"2\r\nhi\r\n0\r\n\r\n", headers={"Transfer-Encoding": "chunked"}),
    archives.record("request", URL, b"GET /a HTTP/1.1\r\nCookie: sid=1\r\n\r\n"),
    archives.response(URL, b"<p>Oak", fields={"WARC-Block-Digest": None, "WARC-Payload-Digest": None}),
    archives.revisit(URL, b"<p>Oak"),
]
ARC = (
    b"filedesc://a.arc 0.0.0.0 20240101000000 text/plain 9\n1 0 Us\n\n\n\n"
    b"http://site.test/ 127.0.0.1 20240101000000 text/html 25\nHTTP/1.1 200 OK\r\n\r\n<p>Oak\n"
)
URLSET = (
    f'<?xml version="1.0"?><urlset><url><loc><![CDATA[{URL}]]></loc><lastmod>2024-01-01T10:00Z</lastmod>'
    '<xhtml:link rel="alternate" hreflang="de" href="/de?a&amp;b"/></url></urlset>'
).encode()
SEEDS = {
    robots: [b"User-agent: *\nDisallow: /*a$\nAllow: /%7E\nCrawl-delay: 1.5\n# note\nSitemap: /s.xml\n"],
    warc: [b"".join(RECORDS), b"".join(archives.zipped(RECORDS)), *RECORDS, ARC],
    cdx: [
        f" CDX N b a m s k\ntest,site)/a 20240101000000 {URL} text/html 200 {'A' * 32}\n".encode(),
        f'test,site)/a 20240101000000 {{"url": "{URL}", "digest": "sha1:{"A" * 32}"}}\n'.encode(),
        f'[["timestamp","original","digest"],\n["20240101000000","{URL}","{"A" * 32}"]]'.encode(),
    ],
    sitemap: [
        URLSET,
        gzip.compress(URLSET),
        f"<sitemapindex><sitemap><loc>{URL}</loc></sitemap></sitemapindex>".encode(),
        f"<rss><item><guid>{URL}</guid><pubDate>01 Jan 2024 10:00 GMT</pubDate></item></rss>".encode(),
        b'<feed xml:base="/a/"><entry><link href="b"/><updated>2024-01-01</updated></entry></feed>',
        f"{URL}\n{URL}2\n".encode(),
    ],
    query: [
        b'"copper kettle" (tea OR pot*) AND NOT lid -steel',
        "title:né after:2024-01 site:a.b 茶".encode(),
        b'ketle "copper tea"~2 url:/en/ lang:de type:pdf before:2030 C++ tee-kessel',
    ],
}


def main():
    target = {each.__name__: each for each in SEEDS}[sys.argv[1]]
    with SCRATCH, tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        seconds = sys.argv[2] if sys.argv[2:] else "180"
        limits = [f"-max_total_time={seconds}", "-timeout=5", "-rss_limit_mb=1024", "-max_len=8192"]
        atheris.Setup([sys.argv[0], corpus, *limits], target)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
