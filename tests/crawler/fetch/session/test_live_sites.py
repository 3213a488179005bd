"""A real intranet's login, and a real shop's cookies."""

import pytest

from onefold.crawler.fetch.session.login import LoginError

WORDS = {
    "sabbatical": "/files/handbook.",
    "samovar": "/files/budget.xlsx",
    "regatta": "/files/onboarding.pptx",
    "pergola": "/files/minutes.odt",
    "Ladesäulen": "/de/parking/",
}


def login_to(intranet):
    return f"""
        [crawl.hosts."{intranet}".login]
        url = "{intranet}login/"
        fields = {{ username = "staff" }}
        fields_env = {{ password = "INTRANET_PASSWORD" }}
    """


def test_the_intranet_gives_all_its_pages_in_one_session(livesites, folder, crawl, monkeypatch):
    monkeypatch.setenv("INTRANET_PASSWORD", "harbour-2026")
    intranet = livesites["intranet"]
    run = crawl(intranet, config=login_to(intranet))
    assert (len(folder.canonicals()), run.failed) == (17, 0)
    assert folder.states()[f"{intranet}logout/"] == ("excluded", "unsafe")
    with folder.tables() as tables:
        assert run.requests == len(tables.captures) + 3  # one sign-in: its form, its POST and where that led
    for word, path in WORDS.items():
        assert [path in hit.url for hit in folder.search(word).hits] == [True]
    assert crawl(refresh=True).changed == 0


def test_the_intranet_refuses_a_wrong_password(livesites, crawl, monkeypatch):
    monkeypatch.setenv("INTRANET_PASSWORD", "not-the-password")
    with pytest.raises(LoginError, match="showed the form again"):
        crawl(livesites["intranet"], config=login_to(livesites["intranet"]))


def test_the_shop_shows_no_history_and_refreshes_unchanged(livesites, folder, crawl):
    crawl(livesites["shop"])
    assert folder.search('"recently viewed"').total == 0
    assert folder.search("steel wok").hits[0].url.endswith("/steel-wok_3/")
    run = crawl(refresh=True)
    assert (run.changed, run.gone) == (0, 0)
    assert run.unchanged >= 55
