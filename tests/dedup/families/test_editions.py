"""Versions of a manual, editions of a document, and originals beside their copies."""

import pytest

from onefold.dedup.clusters.explanations import choice
from onefold.dedup.states import editions
from onefold.dedup.urls.keys import find_url
from onefold.dedup.urls.versions import split_version
from tests.dedup.arrivals import ingest, page_at
from tests.site import html, prose

SITE, COPY = "http://acme.test", "http://c.test"
GUIDE = prose("guide", 200)


def guide(version, printed=None, says="", place="install"):
    label = printed or version
    text = f"Version {label}</p><p>{GUIDE}</p><pre>pip install acme=={label}</pre><p>{says}"
    markup = html(text, title=f"Install — Acme {label} documentation", heading=f"Install (v{label})")
    return page_at(f"{SITE}/docs/{version}/{place}".replace("docs//", "docs/"), markup)


def dated(date):
    return f'<meta name="date" content="{date}">'


def labels(folder, url):
    with folder.tables() as tables:
        return [tuple(edition.editions) for edition in editions(tables, find_url(tables, url))]


def chosen(folder):
    with folder.tables() as tables:
        (summary,) = tables.clusters_by_size.values()
        return *folder.clusters(), choice(tables, summary.cluster)


@pytest.mark.parametrize(
    ("path", "version"),
    [
        ("/docs/1.10/a", "1.10"),
        ("/en/stable/a", "stable"),
        ("/api/v2/users", "2"),
        ("/docs/15/a.html", "15"),
        ("/main/acme-2.0.0-rc1/a", "2.0.0-rc1"),
        ("/3.x/", "3.x"),
        ("/help?version=4", "4"),
        ("/a?v=2.1&lang=en", "2.1"),
        ("/libs/1_82_0/a", "1.82.0"),
        ("/release-10/a", "10"),
        ("/javase/17/docs/a", "17"),
        ("/watch?v=12", ""),
        ("/shoes/9.5/", ""),
        ("/product/15/a", ""),
        ("/2024/09/post/", ""),
        ("/news/latest", ""),
    ],
)
def test_the_version_in_a_url(path, version):
    assert split_version(SITE + path).version == version


@pytest.mark.parametrize(
    ("versions", "current"),
    [
        ({"1.0": None, "2.0": None, "3.0": None}, "3.0/"),
        ({"1.9": "1.9.4", "1.10": "1.10.0"}, "1.10/"),
        ({"9": None, "10": None}, "10/"),
        ({"2.0": None, "3.0rc1": None, "dev": "3.1.dev0"}, "2.0/"),
        ({"2.0": None, "3.0": None, "stable": "3.0", "latest": "3.1"}, "stable/"),
        ({"1.0": None, "": "2.0"}, ""),
    ],
    ids=str,
)
def test_the_current_version_represents_although_each_prints_its_label(folder, versions, current):
    ingest(folder, [guide(*each) for each in versions.items()])
    assert folder.canonicals() == {f"{SITE}/docs/{current}install"}
    assert folder.check() == []


def test_a_banner_makes_the_old_versions_an_earlier_edition(folder):
    banner = "This is Acme {}, and not the latest version. It describes release {}."
    places = [f"page{n}" for n in range(6)]
    for place in places:
        versions = {"1.0": banner, "2.0": banner, "3.0": ""}
        markup = {
            v: html(f"{prose(place, 300)} {says.format(v, v)}", title=place) for v, says in versions.items()
        }
        ingest(folder, [page_at(f"{SITE}/{version}/{place}", page) for version, page in markup.items()])
    for place in places:
        assert labels(folder, f"{SITE}/1.0/{place}") == [("3.0",), ("2.0", "1.0")]


@pytest.mark.parametrize("says", ["It waits {}.0 seconds.", "It keeps {} copies.", "It needs Python 3.{}."])
def test_a_figure_is_no_label_for_looking_like_one(folder, says):
    ingest(folder, [guide(f"{n}.0", says=says.format(n)) for n in (1, 2)])
    assert folder.clusters() == {}


def test_numbers_in_the_headings_of_two_places_are_no_labels(folder):
    pages = {"old": "TLS 1.2", "new": "TLS 1.3"}
    ingest(folder, [page_at(f"{SITE}/docs/3.0/{name}", html(GUIDE, title=pages[name])) for name in pages])
    assert folder.clusters() == {}


def test_versions_that_differ_in_a_fact_know_each_other(folder):
    limits = {"1.0": 5, "2.0": 5, "9.0": 7, "10.0": 8, "11.0b1": 9}
    ingest(folder, [guide(version, says=f"The limit is {n} files.") for version, n in limits.items()])
    expected = [("10.0",), ("9.0",), ("2.0", "1.0"), ("11.0b1",)]
    assert (
        labels(folder, f"{SITE}/docs/1.0/install") == labels(folder, f"{SITE}/docs/10.0/install") == expected
    )


