"""Variants are each canonical and one family, and no pair meets through a third page."""

import pytest
from msgspec.structs import replace

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.clusters.explanations import choice, evidence
from onefold.dedup.urls.keys import find_url
from tests.dedup.arrivals import families, ingest, page_at
from tests.site import html, prose

SITE, WIKI = "http://acme.test", "http://wiki.test"
STORY = prose("story", 240)
ENGLISH = (
    "The quota system allows limiting the disk space that is allocated to a user or a group of users. "
    "To set it up, you must have a kernel that supports it, as is the case with the usual kernels. "
    "The software that manages it is found in a package of its own, which you should install first."
)


def story(*lines, text=STORY, title="Story", **parts):
    return html("</p><p>".join([*lines, text]), title=title, **parts)


def take(folder, pages):
    ingest(folder, [page_at(url if "://" in url else SITE + url, markup) for url, markup in pages.items()])
    assert folder.check() == []


def comparison(folder, *urls):
    with folder.tables() as tables:
        return compare(tables, *(find_url(tables, url if "://" in url else SITE + url) for url in urls))


EVENTS = {
    "/a": story("13 June 2027", "Leeds"),
    "/b": story("9 January 2027", "Leeds"),
    "/c": story("13 June 2027", "Bristol"),
}


def test_each_variant_is_canonical_and_knows_what_sets_it_apart(folder):
    take(folder, EVENTS | {"/a?from=mail": story("13 June 2027", "Leeds", "12 views")})
    assert folder.clusters() == {f"{SITE}/a": {f"{SITE}/a?from=mail"}}
    assert families(folder, SITE) == [
        {"/a": "13 June 2027 · Leeds", "/b": "9 January 2027 · Leeds", "/c": "13 June 2027 · Bristol"}
    ]
    found = comparison(folder, "/a", "/c")
    assert (found.together, found.outcome, found.rule) == (False, "variants", "difference")
    assert "the first says “Leeds”, and the second says “Bristol”" in found.explanation
    assert "They differ only in a counter" in comparison(folder, "/a", "/a?from=mail").explanation


def test_a_variant_in_a_language_folder_is_labelled_with_its_language(folder):
    take(folder, {"/en/a": story("Section 9"), "/da/a": story("Afsnit 9")})
    assert families(folder, SITE) == [{"/en/a": "en · Section 9", "/da/a": "da · Afsnit 9"}]


def test_a_long_line_is_quoted_where_it_differs(folder):
    says = "Whatever you have read elsewhere about this lid, it is {}safe in a dishwasher at any heat."
    take(folder, {"/a": story(says.format("")), "/b": story(says.format("not ")), "/c": story()})
    (family,) = families(folder, SITE)
    assert (family["/a"], family["/b"]) == ("…it is safe in…", "…it is not safe in…")
    assert family["/c"].startswith("without “")


def test_a_family_follows_its_pages_and_the_users_word(folder):
    take(folder, EVENTS)
    folder.override("split", f"{SITE}/c")
    assert [set(each) for each in families(folder, SITE)] == [{"/a", "/b"}]
    folder.override("merge", f"{SITE}/a", f"{SITE}/b")
    assert (families(folder), folder.check()) == ([], [])
    folder.override("merge", f"{SITE}/a", f"{SITE}/b", undo=True)
    folder.override("split", f"{SITE}/c", undo=True)
    ingest(folder, [page_at(f"{SITE}/a", story(text=prose("other")), time=2)])
    assert [set(each) for each in families(folder, SITE)] == [{"/b", "/c"}]
    assert folder.check() == []


def test_other_subjects_and_the_replies_of_a_thread_are_no_family(folder):
    quote = f"</p><blockquote>{STORY}</blockquote><p>"
    pages = {f"/{name}": story(f"Class {name}", title=name) for name in ("IntBuffer", "LongBuffer")}
    pages |= {f"/msg{n}": story(prose(n, 24), text=quote, title="Re: Story") for n in range(3)}
    take(folder, pages)
    assert (folder.clusters(), families(folder)) == ({}, [])


def test_an_edited_wire_story_is_one_result_under_any_headline(folder):
    pages = {"/a": story("Six boats left.", title="Harbour reopens")}
    take(folder, pages | {f"{WIKI}/b": story("Ten boats left.", title="Fleet is back at sea")})
    assert folder.clusters() == {}
    assert len(families(folder)) == 1


