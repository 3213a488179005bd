from itertools import count

import pytest

from tests.commands import Commands
from tests.search.web.conftest import serving
from tests.site import Site, prose

ADDED_WORDS = {"/sure": 12, "/unsure": 96}


@pytest.fixture
def cli(site, folder, capsys):
    """Two reprints that add words, one of them with a copy; two variants; two pages that are far apart."""
    with Site() as other:
        for path, words in ADDED_WORDS.items():
            site.page(path, prose(path, 480), title=path)
            other.page(path, f"{prose(path, 480)}</p><p>{prose(words, words)}", title=path)
        other.routes["/unsure-copy"] = other.routes["/unsure"]
        for path, words in {"/miss": 24, "/far": 600}.items():
            site.page(path, prose(path, 480), title=path)
            site.page(f"{path}-more", f"{prose(path, 480)} {prose(words, words)}", title=path)
        folder.crawl(*(each.page("/", prose(each.host), links=list(each.routes)) for each in (site, other)))
    return Commands(folder.path, capsys)


def listed(cli, *flags):
    return [(row["side"], row["title"]) for row in cli.rows("review", *flags)]


def test_the_closest_come_first_with_their_diffs(cli):
    assert set(listed(cli, "--limit", 2)) == {("folded", "/unsure"), ("apart", "/miss")}
    assert listed(cli, "--side", "folded") == [("folded", "/unsure"), ("folded", "/sure")]
    assert listed(cli, "--side", "apart") == [("apart", "/miss")]
    assert prose(12, 12) in cli.text("review")


def test_one_button_settles_a_call_and_takes_it_off_the_list(cli, folder):
    with serving(folder.path) as client:
        for left in (3, 2, 1):
            calls = client.get("/review").select(".call")
            assert [len(call.css("button")) for call in calls] == [1] * left
            assert calls[-1].css("ins, del")
            fields = {each.attrs["name"]: each.attrs["value"] for each in calls[-1].css("input")}
            back, _, place = client.post("/overrides", **fields).headers["Location"].partition("#")
            assert place == f"call-{left}" and client.get(back).select(f"#{place}")
        assert "No close call" in client.get("/review").text
    together = [
        {url.rpartition("/")[2] for url in (best, *others)} for best, others in folder.clusters().items()
    ]
    assert sorted(map(sorted, together)) == [["miss", "miss-more"], ["unsure", "unsure-copy"]]


def test_a_card_leads_with_the_largest_differences_and_counts_the_rest(site, folder):
    def sheet(path, weights):
        rows = "".join(
            f"<tr><th>Model {n}<td>{weight}" for n, weight in zip(range(20), weights, strict=False)
        )
        return site.page(path, f"{prose('sheet', 960)}</p><table>{rows}</table><p>", title="Weights")

    heavier = (f"{n + 50} kg" if n != 13 else "withdrawn from sale" for n in count())
    folder.crawl(sheet("/a", (f"{n} kg" for n in count())), sheet("/b", heavier))
    with serving(folder.path) as client:
        reply = client.get("/review")
    assert reply.texts(".call h3") == ["AWeights", "BWeights"]
    assert reply.texts(".changed .b")[0].endswith("Model 13 · withdrawn from sale")
    assert (len(reply.select(".changed")), "And 16 more differences" in reply.text) == (4, True)


def test_a_difference_that_counts_comes_before_a_larger_one_that_is_explained(site, folder, capsys):
    def text(nut):
        return f"{prose('recipe', 240)} It contains {nut} today. {prose('more', 240)}"

    with Site() as other:
        reprint = other.page("/cake", f"{text('almonds')}</p><p>{prose('credits', 24)}", title="Cake")
        folder.crawl(site.page("/cake", text("peanuts"), title="Cake"), reprint)
    (call,) = Commands(folder.path, capsys).rows("review")
    changed = {span["text"].strip() for side in "ab" for span in call["largest"][0][side] if span["changed"]}
    assert (call["side"], changed, len(call["largest"])) == ("apart", {"peanuts", "almonds"}, 2)
