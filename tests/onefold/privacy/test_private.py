"""Which pages are private."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from onefold import Onefold
from onefold.run import older_formats
from onefold.run.archiving import import_archives
from onefold.search.reports.fixes.relaunch import map_lines, redirect_map
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from tests import archives
from tests.site import Site, html, prose


@pytest.fixture
def staff(other_site):
    other_site.config = f"[crawl.hosts.'{other_site.host}']\nusername = 'ann'"
    return other_site


def private(folder):
    with folder.tables() as tables:
        assert set(tables.pages.private.keys()) == {n for n, page in tables.pages.items() if page.private}
        return {page.url for page in tables.pages.values() if page.private and page.role == "page"}


def test_a_folder_without_logins_holds_nothing_private(site, folder, tmp_path):
    folder.crawl(site.page("/", links=["/missing", site.redirect("/old", "/new?utm_source=a")]))
    with folder.tables() as tables:
        assert not tables.holds_private
    (tmp_path / "plain").mkdir()
    assert folder.path.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_page_that_answers_304_to_a_login_is_private_until_it_is_fetched_without(staff, folder):
    page = 200, {"ETag": '"1"'}, html(prose(1))
    staff.add("/", lambda request: (304, {}, "") if request.headers["If-None-Match"] else page)
    folder.crawl(staff.url(), config="[crawl]")
    folder.crawl(refresh=True, config=staff.config)
    folder.rebuild()
    assert private(folder) == {staff.url()}
    folder.crawl(refresh=True, config="[crawl]")
    assert private(folder) == set()


@pytest.mark.parametrize("is_staff_first", [True, False])
def test_a_url_is_public_from_its_first_public_lead_on(site, staff, folder, is_staff_first):
    deeper = site.page("/deeper")
    shared, common = site.page("/shared", links=[site.redirect("/on", deeper)]), site.page("/common")
    seeds = [staff.page("/staff", links=[shared, common]), site.page("/", links=[common])]
    folder.crawl(*seeds[:: 1 if is_staff_first else -1], config=staff.config, concurrency=1)
    assert private(folder) == {seeds[0], shared, site.url("/on"), deeper}
    site.page("/", links=[shared])
    folder.crawl(refresh=True)
    assert private(folder) == {seeds[0]}
    site.page("/")
    folder.crawl(refresh=True)
    folder.rebuild()
    assert private(folder) == {seeds[0]}


def test_a_seed_or_a_public_sitemap_makes_a_url_public(site, staff, folder):
    listed, named = site.page("/listed"), site.page("/named")
    folder.crawl(home := staff.page("/staff", links=[listed, named]), site.page("/"), config=staff.config)
    assert private(folder) == {home, listed, named}
    site.add(
        "/sitemap.xml",
        f"<urlset><url><loc>{listed}</loc></url></urlset>",
        headers={"Content-Type": "text/xml"},
    )
    folder.crawl(named, refresh=True)
    assert private(folder) == {home}


def test_a_private_and_a_public_page_cannot_be_merged(site, staff, folder):
    pair = site.page("/a"), staff.page("/b")
    folder.crawl(*pair, config=staff.config)
    with pytest.raises(OnefoldError, match=f"{pair[1]} is private and {pair[0]} is public"):
        folder.override("merge", *pair)


def name_sitemap(naming, site, listed):
    xml = f"<urlset><url><loc>{listed}</loc></url></urlset>"
    sitemap = site.add("/k3y7.xml", xml, headers={"Content-Type": "text/xml"})
    naming.add("/robots.txt", f"Sitemap: {sitemap}", headers={"Content-Type": "text/plain"})


def test_a_sitemap_is_private_until_a_public_robots_txt_names_it(site, staff, folder):
    name_sitemap(staff, site, listed := site.page("/listed"))
    folder.crawl(home := staff.page("/"), site.page("/"), config=staff.config)
    folder.crawl(site.page("/more"), staff.page("/more"))  # with the stored robots.txt
    folder.rebuild()
    assert private(folder) == {home, staff.url("/more"), listed}
    name_sitemap(site, site, listed)
    folder.crawl(refresh=True)
    assert listed not in private(folder)


def test_a_migration_finds_what_an_older_format_did_not_note(site, staff, folder):
    name_sitemap(staff, site, site.page("/listed"))
    with Site("127.0.0.3") as walled:
        walled.page("/", links=[walled.page(f"/{n}") for n in range(4)])
        folder.crawl(staff.page("/"), site.page("/"), walled.url(), config=staff.config)
        walled.routes.clear()
        walled.handler = lambda request: (302, {"Location": site.url("/login")}, "")
        walled.add("/robots.txt", status=404)
        walled.add("/0", status=401)
        folder.crawl(refresh=True)
    expected = private(folder)
    with Store(folder.path) as store, store.write() as tables:
        for number, page in tables.pages.items():
            tables.pages.put(number, replace(page, no_public_lead=False, behind_sign_in=False))
        older_formats.mark_robots(tables, {staff.url("")})
        older_formats.mark_private(tables)
    assert private(folder) == expected >= {site.url("/listed"), walled.url("/0"), walled.url("/1")}


def test_no_redirect_file_gives_away_a_share_link(site, staff, folder):
    shared = site.page("/k3y7", prose(1))
    folder.crawl(staff.page("/", prose(1), links=[shared]), site.page("/"), config=staff.config)
    with folder.tables() as tables:
        (row,) = redirect_map(tables, staff.url(), site.url())
    assert (row.target, row.confidence) == (shared, "likely")
    assert "k3y7" not in "".join(map_lines([row], "nginx"))


def test_a_share_link_is_not_public_during_an_import_or_after_one_that_was_killed(folder, monkeypatch):
    members, link = "http://archive.test/members", "http://archive.test/s/x7k2"
    archive = archives.save(
        Path("a.warc"),
        archives.response(link, archives.page("okapi")),
        archives.record("request", members, b"GET /members HTTP/1.1\r\nCookie: sid=1\r\n\r\n"),
        archives.response(members, archives.page("members", links=[link])),
        archives.response("http://archive.test/open", archives.page("kettle")),
    )

    def kill(progress):
        if progress.fetched == 3:
            raise SystemExit

    def shown():
        Onefold(folder.path).export("public.jsonl", public=True)
        return [json.loads(line)["url"] for line in Path("public.jsonl").read_text().splitlines()]

    monkeypatch.setattr("onefold.run.folder._REPORT_SECONDS", 0)
    monkeypatch.setattr("onefold.run.cadence.Cadence.is_due", lambda *_: True)
    with pytest.raises(SystemExit):
        import_archives(folder.path, None, [archive], on_progress=kill)
    assert link not in shown()
    folder.rebuild()
    assert shown() == ["http://archive.test/open"]