@pytest.mark.parametrize("seed", range(4))
def test_two_revisions_do_not_meet_through_the_page_that_both_reprint(folder, seed):
    def page(*kept):
        return story(prose(seed, 480), *(prose((seed, n), 24) for n in kept))

    take(folder, {"/manual": page(1, 2), f"{WIKI}/now": page(1), f"{WIKI}/old": page()})
    assert [{first, *rest} for first, rest in folder.clusters().items()] == [
        {f"{SITE}/manual", f"{WIKI}/now"}
    ]
    assert comparison(folder, "/manual", f"{WIKI}/old").rule == "third-page"
    assert len(families(folder)) == 1


@pytest.mark.parametrize("says", ["It holds {} litres.", "Made of {}."])
def test_two_variants_do_not_meet_through_the_canonical_that_both_name(folder, says):
    named = '<link rel="canonical" href="/kettle">'
    values = ("1", "2") if "litres" in says else ("oak", "elm")
    take(folder, {"/kettle": story()} | {f"/kettle?s={n}": story(says.format(n), head=named) for n in values})
    assert comparison(folder, *(f"/kettle?s={n}" for n in values)).outcome == "variants"
    assert len(folder.canonicals()) == (3 if "litres" in says else 2)


def test_private_and_public_pages_share_no_cluster_and_no_family(folder):
    def private(response):
        return replace(response, with_credentials=True)

    pages = {"/a": story("Leeds"), "/b": story("York")}
    ingest(folder, [page_at(SITE + path, markup) for path, markup in pages.items()])
    ingest(folder, [private(page_at(f"{SITE}/staging{path}", markup)) for path, markup in pages.items()])
    ingest(folder, [private(page_at(f"{SITE}/share", '<meta http-equiv="refresh" content="0; url=/a">'))])
    assert folder.clusters() == {}
    assert sorted(map(sorted, families(folder, SITE))) == [["/a", "/b"], ["/staging/a", "/staging/b"]]
    assert folder.states()[f"{SITE}/share"] == ("excluded", "access")
    assert comparison(folder, "/a", "/staging/a").rule == "private"

    folder.override("merge", f"{SITE}/a", f"{SITE}/b")
    assert folder.clusters() == {f"{SITE}/a": {f"{SITE}/b"}}
    ingest(folder, [private(page_at(f"{SITE}/b", story(text=prose("secret")), time=2))])
    assert (folder.clusters(), folder.check()) == ({}, [])


@pytest.mark.parametrize(
    ("named", "other", "reason", "shown"),
    [
        (
            "/en-US/quotas.html",
            "/da-DK/quotas.html",
            "language",
            "names the language “da”, and its text is in “en”",
        ),
        ("/users/", "/users/a.html", "address", "only adds a file name or a parameter"),
        ("/thread?id=7", "/thread?id=7&post=242", "address", "only adds a file name or a parameter"),
    ],
)
def test_the_representative_is_the_one_that_its_owner_would_name(folder, named, other, reason, shown):
    fans = {f"/fan{n}": html(f'{prose(n)} <a href="{other}">Quotas</a>') for n in range(9)}
    take(folder, dict.fromkeys((named, other), html(ENGLISH, title="Quotas")) | fans)
    assert folder.clusters() == {SITE + named: {SITE + other}}
    with folder.tables() as tables:
        (summary,) = tables.clusters_by_size.values()
        assert choice(tables, summary.cluster) == reason
        assert shown in evidence(tables, summary.cluster)


def test_the_current_edition_represents_a_merged_pair(folder):
    take(folder, {"/a": story("It applies from 2024."), "/longer": story("It applies from 2026.")})
    folder.override("merge", f"{SITE}/a", f"{SITE}/longer")
    assert (list(folder.clusters()), folder.check()) == ([f"{SITE}/longer"], [])


def test_a_heading_with_other_quotation_marks_is_the_same_subject(folder):
    take(folder, {"/a": story(title="L’eau"), "/bb": story(title="L'eau")})
    assert folder.clusters() == {f"{SITE}/a": {f"{SITE}/bb"}}


def test_a_new_preference_puts_a_family_in_order_with_no_rebuild(site, folder):
    urls = [
        site.page(path, f"{town}</p><p>{STORY}", title="Story")
        for path, town in (("/a", "Leeds"), ("/bb", "York"))
    ]
    folder.crawl(*urls)
    assert [list(each) for each in families(folder)] == [urls]
    folder.crawl(config='[dedup]\nprefer = ["/bb"]')
    assert ([list(each) for each in families(folder)], folder.check()) == ([urls[::-1]], [])
