from datetime import UTC, datetime

import pytest

from onefold.store.records import LinkFlag
from tests.crawler.content.pages import URL, document_of, links_of, reading_of
from tests.site import prose

TEXT = f"<p>{prose('text')}</p>"
NEW = "http://site.test/new"


def refresh(content):
    return f'<meta http-equiv="Refresh" content="{content}">'


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("../new#part", NEW),
        (" /new ", NEW),
        ("/salt_%26_pepper", "http://site.test/salt_%26_pepper"),
        ("/café".encode().decode("latin-1"), "http://site.test/caf%C3%A9"),
        ("/café", "http://site.test/caf%E9"),
    ],
)
def test_location(location, target):
    assert reading_of(status=302, headers={"location": location}).redirect == target


@pytest.mark.parametrize("locations", [[], [""], ["mailto:a@b"], ["http://["], ["/a", "/b"]])
def test_a_redirect_that_a_browser_would_not_follow_is_a_failure(locations):
    reading = reading_of(status=301, headers=[("Location", location) for location in locations])
    assert (reading.redirect, reading.failure) == (None, "bad-redirect")


@pytest.mark.parametrize("status", [200, 201, 304, 404])
def test_location_means_nothing_with_another_status(status):
    assert reading_of(TEXT, status=status, headers={"Location": "/new"}).redirect is None


@pytest.mark.parametrize(
    "content", ["0;url=/new", " 1 ; URL = '/new' ignored", "0,/new", "0.5 url=../new#a", ".9;url='/new"]
)
def test_a_quick_refresh_is_a_redirect(content):
    assert reading_of(refresh(content) + TEXT).redirect == NEW
    assert reading_of(TEXT, headers={"Refresh": content}).redirect == NEW


@pytest.mark.parametrize(
    "markup",
    [
        refresh("10;url=/new") + "<p>This page has moved.</p>",
        f"<script>go()</script><noscript>{refresh('0;/new')}</noscript>",
        f"<noscript>{refresh('0;/new')}</noscript><main><noscript>No scripts</noscript><a href=/new>new</a>",
    ],
)
def test_a_stub_is_a_redirect(markup):
    assert reading_of(markup).redirect == NEW


@pytest.mark.parametrize(
    "markup",
    [
        refresh("0") + TEXT,
        refresh(f"0;url={URL}#part") + TEXT,
        refresh("url=/new") + TEXT,
        refresh("0;url=javascript:go()") + TEXT,
        refresh("10;url=/new") + TEXT,
        refresh("900;url=/new") + "<p>Oak</p>",
        refresh("900;url=/new") + "<p>We have moved forward.</p>",
        refresh("9" * 5000 + ";url=/new") + TEXT,
        f"<noscript>{refresh('0;url=/new')}</noscript><p>Oak</p>",
        f"<p>Oak</p><noscript><div>{refresh('0;url=/new')}</div></noscript>",
        f"<main>Oak</main><div><noscript>{refresh('0;url=/new')}</noscript></div>",
    ],
    ids=range(11),
)
def test_other_refreshes_leave_the_page_a_page(markup):
    reading = reading_of(markup)
    assert reading.redirect is None
    assert reading.text


@pytest.mark.parametrize(
    ("head", "tags", "noindex", "nofollow"),
    [
        ('<META NAME="ROBOTS" CONTENT="NOINDEX, FOLLOW">', [], True, False),
        ("<meta name=onefold content=none>", [], True, True),
        ("<meta name=robots content=all><meta name=robots content='noarchive nofollow'>", [], False, True),
        ("<meta name=otherbot content=none><!-- <meta name=robots content=none> -->", [], False, False),
        ("<meta name=robots content='max-image-preview:none'>", [], False, False),
        ("", ["noindex"], True, False),
        ("", ["otherbot: noindex, nofollow"], False, False),
        ("", ["otherbot: noindex", "nofollow"], False, True),
        ("", ["otherbot: nofollow, Onefold: noindex"], True, False),
        (
            "",
            ["max-image-preview: none, unavailable_after: Mon, 25 Jun 2040 15:00:00 PST, noindex"],
            True,
            False,
        ),
    ],
)
def test_robots_directives(head, tags, noindex, nofollow):
    reading = reading_of(f"{head}{TEXT}<a href=/a>a</a>", headers=[("X-Robots-Tag", tag) for tag in tags])
    assert (reading.noindex, bool(links_of(reading)["/a"] & LinkFlag.NOFOLLOW)) == (noindex, nofollow)
    assert reading.text


@pytest.mark.parametrize(
    ("markup", "header", "declared"),
    [
        ("<link rel=Canonical href=../new#a>", "", NEW),
        ("<base href=/><link rel=canonical href=new>", "", NEW),
        ("<head><noscript><img src=/pixel></noscript><link rel=canonical href=/new></head>", "", NEW),
        ("", '</x>; title="a, <b>; rel=canonical", </new>; rel="canonical"', NEW),
        ("<link rel=canonical href=/new>", "</other>; rel=canonical", None),
        ("<p>A comment</p><link rel=canonical href=/new>", "", None),
        ("<link rel=canonical href=file:///new>", "", None),
    ],
)
def test_canonical(markup, header, declared):
    assert reading_of(markup + TEXT, headers={"Link": header}).declared == declared


@pytest.mark.parametrize(
    ("markup", "modified", "day"),
    [
        ("<meta property=article:published_time content=2020-01-02T01:00:00+01:00>", "", 2),
        ('<script type=application/ld+json>{"datePublished": "2020-01-03"}</script>', "", 3),
        ("<nav><time datetime=2020-01-09>now</time></nav><p><time datetime=2020-01-04>then</time>", "", 4),
        ("<meta name=date content=2999-01-01>", "Sun, 05 Jan 2020 00:00:00 GMT", 5),
        ("<meta name=date content=soon>", "Tue, 14 Nov 2023 22:13:20 GMT", None),
    ],
)
def test_date(markup, modified, day):
    reading = reading_of(markup + TEXT, headers={"Last-Modified": modified})
    assert (reading.date or reading.modified) == (day and datetime(2020, 1, day, tzinfo=UTC).timestamp())


def test_the_title_is_the_first_outside_a_drawing():
    markup = "<svg><title>Icon</title></svg><title> Tea &amp;\n Cake </title><title>Other</title>Oak"
    assert document_of(markup).title == "Tea & Cake"


def test_a_crawler_that_poses_as_a_browser_is_addressed_by_its_own_name():
    agent = "Mozilla/5.0 (compatible; MyBot/1.0)"
    assert reading_of("<meta name=MyBot content=noindex>Oak", user_agent=agent).noindex
    assert reading_of("Oak", headers={"X-Robots-Tag": "mybot: noindex"}, user_agent=agent).noindex
    assert not reading_of("<meta name=mozilla content=noindex>Oak", user_agent=agent).noindex
