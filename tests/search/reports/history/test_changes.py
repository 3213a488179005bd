from contextlib import suppress

import pytest

from onefold import Onefold, OnefoldError
from onefold.run import pipeline
from tests.commands import Commands
from tests.search.web.conftest import serving
from tests.site import prose

PRICE = prose("price", 240) + " A kettle costs {} pounds."


@pytest.fixture
def cli(folder, capsys):
    return Commands(folder.path, capsys)


def home(site):
    return site.page(
        "/", title="Home", links=["/price", "/leaves", "/a", "/a2", "/b", "/b2", "/later", "/same"]
    )


def kinds(cli, site, *flags):
    found = {}
    for row in cli.rows("changes", *flags):
        found.setdefault(row["kind"], set()).add(
            (row["finding"] or "") + row["url"].removeprefix(site.url(""))
        )
    return found


@pytest.fixture
def refreshed(site, folder):
    site.page("/price", PRICE.format(20), title="Price")
    for path in ("/leaves", "/a", "/b", "/same"):
        site.page(path, title=path)
    site.page("/a2", prose("/a"), title="/a")
    site.page("/b2", title="Other")
    folder.crawl(home(site), config="[crawl.recrawl]\nkeep_versions = 1")
    site.page("/price", PRICE.format(25), title="Price")
    site.add("/leaves", status=410)
    site.page("/later", title="Later")
    site.page("/a2", title="On its own")
    site.page("/b2", prose("/b"), title="/b")
    return folder.crawl(refresh=True)


def test_pages_clusters_and_findings(refreshed, cli, site, folder):
    expected = {
        "new": {"/later"},
        "changed": {"/price", "/a2", "/b2"},
        "gone": {"/leaves"},
        "cluster-merged": {"/b"},
        "cluster-broken": {"/a"},
        "finding-new": {"broken-link/leaves", "no-canonical/b2"},
        "finding-fixed": {"broken-link/later", "no-canonical/a2"},
    }
    assert kinds(cli, site) == expected
    assert (refreshed.new, refreshed.changed, refreshed.gone) == (1, 3, 1)
    assert (refreshed.merged, refreshed.split) == (1, 1)
    folder.rebuild()
    assert (kinds(cli, site), folder.check()) == (expected, [])
    assert folder.crawl(refresh=True).changed == folder.crawl(due=True).fetched == 0
    assert kinds(cli, site) == expected


def test_each_page_has_its_diff(refreshed, cli, site, folder):
    said = cli.text("changes", site.url("/price"))
    assert "[-20-]" in said and "{+25+}" in said
    assert cli.json("changes", site.url("/same"))["kind"] == "unchanged"
    assert "not a known URL" in cli.refusal(1, "changes", site.url("/nowhere"))
    with serving(folder.path) as client:
        diffs = [
            client.get(node.attrs["href"]) for node in client.get("/changes").select("a[href*='changes?url']")
        ]
        assert client.get("/changes", url=site.url("/nowhere")).status == 404
    marked = [(reply.texts("del"), reply.texts("ins")) for reply in diffs]
    assert len(marked) == 5
    assert (["20"], ["25"]) in marked and ([f"/leaves {prose('/leaves')}"], []) in marked


def test_a_run_that_was_cut_short_loses_no_change(refreshed, cli, site, folder):
    def interrupt(run):
        if run.phase == "indexing":
            raise KeyboardInterrupt

    site.page("/same", prose("other"), title="/same")
    with pytest.raises(KeyboardInterrupt):
        pipeline.crawl(folder.path, None, refresh=True, on_progress=interrupt)
    assert folder.crawl().changed == 1
    assert kinds(cli, site) == {"changed": {"/same"}}


def test_a_predicted_url_that_is_fetched_and_proves_a_duplicate_is_not_new(cli, site, folder):
    site.page("/a?utm_source=x", prose("/a"))
    folder.crawl(site.page("/", links=[site.page("/a"), "/a?utm_source=x"]))
    assert folder.crawl(verify=True).new == 0
    assert folder.states(site)["/a?utm_source=x"] == ("duplicate", "checksum")


def test_nothing_counts_as_fixed_until_it_was_asked_for_again(cli, site, folder):
    folder.crawl(site.page("/", links=[site.add(f"/error/{n}", status=400) for n in range(3)]))
    folder.crawl(refresh=True, max_pages=1)
    assert "finding-fixed" not in kinds(cli, site)


def test_merged_and_split_are_the_lengths_of_their_lists(cli, site, folder):
    def serve(**texts):
        return [site.page(f"/{name}", prose(text), title="Tea") for name, text in texts.items()]

    folder.crawl(site.page("/", links=serve(a=1, aa=2, aaa=3, b=4, bb=4, bbb=4)))
    site.page("/", links=serve(a=1, aa=1, aaa=1, aaaa=1, b=4, bb=5, bbb=6))
    run = folder.crawl(accept_changes=True, refresh=True)
    moves = {
        (row["kind"], *(url.removeprefix(site.url()) for url in (row["url"], *row["urls"])))
        for row in cli.rows("changes")
        if row["urls"]
    }
    assert (run.merged, run.split) == (2, 2)
    assert moves == {
        ("cluster-made", "a", "aaaa"),
        ("cluster-merged", "a", "aa"),
        ("cluster-merged", "a", "aaa"),
        ("cluster-broken", "b", "bb"),
        ("cluster-broken", "b", "bbb"),
    }


