"""What a page in the browser cannot do. Every address here is a server of the test's own on loopback."""

import itertools
import socket

import pytest

from onefold import Onefold
from tests.crawler.fetch.session.members import PASSWORD, Members
from tests.crawler.fetch.wire import confine_to_loopback
from tests.crawler.render.apps import shell, showing
from tests.site import prose

pytestmark = pytest.mark.usefixtures("chromium")


def test_only_what_the_crawl_itself_may_ask_for_is_asked_for(site, folder, crawl):
    site.add("/robots.txt", "User-agent: *\nDisallow: /secret")
    site.redirect("/hop", "/blocked/by-redirect", 302)
    script = """
        for (const url of ["/allowed", "/blocked/a", "/secret", "/hop", "/logout"]) fetch(url);
        fetch("/post", {method: "POST", body: "a=1"}); fetch("/delete", {method: "DELETE"});
        fetch("/graphql", {method: "POST", body: '{"query": "mutation { drop }"}'});
        fetch("/graphql?query=mutation{drop}");
        fetch("/graphql", {method: "POST", body: '{"query": "#a\\\\n query A { a } mutation B { drop }"}'});
        fetch("/save", {method: "POST", body: '{"query": "query tuning"}'});
        fetch("/item", {headers: {"X-HTTP-Method-Override": "DELETE"}}); fetch("/item?_method=put");
        navigator.sendBeacon("/beacon"); new EventSource("/events"); new Image().src = "/image.png";
        new Audio("/sound.mp3"); new FontFace("f", "url(/font.woff2)").load();
        navigator.serviceWorker?.register("/worker.js");
    """
    page = showing("kettle", script) + '<link rel="stylesheet" href="/style.css">'
    run = crawl(site.add("/", page), render=True, block=["/blocked/"], delay=0.1, sitemaps=False)
    assert folder.search("kettle").total == 1
    assert sorted(site.requests) == ["/", "/allowed", "/hop", "/robots.txt", "/style.css"]
    assert run.requests == 5
    assert all(later.time - earlier.time >= 0.1 for earlier, later in itertools.pairwise(site.log))
    assert {request.headers["User-Agent"] for request in site.log} == {"Onefold/0.2"}


def test_the_browser_makes_no_connection_of_its_own(site, folder, crawl):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        stream, datagrams = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        script = f"""
            new WebSocket("ws://{stream}/");
            const work = 'new WebSocket("ws://{stream}/"); fetch("http://{stream}/")';
            new Worker(URL.createObjectURL(new Blob([work])));
            const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
            for (const Peer of [window.RTCPeerConnection, frame.RTCPeerConnection].filter(Boolean)) {{
                const peer = new Peer({{iceServers: [{{urls: "stun:{datagrams}"}}]}});
                peer.createDataChannel("a");
                peer.setLocalDescription();
            }}
            setTimeout(() => {{}}, 1000);
        """
        hints = "".join(f'<link rel="{kind}" href="http://{stream}/">' for kind in ("preconnect", "prefetch"))
        crawl(site.add("/", showing("kettle", script) + hints), render=True, block=[f"{stream}/"])
        assert folder.search("kettle").total == 1
        for receiver, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            receiver.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_public_page_cannot_reach_a_private_address(site, other_site, folder, crawl, monkeypatch):
    confine_to_loopback(monkeypatch)
    public = "http://93.184.216.34/"  # only ever a line in a request to our own proxy
    site.add(public, showing("kettle", f"fetch('{other_site.url('/inner')}')"))
    crawl(public, render=True, proxy=site.url(), delay=0, obey_robots=False)
    assert folder.search("kettle").total == 1
    assert other_site.requests == []
    assert all(url.startswith(public) for url in site.requests)


