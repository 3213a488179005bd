"""Families and their differences, as the commands, the Python API and the pages show them."""

import csv
import io

import pytest

from onefold import Onefold
from onefold.dedup.score.representative import Rank
from onefold.search.reports.wording import CHOSEN_BY
from tests.commands import Commands
from tests.search.web.conftest import serving
from tests.site import Site, prose

TOWNS = [f"It is held in {town}." for town in ("Leeds", "Bristol", "Glasgow")]
TEXT = prose("evening", 240)


@pytest.fixture
def cli(folder, capsys):
    return Commands(folder.path, capsys)


@pytest.fixture
def evenings(site, folder):
    """Three variants, of which the last has a copy, beside a page that has nothing to do with them."""
    texts = [f"{town}</p><p>{TEXT}" for town in (*TOWNS, TOWNS[-1])]
    pages = [site.page(f"/evening/{'abcd'[n]}", text, title="Open evening") for n, text in enumerate(texts)]
    folder.crawl(site.page("/", links=pages))
    return pages


def press(client, form):
    fields = {each.attrs["name"]: each.attrs["value"] for each in form.css("input")}
    return client.get(client.post("/overrides", **fields).headers["Location"].partition("#")[0])


def test_every_way_in_lists_the_same_family(cli, evenings, folder, site):
    (family,) = cli.rows("clusters", "--variants")
    listed = [(each["url"], each["difference"], each["duplicate_count"]) for each in family["variants"]]
    assert listed == list(zip(evenings, TOWNS, (0, 0, 1), strict=False))
    assert {row["url"] for row in cli.rows("urls") if row["family"] == family["family"]} == set(evenings)
    assert [each.difference for each in Onefold(folder.path).families()[0].variants] == TOWNS
    assert f"{evenings[1]}  {TOWNS[1]}" in cli.text("clusters", "--variants")
    assert "one result with 2 variants" in cli.text("why", evenings[0])
    assert cli.json("stats")["families"] == 1
    for flags in (("--host", "other.test"), ("--min-size", 4), ("--limit", 0)):
        assert cli.rows("clusters", "--variants", *flags) == []
    with serving(folder.path) as client:
        assert client.get("/api/clusters", variants=1).json() == [family]
        assert client.get("/api/family", url=evenings[3]).json() == family
        for target in ("/clusters?variants=1", f"/family?id={family['family']}", f"/why?url={evenings[3]}"):
            assert client.get(target).texts(".variants tbody th") == TOWNS
        rows = csv.DictReader(io.StringIO(client.get("/clusters.csv", variants=1).text))
        assert [row["difference"] for row in rows] == TOWNS
        assert client.get("/family", id="x" * 600).status == 404
        assert client.get("/api/family", url=site.url("/")).status == 404


def test_why_quotes_the_difference_that_counts(cli, evenings, folder):
    pair = cli.json("why", *evenings[:2])
    said = {"a": "It is held in Leeds.", "b": "It is held in Bristol.", "explained_by": None}
    assert (pair["outcome"], pair["differences"], pair["fact"]["second"]) == ("variants", [said], said["b"])
    assert "{+Bristol+}" in cli.text("why", *evenings[:2])
    with serving(folder.path) as client:
        reply = client.get("/why", url=evenings[0], other=evenings[1])
    assert (reply.texts("h1"), reply.texts(".ruling")) == (["These two are variants"], ["Counts"])


def test_why_names_what_explained_each_difference(cli, site, folder):
    with Site() as paper:
        first = site.page("/story", TEXT, title="Story")
        second = paper.page("/story", f"{TEXT}</p><p>Reprinted by kind permission.", title="Story")
        folder.crawl(first, second)
    pair = cli.json("why", first, second)
    assert pair["differences"] == [{"a": "", "b": "Reprinted by kind permission.", "explained_by": "reprint"}]
    assert (pair["outcome"], pair["fact"]) == ("same", None)
    assert "Explained as a reprint's" in cli.text("why", first, second)


def test_a_split_and_a_merge_overrule_a_family_and_are_undone(cli, evenings, folder):
    def families():
        return [[each["url"] for each in row["variants"]] for row in cli.rows("clusters", "--variants")]

    with serving(folder.path) as client:
        forms = client.get("/family", url=evenings[0]).select(".variants form")
        after = press(client, forms[3])
        assert "Its copy left with it" in after.texts(".notice")[0]
        assert families() == [evenings[:2]]
        copy = cli.json("why", evenings[3])
        assert copy["canonical"] == evenings[2]
        assert folder.search("evening").total == 2
        press(client, forms[0])
        assert families() == []
    for row in cli.rows("overrides"):
        assert row["in_force"]
        cli.text("overrides", "--undo", row["id"])
    assert families() == [evenings[:3]]


def test_a_split_is_not_blamed_for_pages_that_have_nothing_in_common(cli, evenings, site, folder):
    folder.override("split", evenings[1])
    assert cli.json("why", *evenings[:2])["rule"] == "manual"
    assert "split" not in cli.json("why", evenings[1], site.url("/"))["explanation"]


def test_of_two_merged_editions_the_current_one_wins_and_is_named(cli, site, folder):
    old, new = (
        site.page(f"/policy-{year}", f"It holds for {year}.</p><p>{TEXT}", title=f"Travel policy {year}")
        for year in (2024, 2026)
    )
    folder.crawl(site.page("/", links=[old, new]))
    assert f"{new} represents them" in cli.text("merge", old, new)
    assert cli.json("why", new)["chosen_because"] == f"{old} is an earlier version or edition."


def test_a_post_and_its_page_of_comments_are_not_called_the_same_word_for_word(cli, site, folder):
    def post(path, comment):
        comments = (
            f'<div id="comments" class="comments"><ol><li class="comment"><p>{comment}</p></li></ol></div>'
        )
        return site.add(
            path, f"<title>Post</title><main><article><h1>Post</h1><p>{TEXT}</p></article>{comments}"
        )

    pages = post("/post/", "What a fine kettle."), post("/post/comment-page-2/", "Mine leaks badly.")
    folder.crawl(*pages)
    assert "comments differ" in cli.json("why", *pages)["explanation"]
    with serving(folder.path) as client:
        reply = client.get("/why", url=pages[0], other=pages[1])
    assert "word for word" not in reply.text and "leaks" in reply.texts("ins")[0]


def test_the_evidence_for_a_representative_is_shown(cli, site, folder):
    pages = [site.page(path, TEXT, title="Library") for path in ("/library/", "/library/?post=242")]
    folder.crawl(*pages)
    because = cli.json("why", pages[0])["chosen_because"]
    assert because.startswith(pages[1]) and because in cli.text("why", pages[1])
    with serving(folder.path) as client:
        assert because in client.get("/cluster", url=pages[0]).texts("#scores + p")[0]
    assert set(Rank._fields) <= set(CHOSEN_BY)
