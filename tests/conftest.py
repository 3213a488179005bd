import os
import socket
import sys
from pathlib import Path

import pytest

from tests import real_sites
from tests.folder import Folder
from tests.site import Site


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


def _require_server(host, port, command):
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError:
        pytest.fail(f"Start the sites first: {command}")
