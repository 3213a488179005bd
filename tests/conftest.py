"""How every test is set up.

It starts in an empty directory, away from the project's config.toml. `site` serves the pages that it writes,
`crawl` fetches them, and `folder` reads the result. Workers run in the test's own process, and the crawler's
clock skips its waits, so delays and retries cost no time. The mark `real_workers` brings back real processes
and real time, as do the fixtures of the real sites.
"""

import gc
import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from onefold.crawler.workers import stream
from onefold.crawler.workers.local_host import LocalHost
from tests import real_sites
from tests.clock import Clock
from tests.folder import Folder
from tests.in_process import InProcessHost
from tests.site import Site

_REAL_SITES = {"realweb", "livesites", "moresites"}
_SLOW_FIXTURES = {*_REAL_SITES, "shared", "browser", "chromium", "opensearch", "installed"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_sessionstart():
    # A shell starts a background job with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise go through all the modules and tests again.


@pytest.fixture(autouse=True, scope="session")
def _workers_in_this_process():
    """For fixtures that outlive a test. Starting an interpreter would be most of a small crawl's cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "LocalHost", lambda size: InProcessHost(None))
        yield


@pytest.fixture(autouse=True)
def clock(request, monkeypatch):
    """The crawler's clock, which skips the waits of a crawl that has nothing else to do."""
    if request.node.get_closest_marker("real_workers") or _REAL_SITES & set(request.fixturenames):
        monkeypatch.setattr(stream, "LocalHost", LocalHost)
        return None
    movable = Clock()
    monkeypatch.setattr("onefold.clock.now", movable.now)
    monkeypatch.setattr("onefold.clock.monotonic", movable.monotonic)
    monkeypatch.setattr(stream, "LocalHost", lambda size: InProcessHost(movable))
    return movable


@pytest.fixture(autouse=True, scope="session")
def _workers_confined_to_loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(confined := str(Path(__file__).with_name("confined")))
        sys.path.append(confined)  # a worker is not given the first entry
        patch.setenv("PYTHONPATH", confined, prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _away_from_the_projects_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def other_site():
    with Site("127.0.0.2") as served:
        yield served


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def folder(data):
    return Folder(data)


@pytest.fixture
def crawl(folder):
    """`crawl(*seeds, config="TOML", **flags)`; the `folder` fixture reads the result."""
    return folder.crawl


@pytest.fixture(scope="session")
def shared():
    """The folder of public test data."""
    if not os.environ.get("ONEFOLD_SHARED"):
        pytest.skip("ONEFOLD_SHARED is not set")
    return Path(os.environ["ONEFOLD_SHARED"])


@pytest.fixture(scope="session")
def realweb(shared):
    """The seeds of the real sites by name. `realweb up` must have started them, on REALWEB_PORT if set."""
    _require_server("127.0.1.1", real_sites.port(), f"{shared}/realweb/realweb up")
    return real_sites.seeds()


@pytest.fixture(scope="session")
def livesites(shared):
    """The seeds of the blog, the app, the intranet and the shop by name."""
    _require_server("127.0.3.1", real_sites.LIVE_PORT, f"{shared}/livesites/livesites up")
    return real_sites.live_seeds()


@pytest.fixture(scope="session")
def moresites(shared):
    """The seeds of the versioned docs, the list archive, the translated book and the job board by name."""
    _require_server("127.0.4.1", real_sites.MORE_PORT, f"{shared}/moresites/moresites up")
    return real_sites.more_seeds()


def _require_server(host, port, command):
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError:
        pytest.fail(f"Start the sites first: {command}")
