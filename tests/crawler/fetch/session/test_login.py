import gzip
from urllib.parse import parse_qsl

import pytest

from onefold.crawler.fetch.session.login import LoginError
from onefold.run.archiving import export_archive, import_archives
from onefold.store.errors import UsageError
from tests.crawler.fetch.session.members import FORM, PASSWORD, Members
from tests.folder import Folder
from tests.site import html, prose

ALL = {"/", "/0", "/1", "/2", "/3"}


@pytest.fixture(autouse=True)
def _password(monkeypatch):
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)


def test_the_form_is_sent_once_as_a_browser_would(site, folder, crawl):
    members = Members(site)
    crawl(site.url(), config=members.config())
    assert folder.canonicals(site) == ALL
    token = members.tokens[0]
    assert members.attempts == [
        {"csrf_token": token, "user": "ann", "word": PASSWORD, "realm": "staff", "do": "in"}
    ]
    with folder.tables() as tables:
        assert all(page.seen.with_credentials for page in tables.pages.values() if page.seen)


@pytest.mark.parametrize(
    "refusal",
    [
        "redirect",
        "form",
        401,
        403,
        440,
        (302, {"Location": "/auth/expired"}, ""),
        (200, {}, "<script>top.location.href = '/login'</script>"),
    ],
    ids=str,
)
def test_sessions_that_end_mid_crawl_lose_no_page(site, folder, crawl, refusal):
    members = Members(site, pages=12, lasts=4, refusal=refusal)
    crawl(site.url(), config=members.config())
    assert set(folder.states(site).values()) == {("canonical", None)}
    assert len(folder.canonicals()) == 13
    assert 4 <= len(members.attempts) <= 6


@pytest.mark.parametrize("refusal", ["redirect", 403])
def test_pages_that_the_account_may_not_see_do_not_each_cost_a_sign_in(site, folder, crawl, refusal):
    members = Members(site, refusal=refusal)
    members.links = [f"/admin/{letter}" for letter in "abcdefghij"]
    crawl(site.url(), config=members.config())
    assert folder.canonicals(site) >= ALL
    assert len(members.attempts) == 3


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, {}, "Wrong password"),
        (200, {"Set-Cookie": "sid=new"}, "Wrong password"),
        (401, {}, ""),
        (500, {}, ""),
    ],
)
def test_a_wrong_password_is_tried_once(site, crawl, answer):
    members = Members(site)
    members.password = "another"
    if answer:
        site.add("/session", lambda request: answer)
    with pytest.raises(LoginError, match=r"Could not sign in at .*/login: .*password") as caught:
        crawl(site.url(), site.url("/1"), site.url("/2"), config=members.config())
    assert site.requests.count("/session") == 1
    assert PASSWORD not in str(caught.value)


def test_a_password_that_stops_working_leaves_the_index_alone(site, folder, crawl):
    members = Members(site)
    crawl(site.url(), config=members.config())
    members.password = "another"
    with pytest.raises(LoginError):
        crawl(refresh=True)
    assert folder.canonicals(site) == ALL


def test_a_form_may_share_its_path_with_the_pages(site, folder, crawl):
    members = Members(site, pages=0, lasts=3, refusal="form")
    members.links = [f"/index.php?page={name}" for name in ("a", "b", "c", "d")]
    site.add("/index.php?do=login", lambda request: members.form())
    crawl(site.url(), config=members.config(url="/index.php?do=login"))
    assert folder.canonicals(site) == {"/", *members.links}


def in_two_steps(site):
    """The name is asked for first, under a newsletter's form that asks for the same."""
    members, name = Members(site, lasts=4), '<input name="user"><button>Next</button>'
    first = (
        f'<form method="post" action="/news">{name}</form><form method="post" action="/login/2">{name}</form>'
    )
    second = '<form method="post" action="/login/3"><input type="password" name="word"></form>'

    def check(request):
        if dict(parse_qsl(request.body.decode())) != {"word": members.password}:
            return html(first)
        return 302, {"Location": "/", "Set-Cookie": f"sid={members.new_session()}; Path=/"}, ""

    site.add("/login", html(first))
    site.add("/login/2", lambda request: html(second if request.body == b"user=ann" else first))
    site.add("/login/3", check)
    return members


def test_the_name_and_the_password_may_be_asked_for_on_two_pages(site, folder, crawl):
    members = in_two_steps(site)
    crawl(site.url(), config=members.config())
    assert folder.canonicals(site) == ALL
    assert "/news" not in site.requests


@pytest.mark.parametrize(("user", "tries"), [("ann", 1), ("bob", 0)])
def test_either_of_two_steps_may_be_refused(site, crawl, user, tries):
    members = in_two_steps(site)
    members.password = "another"
    with pytest.raises(LoginError, match="Check the user name and password"):
        crawl(site.url(), config=members.config(f'{{ user = "{user}" }}'))
    assert (site.requests.count("/login/2"), site.requests.count("/login/3")) == (1, tries)


