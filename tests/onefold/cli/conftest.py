import pytest

from onefold import Onefold
from tests.commands import Commands, stock
from tests.site import Site


@pytest.fixture
def cli(data, capsys):
    return Commands(data, capsys)


@pytest.fixture(scope="package")
def stocked(tmp_path_factory):
    """A site and the folder of its crawl, shared by the tests that only read."""
    home = tmp_path_factory.mktemp("stocked")
    (home / "config.toml").write_text("")
    with Site() as site:
        Onefold(home / "data", home / "config.toml").crawl(stock(site))
    return site, home / "data"


@pytest.fixture
def url(stocked):
    return stocked[0].url


@pytest.fixture
def reader(stocked, capsys):
    return Commands(stocked[1], capsys)
