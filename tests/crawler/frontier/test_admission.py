"""What is not asked for: links that change a site, sign-in pages' secrets, and seeds that were dropped."""

import pytest

from onefold.dedup.urls.actions import is_action
from onefold.run import pipeline
from onefold.store.errors import UsageError
from tests.site import html, prose

ACTIONS = """
/logout /logout/ /accounts/sign_out?next=/ /api/auth/signout /Logout.aspx /user_logout.php /abmelden
/wp-login.php?action=logout&_wpnonce=1 /index.php?title=Special:UserLogout /?logout=1 /items/5/delete
/delete/5/ /delete.php?id=5 /edit?id=5&action=delete /?add-to-cart=12 /basket/add/3/ /cart/add?id=7
/unsubscribe?token=x /index.php?route=account/logout /add-to-basket/9
/my-account/customer-logout/?_wpnonce=1 /help?cmd=delete&id=4 /docs/report?action=delete /wyloguj
/faq.php?delete=3 /help.php?do=logout /support?action=logout
"""
PAGES = """
/sql-delete.html /doku.php?id=dml:delete /docs/logout /help/sign-out/ /LogoutException.html /basket/
/std/fs/fn.remove_file.html /how-to-delete-an-account /wok_3/reviews/add/ /api/users/delete
/search?q=logout+link /logout.html /cart /commands/remove/ /search?q=logout
/help?cmd=delete /man.cgi?cmd=logout
"""


@pytest.mark.parametrize(("paths", "expected"), [(ACTIONS, True), (PAGES, False)], ids=["actions", "pages"])
def test_actions_are_told_from_pages_about_them(paths, expected):
    assert [path for path in paths.split() if is_action(f"http://site.test{path}") != expected] == []


def test_a_session_outlives_the_links_that_would_end_it(site, folder):
    def members_page(request):
        number = int(request.path[-1])
        if "member=yes" in (request.headers["Cookie"] or "") and "/logout" not in site.requests:
            return html(prose(number), links=["/logout", "/bye", f"/members/{min(number + 1, 4)}"])
        return 403, {}, ""

    site.routes |= {f"/members/{number}": members_page for number in range(1, 5)}
    site.redirect("/bye", "/logout")
    folder.crawl(site.page("/enter", links=["/members/1"], headers={"Set-Cookie": "member=yes"}))
    assert folder.canonicals(site) == {"/enter", *(f"/members/{number}" for number in range(1, 5))}
    assert folder.states(site)["/logout"] == ("excluded", "unsafe")
    folder.crawl(refresh=True)
    assert "/logout" not in site.requests
    folder.crawl(site.page("/logout"))
    assert "/logout" in folder.canonicals(site)


def test_what_leads_to_a_sign_in_page_is_excluded(site, folder):
    form = (
        '<form method="post"><input name="user"><input type="password" name="pw"><button>Go</button></form>'
    )
    site.handler = lambda request: html(form, title="Sign in") if "/login" in request.path else None
    closed = [site.redirect(f"/{name}", f"/login?next=/{name}", 302) for name in "abc"]
    run = folder.crawl(site.page("/", links=closed))
    assert (folder.canonicals(site), run.went_wrong) == ({"/"}, False)
    assert {folder.states()[url] for url in closed} == {("excluded", "sign-in")}
    run = pipeline.crawl(folder.path.with_name("closed"), None, seeds=closed[:1])
    assert run.went_wrong and "[crawl.hosts]" in run.problems[0]


def test_a_dropped_seed_is_not_asked_for_again(site, other_site, folder):
    typo, dead = site.url("/tpyo"), other_site.add("/", status=500)
    assert "--drop-seed" in folder.crawl(site.page("/"), typo, dead, retries=0).problems[0]
    pipeline.crawl(folder.path, None, dropped_seeds=[typo, other_site.host])
    site.log.clear(), other_site.log.clear()
    assert (folder.crawl(refresh=True).problems, site.page_requests, other_site.log) == ([], ["/"], [])
    assert (folder.states()[typo], folder.check()) == (("excluded", "dropped"), [])
    with pytest.raises(UsageError, match="not a seed"):
        pipeline.crawl(folder.path, None, dropped_seeds=[typo])
    folder.crawl(other_site.page("/", prose("mended")))
    assert dead in folder.canonicals()
