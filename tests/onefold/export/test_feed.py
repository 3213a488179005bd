import json
import time
from datetime import UTC, datetime

import pytest

from onefold import UsageError
from onefold.search.reports.times import microseconds
from tests.commands import Commands, stock
from tests.crawler.content.formats.office_files import xlsx
from tests.crawler.content.pages import pdf_of
from tests.site import html, prose


@pytest.fixture
def onefold(data, capsys):
    return Commands(data, capsys)


@pytest.fixture
def export(onefold, site, tmp_path):
    """The rows by path; with `since=True`, those since the export before."""
    summaries = []

    def run(since=None):
        flags = ["--since", summaries[-1]["until"] if since is True else since] if since else []
        summaries.append(onefold.json("export", tmp_path / "out.jsonl", *flags))
        rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
        by_path = {row["url"].removeprefix(site.url("")): row for row in rows}
        assert len(by_path) == len(rows) == summaries[-1]["rows"]
        return by_path

    return run


def test_a_row_has_its_markdown_sections_and_facts(site, crawl, export):
    body = f'{prose(1)}</p><h2 id="früh 1">Boiling</h2><p>See <a href="tea">tea</a> {prose(2)}'
    head = '<meta name="date" content="2020-03-04">'
    page = site.page("/guide", body, title="Guide", head=head)
    site.add("/guide", site.routes["/guide"][2].replace("<html>", '<html lang="en-GB">'))
    crawl(page)
    row = export()["/guide"]
    assert (
        row["markdown"] == f"# Guide\n\n{prose(1)}\n\n## Boiling\n\nSee [tea]({site.url('/tea')}) {prose(2)}"
    )
    assert [(each["heading"], each["level"], each["url"]) for each in row["sections"]] == [
        ("Guide", 1, page),
        ("Boiling", 2, f"{page}#fr%C3%BCh%201"),
    ]
    assert "\n\n".join(each["markdown"] for each in row["sections"]) == row["markdown"]
    assert (row["language"], row["type"], row["date"]) == ("en-gb", "text/html", "2020-03-04T00:00:00Z")
    assert row["fetched"][:19] <= row["changed"][:19]
    assert row["private"] is False


def test_other_formats_keep_their_lists_and_tables(site, crawl, export):
    notes = "# Notes\n\n- Boil the [kettle](kettle)\n- Wait"
    budget = xlsx({"Costs": [["Item", "Price"], ["Kettle", "Forty"]]})
    crawl(
        site.add("/notes.md", f"---\ntitle: Notes\n---\n{notes}", headers={"Content-Type": "text/plain"}),
        site.add("/budget.xlsx", budget, headers={"Content-Type": "application/octet-stream"}),
        site.add("/plan.pdf", pdf_of(["Buy a kettle."]), headers={"Content-Type": "application/pdf"}),
    )
    rows = export()
    assert rows["/notes.md"]["markdown"] == notes.replace("(kettle)", f"({site.url('/kettle')})")
    assert "| Item | Price |\n| --- | --- |\n| Kettle | Forty |" in rows["/budget.xlsx"]["markdown"]
    (page,) = rows["/plan.pdf"]["sections"]
    assert (page["url"], page["markdown"]) == (site.url("/plan.pdf#page=1"), "Buy a kettle.")


def test_the_owners_rules_hold_in_the_markdown(site, crawl, export):
    body = (
        '<nav id="own"><p><a href="/a">Kept</a> <i class="x">dropped <img src="/x.png"></i> words</p></nav>'
    )
    crawl(
        site.add("/", f"<main>{prose(1)}</main>{body}"),
        config='[[crawl.content]]\nkeep = ["#own"]\ndrop = [".x"]',
    )
    assert export()["/"]["markdown"] == f"[Kept]({site.url('/a')}) words"


def test_what_only_a_duplicate_says_is_exported(site, folder, crawl, export):
    text = prose("kettle", 300)
    head = '<link rel="canonical" href="/kettle">'
    copies = [
        site.page(f"/kettle/copy/{n}", f"{text}</p><p>Descale with vinegar.", title="Kettle", head=head)
        for n in "ab"
    ]
    crawl(site.page("/kettle", text, title="Kettle"), *copies)
    folder.override("pin", site.url("/kettle"))
    (row,) = export().values()
    assert [(each["url"] in copies, each["text"]) for each in row["passages"]] == [
        (True, "Descale with vinegar.")
    ]


def test_a_duplicate_that_only_breaks_its_paragraphs_elsewhere_adds_no_passage(site, folder, export):
    first, second = prose(1, 204), prose(2, 204)
    whole = site.page("/whole", f"{first} {second}", title="Kettle")
    parted, head = f"{first}</p><p>{second}</p><p>Descale it.", '<link rel="canonical" href="/whole">'
    folder.crawl(whole, site.page("/parted", parted, title="Kettle", head=head))
    folder.override("pin", whole)
    assert [each["text"] for each in export()["/whole"]["passages"]] == ["Descale it."]


