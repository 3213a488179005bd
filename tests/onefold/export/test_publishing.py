import shutil
import threading
from collections import Counter

import pytest

from onefold.export.publishing import BATCH_PAGES, publish
from onefold.export.remote import API_KEY, PASSWORD, USER, RemoteIndex
from onefold.store.errors import OnefoldError
from onefold.store.store import Store
from tests.commands import Commands, started, stock
from tests.folder import Folder
from tests.onefold.export.standin import StandIn
from tests.site import prose


@pytest.fixture
def server():
    with StandIn() as running:
        yield running
        running.shutdown()


@pytest.fixture
def onefold(site, crawl, data, capsys):
    crawl(stock(site))
    return Commands(data, capsys)


def held(server):
    return {document["url"] for document in server.documents.values()}


def publish_at_once(data, server):
    with Store(data) as store:
        return publish(store, RemoteIndex(server.url, {}, first_pause=0), lambda done, total: None)


def test_only_the_items_that_met_a_429_are_sent_again(onefold, server, site, folder):
    teapot, refusals = site.url("/teapot"), iter([429, 429])
    busy = iter([None, None, 429, 503])
    server.request_fault = lambda path, body: next(busy, None)
    server.item_fault = lambda document: document["url"] == teapot and next(refusals, None)
    summary = publish_at_once(folder.path, server)
    assert (summary.written, summary.failed) == (3, {})
    assert held(server) == folder.canonicals()
    assert Counter(server.sent) == {teapot: 3, site.url("/"): 1, site.url("/kettle"): 1}


def test_a_server_that_stays_busy_ends_the_run_and_loses_nothing(onefold, server, folder):
    server.item_fault = lambda document: 429
    with pytest.raises(OnefoldError, match="stays busy"):
        publish_at_once(folder.path, server)
    server.item_fault = lambda document: None
    publish_at_once(folder.path, server)
    assert held(server) == folder.canonicals()


def test_a_refused_page_holds_up_no_other_and_is_tried_by_the_next_run(onefold, server, site, folder):
    kettle = site.url("/kettle")
    server.item_fault = lambda document: document["url"] == kettle and 400
    outcome = onefold.run("publish", server.url)
    assert outcome.code == 1
    assert f"{kettle} was refused: HTTP 400, mapper_parsing_exception" in outcome.err
    assert held(server) == folder.canonicals() - {kettle}
    assert server.sent.count(kettle) == 1
    server.item_fault = lambda document: None
    onefold.text("publish", server.url)
    assert held(server) == folder.canonicals()
    assert "up to date" in onefold.text("publish", server.url)


def test_a_request_that_is_too_large_is_halved(onefold, server, folder):
    server.request_fault = lambda path, body: path == "/_bulk" and body.count(b"\n") > 2 and 413
    assert onefold.json("publish", server.url)["written"] == 3
    assert held(server) == folder.canonicals()


@pytest.mark.slow
def test_a_killed_run_goes_on_from_its_last_batch(site, folder, server):
    pages = [site.page(f"/{n}", prose(n, 30), title=f"Page {n}") for n in range(BATCH_PAGES + 20)]
    folder.crawl(*pages)
    second_batch, killed = threading.Event(), threading.Event()

    def stall(path, body):
        if path == "/_bulk" and server.sent:
            second_batch.set()
            return killed.wait(60) and 500
        return None

    server.request_fault = stall
    with started("publish", server.url, "--data", folder.path):
        assert second_batch.wait(60)
    server.request_fault = lambda path, body: None
    killed.set()
    assert publish_at_once(folder.path, server).written == 20
    assert held(server) == set(pages)


def test_another_folders_index_is_left_alone(onefold, server, other_site, tmp_path):
    other = Folder(tmp_path / "other")
    other.crawl(other_site.page("/"))
    publish_at_once(other.path, server)
    assert "did not publish" in onefold.refusal(1, "publish", server.url)
    server.mappings = {}
    assert "did not publish" in onefold.refusal(1, "publish", server.url)
    assert held(server) == other.canonicals()


@pytest.mark.parametrize("crawls_again", [True, False])
def test_after_a_restore_the_index_equals_the_folder(onefold, server, site, folder, tmp_path, crawls_again):
    shutil.copytree(folder.path, tmp_path / "backup")
    teapot = site.routes["/teapot"]
    site.page("/teapot", f"Since withdrawn. {prose(7)}", title="Teapot")
    folder.crawl(site.page("/short-lived", title="Offer"), refresh=True)
    onefold.text("publish", server.url)
    shutil.rmtree(folder.path)
    (tmp_path / "backup").rename(folder.path)
    site.routes["/teapot"] = teapot
    if crawls_again:
        folder.crawl(site.page("/later", title="Later"))
    onefold.text("publish", server.url)
    assert (held(server), "withdrawn" in str(server.documents)) == (folder.canonicals(), False)
    assert "up to date" in onefold.text("publish", server.url)


def test_private_pages_are_published_only_when_asked_for(onefold, server, other_site, folder):
    public, secret = folder.canonicals(), other_site.page("/staff", title="Staff")
    folder.crawl(secret, config=f"[crawl.hosts.'{other_site.host}']\nusername = 'ann'")
    line = onefold.refusal(2, "publish", server.url)
    assert ("--public" in line, "--private" in line, server.mappings) == (True, True, None)
    for flag in ("--public", "--private", "--public"):
        onefold.text("publish", server.url, flag)
        assert held(server) == (public if flag == "--public" else {*public, secret})


def test_credentials_come_from_the_environment_and_are_never_shown(onefold, server, monkeypatch):
    server.request_fault = lambda path, body: 401
    monkeypatch.setenv(USER, "me")
    assert PASSWORD in onefold.refusal(2, "publish", server.url)
    monkeypatch.setenv(PASSWORD, "s3cret")
    assert "s3cret" not in onefold.refusal(1, "publish", server.url)
    assert server.authorization == "Basic bWU6czNjcmV0"
    monkeypatch.setenv(API_KEY, "a2V5")
    assert "refused access" in onefold.refusal(1, "publish", server.url)
    assert server.authorization == "ApiKey a2V5"
    assert "s3cret" not in onefold.refusal(2, "publish", server.url.replace("//", "//me:s3cret@"))


@pytest.mark.parametrize("path", ["", "/", "/Pages", "/_all", "/a,b", "/a*", "/pages?pretty"])
def test_an_address_without_a_proper_index_is_refused(server, data, capsys, path):
    assert "/pages" in Commands(data, capsys).refusal(2, "publish", server.url.removesuffix("/pages") + path)


def test_a_server_that_is_down_or_is_something_else_is_one_line(onefold, site):
    site.page("/pages/_mapping")
    assert "does not answer as OpenSearch" in onefold.refusal(1, "publish", site.url("/pages"))
    site.close()
    assert "Cannot reach" in onefold.refusal(1, "publish", site.url("/pages"))