@pytest.mark.parametrize(
    ("title", "opening", "head", "expected"),
    [
        ("Travel policy", "It applies from {year}.", "", ["2026", "2024"]),
        ("Travel policy {year}", "", "", ["2026", "2024"]),
        ("Travel policy", "Valid from 01.01.{year}, for 2048 staff.", "", ["2026", "2024"]),
        ("Reiserichtlinie", "Sie gilt ab {year} und ersetzt die von 2024.", "", ["2026", "2024"]),
        ("Travel policy", "", dated("{year}-02-01"), ["2026-02-01", "2024-02-01"]),
        ("Travel policy", "", "", []),
    ],
)
def test_editions_are_ordered_by_their_year_or_date(folder, title, opening, head, expected):
    markup = html(f"{opening} {GUIDE} A hotel may cost {{limit}} euros.", title=title, head=head)
    issues = {"a": (2026, 135), "b": (2024, 110)}
    ingest(
        folder,
        [
            page_at(f"{SITE}/{n}", markup.format(year=y, limit=limit), 1.8e9)
            for n, (y, limit) in issues.items()
        ],
    )
    assert folder.clusters() == {}
    assert labels(folder, f"{SITE}/a") == labels(folder, f"{SITE}/b") == [(each,) for each in expected]


def test_variants_and_namesakes_with_dates_are_no_editions(folder):
    markup = html(
        f"{GUIDE}</p><pre>{{tool}} install acme</pre><p>", title="Install", head=dated("{year}-02-01")
    )
    pages = {tool: markup.format(tool=tool, year=year) for tool, year in (("apt", 2023), ("dnf", 2025))}
    pages["other"] = html(prose("other"), title="Install", head=dated("2021-02-01"))
    ingest(folder, [page_at(f"{SITE}/{name}", page, 1.8e9) for name, page in pages.items()])
    assert [labels(folder, f"{SITE}/{name}") for name in pages] == [[], [], []]


def test_a_page_that_only_leads_to_the_versions_is_none(folder):
    pages = {"": prose("hub"), "v1/": f"{GUIDE} It takes 5.", "v2/": f"{GUIDE} It takes 7."}
    ingest(folder, [page_at(f"{SITE}/api/{path}", html(text, title="API")) for path, text in pages.items()])
    assert labels(folder, f"{SITE}/api/") == []
    assert labels(folder, f"{SITE}/api/v1/") == [("2",), ("1",)]


ORIGINAL = f"{SITE}/archive/articles/tides-of-the-north.html?id=7"


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (html(GUIDE, title="Tides"), html(f'{GUIDE} <a href="{ORIGINAL}">Source</a>', title="Tides")),
        (
            html(GUIDE, title="Tides", head=dated("2020-01-01")),
            html(GUIDE, title="Tides", head=dated("2024-01-01")),
        ),
        (
            html(f'{GUIDE} {prose("more", 24)} See <a href="/moon">the moon</a>.', title="Tides"),
            html(f'{GUIDE} See <a href="/moon">the moon</a>.', title="Tides"),
        ),
        (html(GUIDE, title="Tides", links=["/before", "/after"]), html(GUIDE, title="Tides")),
    ],
    ids=["cited", "older", "fuller, with links that work", "among its siblings"],
)
def test_the_original_represents_against_a_better_url(folder, original, copy):
    siblings = [
        page_at(f"{SITE}/{n}", html(prose(n), title=n, links=[ORIGINAL])) for n in ("before", "after")
    ]
    siblings = siblings if "/before" in original else [page_at(f"{SITE}/moon", html(prose("moon")))]
    ingest(folder, [page_at(f"{COPY}/t", copy, 1.8e9), page_at(ORIGINAL, original, 1.8e9), *siblings])
    assert chosen(folder) == (ORIGINAL, "original")
    assert folder.check() == []


def test_a_major_version_printed_after_the_name_is_a_label(folder):
    def page(version):
        text = f"This page documents Acme {version}.</p><p>{GUIDE}"
        return page_at(f"{SITE}/docs/{version}/a", html(text, title="Setup"))

    ingest(folder, map(page, (9, 10)))
    assert list(folder.clusters()) == [f"{SITE}/docs/10/a"]


def test_the_tenth_beta_follows_the_second(folder):
    ingest(folder, map(guide, ("2.0.0-beta.2", "2.0.0-beta.10")))
    assert list(folder.clusters()) == [f"{SITE}/docs/2.0.0-beta.10/install"]


def test_numbered_articles_are_no_versions_of_each_other(folder):
    ingest(folder, [page_at(f"{SITE}/help/{n}/", html(prose(n), title=prose(n, 2))) for n in (12, 13)])
    assert labels(folder, f"{SITE}/help/12/") == []


def test_a_copy_that_links_to_the_front_page_of_its_source(folder):
    original = f"{SITE}/blog/2024/the-long-story"
    reprint = html(f'{GUIDE}</p><p>First published by <a href="{SITE}/">Acme</a>', title="Story")
    ingest(folder, [page_at(f"{COPY}/s", reprint), page_at(original, html(GUIDE, title="Story"))])
    assert list(folder.clusters()) == [original]


def test_a_named_version_printed_on_the_page_is_a_label(folder):
    def page(version):
        return page_at(f"{SITE}/docs/{version}/a", html(f"Version: {version}</p><p>{GUIDE}", title="Setup"))

    ingest(folder, map(page, ("dev", "stable")))
    assert list(folder.clusters()) == [f"{SITE}/docs/stable/a"]