def test_findings_about_texts_that_were_replaced(cli, site, folder):
    short, stays = site.page("/short", "Coming soon.", title="Tea"), site.page("/stays", "Yes.", title="Tea")
    folder.crawl(site.page("/", title="Home", links=[short, stays]))
    site.page("/short", heading="Cake")
    folder.crawl(refresh=True)
    expected = {
        "changed": {"/short"},
        "finding-new": {"missing-title/short"},
        "finding-fixed": {"thin/short", "duplicate-title/short"},
    }
    assert kinds(cli, site) == expected
    folder.rebuild()
    assert (kinds(cli, site), folder.check()) == (expected, [])


def test_the_history_keeps_each_run_with_its_diff(refreshed, cli, site, folder):
    site.page("/same", prose("other"), title="/same")
    latest = folder.crawl(refresh=True)
    assert kinds(cli, site) == {"changed": {"/same"}}
    assert kinds(cli, site, "--since", refreshed.started - 1e-5)["changed"] == {
        "/price",
        "/a2",
        "/b2",
        "/same",
    }
    assert kinds(cli, site, "--since", latest.started + 1) == {}
    assert len(Onefold(folder.path).changes(since="1h", kind="new")) == 9
    assert "[-20-]" in cli.text("changes", site.url("/price"))
    assert "not a time" in cli.refusal(2, "changes", "--since", "lately")
    with serving(folder.path) as client:
        rows = client.get("/changes.csv", since="1h").text
        assert rows == cli.text("changes", "--csv", "--since", "1h") and site.url("/price") in rows


def test_the_history_ends_after_90_days(refreshed, cli, site, folder, clock):
    clock.move_date(91 * 86_400)
    site.page("/same", prose("other"), title="/same")
    folder.crawl(refresh=True)
    assert kinds(cli, site, "--since", "0") == {"changed": {"/same"}}
    assert cli.json("changes", site.url("/price"))["kind"] == "unchanged"


def test_a_run_that_resumes_adds_to_the_one_that_stopped(cli, site, folder):
    paths = [f"/{n}" for n in range(6)]
    folder.crawl(site.page("/", links=map(site.page, paths)))
    for path in paths[:3]:
        site.page(path, f"{prose(path)} It was edited.")
    assert 0 < folder.crawl(refresh=True, max_pages=3).changed < 3
    folder.crawl()
    assert kinds(cli, site) == {"changed": set(paths[:3])}


@pytest.fixture
def large_folder(site, folder, monkeypatch):
    """One of 40 pages, where an audit takes ten requests to pay for."""
    monkeypatch.setattr("onefold.search.reports.history.baseline._AUDITED_AT_ONCE", 0)
    monkeypatch.setattr("onefold.search.reports.history.baseline._AUDITED_FOR_A_REQUEST", 4)
    folder.crawl(site.page("/", title="Home", links=[site.page(f"/{n}", title=f"{n}") for n in range(39)]))
    return folder


def test_a_small_run_on_a_large_folder_pays_for_no_audit(large_folder, site, monkeypatch):
    monkeypatch.delattr("onefold.search.reports.history.baseline.audit")
    site.page("/1", prose("edited"), title="1")
    assert large_folder.crawl(only=[site.url("/1")]).changed == 1


def test_a_large_folder_reports_findings_after_a_full_refresh_or_enough_small_ones(large_folder, site, cli):
    site.page("/1", title="1", links=["/lost"])
    large_folder.crawl(refresh=True)
    assert kinds(cli, site)["finding-new"] == {"broken-link/lost"}
    site.page("/1", title="1")
    large_folder.crawl(only=[site.url("/1")])
    assert "finding-fixed" not in kinds(cli, site)
    large_folder.crawl(only=[site.url(f"/{n}") for n in range(2, 12)])
    assert kinds(cli, site)["finding-fixed"] == {"broken-link/lost"}


def test_an_outage_fixes_nothing_and_its_end_finds_nothing_new(cli, site, folder):
    links = [*(site.page(f"/{n}") for n in range(12)), "/lost", site.add("/error", status=500)]
    folder.crawl(site.page("/", links=links), retries=0)
    healthy, site.routes = site.routes, {}
    site.handler = lambda request: None if request.path == "/robots.txt" else (503, {}, "Back soon")
    with suppress(OnefoldError):
        folder.crawl(refresh=True)
    assert not {"finding-new", "finding-fixed"} & set(kinds(cli, site, "--since", "0"))
    site.routes, site.handler = healthy, lambda request: None
    folder.crawl(refresh=True)
    assert not {"finding-new", "finding-fixed"} & set(kinds(cli, site, "--since", "0"))
    site.page("/", links=links[:-2])
    folder.crawl(refresh=True)
    assert kinds(cli, site)["finding-fixed"] == {"broken-link/lost", "broken-link/error"}


def test_another_representative_fixes_nothing(cli, site, folder):
    deep = site.page("/old/deep/short", "Coming soon.", title="Short")
    folder.crawl(site.page("/", title="Home", links=[deep]))
    site.page("/", title="Home", links=[deep, site.page("/short", "Coming soon.", title="Short")])
    folder.crawl(refresh=True)
    assert folder.clusters(site) == {"/short": {"/old/deep/short"}}
    assert "finding-fixed" not in kinds(cli, site)


def test_changes_of_one_host(cli, site, other_site, folder):
    folder.crawl(site.page("/", prose("a")), other_site.page("/", prose("b")))
    site.page("/", prose("c"))
    folder.crawl(refresh=True)
    other_site.page("/", prose("d"))
    folder.crawl(refresh=True)
    assert kinds(cli, site, "--host", site.host) == {"changed": {"/"}}
    assert kinds(cli, other_site, "--host", other_site.host) == kinds(cli, other_site) == {"changed": {"/"}}