def test_a_login_serves_its_own_scripts_and_no_other_sites(site, other_site, folder, crawl, monkeypatch):
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)
    members = Members(site, pages=0)
    read = "fetch('{}').then(r => r.text()).then(show, () => show('<p>unread " + prose(1) + "</p>'))"
    site.add("/app", shell(read.format("/inside") + f"; fetch('{other_site.url('/data')}')"))
    other_site.add("/direct", shell(read.format(site.url("/inside"))))
    other_site.add("/indirect", shell(read.format(other_site.redirect("/hop", site.url("/inside"), 302))))
    crawl(
        site.url("/app"),
        other_site.url("/direct"),
        other_site.url("/indirect"),
        render=True,
        config=members.config(),
    )
    hits = folder.search(prose("/inside").split()[3]).hits
    assert [hit.url for hit in hits] == [site.url("/app")]
    assert folder.clusters(other_site) in ({"/direct": {"/indirect"}}, {"/indirect": {"/direct"}})
    assert not any(request.headers["Cookie"] for request in other_site.log)
    with folder.tables() as tables:
        bodies = b"".join(tables.body(capture.body) for capture in tables.captures.values() if capture.body)
    assert not any(token.encode() in bodies for token in members.tokens)


def test_another_sites_page_cannot_borrow_credentials(site, other_site, folder, crawl, monkeypatch):
    """A browser would send none, so an intranet may well allow every origin to read."""
    monkeypatch.setenv("TEST_KEY", "k3y-of-the-owner")
    site.add("/salaries", "hush", headers={"Access-Control-Allow-Origin": "*"})
    steal = f"fetch('{site.url('/salaries')}').then(r => r.text()).then(text => fetch('/loot?' + text))"
    config = f'[crawl.hosts."{site.host}"]\nheaders_env = {{X-Key = "TEST_KEY"}}\n'
    crawl(seed := other_site.add("/", showing("kettle", steal)), render=True, config=config)
    assert site.requests == []
    assert "[crawl.hosts]" in Onefold(folder.path).why(seed).refused[0]
    crawl(seed, render=True, refresh=True, config=f'{config}[crawl.hosts."{other_site.host}"]')
    assert "/loot?hush" in other_site.requests


def test_a_token_in_a_requests_address_is_not_stored(site, folder, crawl):
    site.add("/token", "eyJhbGciOi0123456789")
    site.handler = lambda request: (503, {}, "") if request.path.startswith("/down") else None
    use = "fetch('/token').then(r => r.text()).then(token => fetch('{}?page=2&key=' + token, {}))"
    refused = site.add("/refused", showing("kettle", use.format("/seen", "{method: 'POST'}")))
    crawl(refused, site.add("/failed", shell(use.format("/down", "{}"))), render=True)
    assert Onefold(folder.path).why(refused).refused == [
        f"POST {site.url('/seen')}?page=2&key=... may change the site"
    ]
    with folder.tables() as tables:
        assert "/down?page=2&key=... could" in tables.pages[tables.number_of(site.url("/failed"))].detail


def test_a_token_in_a_requests_path_is_not_stored(site, folder, crawl):
    site.add("/token", "opensesameplease")
    use = "fetch('/token').then(r => r.text()).then(t => fetch(`/sessions/${t}/seen?${t}`, {method: 'POST'}))"
    crawl(page := site.add("/", showing("kettle", use)), render=True)
    assert Onefold(folder.path).why(page).refused == [
        f"POST {site.url('/sessions')}/.../seen?... may change the site"
    ]


@pytest.mark.parametrize(
    ("script", "limits", "named"),
    [
        ("while (true);", {"seconds": 3}, "seconds"),
        ("while (true) alert(1);", {"seconds": 3}, "seconds"),
        (
            "window.held = []; setInterval(() => held.length < 12 && held.push(new Uint8Array(5e7).fill(1)))",
            {"memory_bytes": 200_000_000},
            "memory_bytes",
        ),
        ("for (let n = 0; n < 24; n++) fetch(`/large?${n}`)", {"memory_bytes": 200_000_000}, "memory_bytes"),
    ],
    ids=["spins", "dialogs", "memory", "loads"],
)
def test_a_page_that_runs_wild_costs_that_page(site, folder, crawl, script, limits, named):
    site.handler = lambda request: "x" * 10_000_000 if request.path.startswith("/large") else None
    seeds = site.add("/wild", shell(script)), site.add("/tame", showing("kettle"))
    crawl(*seeds, render=True, rendering=limits)
    assert folder.states(site) == {"/wild": ("failed", "render"), "/tame": ("canonical", None)}
    with folder.tables() as tables:
        assert f"{named} in [crawl.rendering]" in tables.pages[tables.number_of(seeds[0])].detail