def test_a_providers_assertion_is_passed_on_to_the_site(site, other_site, folder, crawl):
    members = Members(site)
    other_site.add("/login", html(FORM))
    assertion = '<input type="hidden" name="SAMLResponse" value="PHNhbWw+">'
    other_site.add("/session", f'<form method="post" action="{site.url("/acs")}">{assertion}</form>')
    welcome = 302, {"Location": "/", "Set-Cookie": f"sid={members.new_session()}"}, ""
    site.add("/acs", lambda request: welcome if request.body == b"SAMLResponse=PHNhbWw%2B" else None)
    crawl(site.url(), config=members.config().replace(site.url("/login"), other_site.url("/login")))
    assert folder.canonicals(site) == ALL


def test_a_second_factor_is_named(site, crawl):
    code = html('<form method="post"><input name="otp_token"></form>')
    site.add("/session", code, headers={"Set-Cookie": "sid=half"})
    with pytest.raises(LoginError, match=r"second factor.*cookies_file"):
        crawl(site.url(), config=Members(site).config())


def test_a_word_in_a_cookie_is_no_secret(site, folder, crawl):
    site.page("/", f"By Margaret. {prose(1)}", headers={"Set-Cookie": "login=Margaret"})
    crawl(site.url(), hosts={site.host: {"username": "ann", "password_env": "TEST_PASSWORD"}})
    assert folder.search("margaret").total == 1


def test_a_session_that_a_password_in_a_header_began_is_not_kept_either(site, folder, crawl):
    site.page("/", footer="9f8e7d6c5b4a3921", headers={"Set-Cookie": "id=9f8e7d6c5b4a3921"})
    crawl(site.url(), hosts={site.host: {"username": "ann", "password_env": "TEST_PASSWORD"}})
    assert [folder.search(word).total for word in ("9f8e7d6c5b4a3921", "redacted")] == [0, 1]


def test_a_misnamed_field_is_explained_and_nothing_is_sent(site, crawl):
    members = Members(site)
    with pytest.raises(LoginError, match=r"no field login\. .*'user', 'word'"):
        crawl(site.url(), config=members.config('{ login = "ann" }'))
    assert members.attempts == []


def test_the_password_goes_to_no_other_host(site, other_site, crawl):
    members = Members(site)
    site.add("/login", html(FORM.replace("/session", other_site.url("/session"))))
    with pytest.raises(LoginError, match="would send the password to"):
        crawl(site.url(), config=members.config())
    site.add("/login", html(FORM))
    site.redirect("/session", other_site.url("/again"), 307)
    with pytest.raises(LoginError):
        crawl(site.url())
    assert [request.body for request in other_site.log] == [None]


def test_a_password_in_the_config_is_refused(site, crawl):
    with pytest.raises(UsageError, match="fields_env") as caught:
        crawl(site.url(), config=Members(site).config('{ password = "hunter2hunter2" }'))
    assert "hunter2" not in str(caught.value)


def test_no_secret_or_token_is_kept(site, data, folder, crawl, tmp_path, capfd):
    members = Members(site, lasts=4)
    crawl(site.url(), config=members.config())
    assert crawl(refresh=True).changed == 0
    export_archive(data, None, tmp_path / "out.warc.gz")
    written = [path.read_bytes() for path in data.rglob("*") if path.is_file()]
    written += [
        gzip.decompress((tmp_path / "out.warc.gz").read_bytes()),
        "".join(capfd.readouterr()).encode(),
    ]
    with folder.tables() as tables:
        bodies = [tables.body(key) for key in tables.bodies.keys()]  # noqa: SIM118
    assert sum(b"REDACTED" in body for body in bodies) == len(ALL)
    for secret in (PASSWORD, *members.tokens):
        assert not any(secret.encode() in content for content in [*written, *bodies])


def test_an_archive_remembers_what_was_behind_the_login(site, data, crawl, tmp_path):
    crawl(site.url(), config=Members(site).config())
    export_archive(data, None, tmp_path / "out.warc.gz")
    import_archives(tmp_path / "copy", None, [tmp_path / "out.warc.gz"])
    with Folder(tmp_path / "copy").tables() as tables:
        assert {page.seen.with_credentials for page in tables.pages.values() if page.seen} == {True}


def test_a_browsers_cookies_open_their_own_host_alone(site, other_site, folder, crawl, tmp_path):
    members = Members(site)
    session = members.new_session()
    lines = [
        f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{session}",
        "127.0.0.2\tFALSE\t/\tFALSE\t0\tbank\t1",
    ]
    (tmp_path / "cookies.txt").write_text("\n".join(lines))
    config = f'[crawl.hosts."{site.host}"]\ncookies_file = "cookies.txt"'
    crawl(site.url(), other_site.page("/", prose(7)), config=config)
    assert folder.canonicals(site) == {*ALL, other_site.url()}
    assert not any(request.headers["Cookie"] for request in other_site.log)
    assert folder.search(session).total == 0


def test_stale_cookies_give_way_to_the_form(site, folder, crawl, tmp_path):
    members = Members(site)
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tended")
    crawl(
        site.url(), config=f'[crawl.hosts."{site.url("")}"]\ncookies_file = "cookies.txt"' + members.config()
    )
    assert (folder.canonicals(site), len(members.attempts)) == (ALL, 1)
