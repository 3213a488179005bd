import pytest

from tests.commands import Commands
from tests.search.web.conftest import serving
from tests.site import prose

pytestmark = pytest.mark.xfail(reason="the detector stores no families yet")

ADDED_WORDS = {"/sure": 12, "/unsure": 96, "/miss": 168, "/far": 600}


@pytest.fixture
def cli(site, folder, capsys):
    """Pairs of pages, of which one has some more words."""
    for path, words in ADDED_WORDS.items():
        site.page(path, prose(path, 480), title=path)
        site.page(f"{path}-more", f"{prose(path, 480)} {prose(words, words)}", title=path)
    folder.crawl(site.page("/", links=list(site.routes)))
    return Commands(folder.path, capsys)


def listed(cli, site, *flags):
    rows = cli.rows("review", *flags)
    return [(row["side"], min(row["url"], row["other"]).removeprefix(site.url(""))) for row in rows]


def test_the_closest_come_first_with_their_diffs(cli, site):
    assert set(listed(cli, site, "--limit", 2)) == {("folded", "/unsure"), ("apart", "/miss")}
    assert listed(cli, site, "--side", "folded") == [("folded", "/unsure"), ("folded", "/sure")]
    assert listed(cli, site, "--side", "apart") == [("apart", "/miss")]
    assert prose(12, 12) in cli.text("review")


def test_one_button_settles_a_call_and_takes_it_off_the_list(cli, site, folder):
    with serving(folder.path) as client:
        for left in (3, 2, 1):
            calls = client.get("/review").select(".call")
            assert [len(call.css("button")) for call in calls] == [1] * left
            assert calls[0].css("ins, del")
            client.post(
                "/overrides", **{each.attrs["name"]: each.attrs["value"] for each in calls[0].css("input")}
            )
        assert "No close call" in client.get("/review").text
    assert [{best, *others} for best, others in folder.clusters(site).items()] == [{"/miss", "/miss-more"}]