def test_a_new_date_and_a_duplicates_new_comment_are_changes(site, folder, export):
    def post(path, comment, clock):
        comments = f'<div id="comments"><h2>Comments</h2><div class="comment"><p>{comment}</p></div></div>'
        return site.add(
            path, html(prose(1, 300), title="Post", footer=clock).replace("<footer", f"{comments}<footer")
        )

    def dated(day):
        return site.page("/dated", title="Dated", head=f'<meta name="date" content="{day}">')

    folder.crawl(post("/post", "Thanks.", "1"), post("/post/2", "I use vinegar.", "1"), dated("2020-03-04"))
    folder.override("pin", site.url("/post"))
    export()
    post("/post/2", "I use vinegar.", "2")
    folder.crawl(refresh=True)
    assert export(since=True) == {}
    post("/post/2", "I use lemons.", "2")
    dated("2021-05-06")
    folder.crawl(refresh=True)
    changes = export(since=True)
    assert changes.keys() == {"/post", "/dated"}
    assert [each["text"] for each in changes["/post"]["passages"]] == ["I use lemons."]


def test_the_changes_keep_a_copy_equal_to_the_export(site, folder, export):
    def lasting(rows):
        return {path: row | {"fetched": ""} for path, row in rows.items() if "removed" not in row}

    folder.crawl(stock(site))
    kettle, edited, teapot = (site.url(path) for path in ("/kettle", "/kettle-edited", "/teapot"))
    copy = export()
    for step in (
        lambda: folder.override("split", edited),
        lambda: folder.override("merge", kettle, teapot),
        lambda: folder.override("pin", teapot),
        lambda: folder.override("split", edited, undo=True),
        lambda: folder.override("merge", kettle, teapot, undo=True),
        lambda: folder.rebuild('[dedup]\nprefer = ["/kettle-copy"]\n[index]\nengine = "whoosh"'),
        lambda: folder.rebuild("[index]\ncanonicals_per_cluster = 2"),
        lambda: folder.crawl(config='[crawl]\nblock = ["contains:teapot"]'),
    ):
        before = copy
        step()
        copy = lasting(copy | export(since=True))
        assert before != copy == lasting(export())


def test_since_gives_what_changed_left_or_was_folded(site, crawl, export):
    names = ["same", "clock", "edited", "relinked", "gone", "folded", "hidden"]
    for name in names:
        site.page(f"/{name}", title=name, footer="12:00")
    site.page("/relinked", f'{prose(5)} <a href="/same">more</a>', title="relinked")
    crawl(site.page("/", title="Home", links=[f"/{name}" for name in [*names, "new"]]))
    mirror = export()

    site.page("/clock", title="clock", footer="12:05")
    site.page("/edited", prose("anew"), title="edited", footer="12:00")
    site.page("/relinked", f'{prose(5)} <a href="/clock">more</a>', title="relinked")
    site.page("/new", title="new")
    site.add("/gone", status=410)
    site.redirect("/folded", "/edited")
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    crawl(refresh=True)

    changes = export(since=True)
    removed = {path for path, row in changes.items() if row == {"url": site.url(path), "removed": True}}
    assert removed == {"/gone", "/folded", "/hidden"}
    assert changes.keys() - removed == {"/edited", "/relinked", "/new"}
    assert export(since=True) == {}
    replayed = {path: row["content_hash"] for path, row in (mirror | changes).items() if path not in removed}
    assert replayed == {path: row["content_hash"] for path, row in export().items()}


def test_overrides_are_changes_and_a_rebuild_is_none(site, folder, export):
    folder.crawl(stock(site))
    export()
    folder.rebuild('[index]\nengine = "whoosh"')
    assert export(since=True) == {}
    before = str(time.time())
    folder.override("pin", site.url("/kettle-edited"))
    changes = export(since=before)
    assert {path: "removed" in row for path, row in changes.items()} == {
        "/kettle": True,
        "/kettle-edited": False,
    }
    folder.override("pin", site.url("/kettle-edited"), undo=True)
    changes = export(since=before)
    assert {path: "removed" in row for path, row in changes.items()} == {
        "/kettle": False,
        "/kettle-edited": True,
    }


@pytest.mark.parametrize(
    "since",
    ["2026-05-01T12:00:00Z", "2026-05-01 14:00+02:00", "2026-05-01t12:00z", "1777636800", 1777636800.0],
)
def test_a_time_may_be_given_in_many_ways(since):
    assert microseconds(since) == microseconds(datetime(2026, 5, 1, 12, tzinfo=UTC)) == 1777636800 * 10**6


def test_an_age_counts_back_from_now():
    assert microseconds("2d") / 1e6 == pytest.approx(time.time() - 2 * 86_400, abs=60)


@pytest.mark.parametrize(
    "since", ["", "soon", "2026", "01/05/2026", "2026-13-01", "999999999w", float("nan")]
)
def test_what_is_no_time_is_refused(since):
    with pytest.raises(UsageError, match="is not a time"):
        microseconds(since)


def test_since_is_for_json_lines_only(onefold):
    assert ".jsonl" in onefold.refusal(2, "export", "out.csv", "--since", "1d")
