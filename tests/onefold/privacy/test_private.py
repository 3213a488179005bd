"""Which pages are private."""

import pytest

from onefold.store.errors import OnefoldError
from tests.site import html, prose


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
