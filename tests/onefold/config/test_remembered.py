"""A folder keeps its settings until a config file says otherwise."""

from pathlib import Path

import pytest

from onefold.run.crawling import rereading
from tests.commands import Commands, stock

BLOCK = "[crawl]\nblock = ['/teapot']\n"


@pytest.fixture
def cli(data, site, capsys):
    commands = Commands(data, capsys)
    commands.text("crawl", stock(site))
    assert rebuild(commands, BLOCK) == 'The setting crawl.block has changed from [] to ["/teapot"].\n'
    return commands


def rebuild(cli, config):
    Path("other.toml").write_text(config)
    return cli.run("rebuild", "--config", "other.toml").err


def test_a_rebuild_with_no_config_forgets_nothing(cli, folder, site):
    assert (cli.run("rebuild").err, rebuild(cli, "[serve]\nport = 9"), cli.run("rebuild").err) == ("", "", "")
    assert folder.states(site)["/teapot"] == ("excluded", "blocked")


def test_a_config_that_drops_a_setting_says_so(cli, folder, site):
    assert rebuild(cli, "[dedup]\nsimilarity = 0.9").splitlines() == [
        'The setting crawl.block has changed from ["/teapot"] to [].',
        "The setting dedup.similarity has changed from 0.8 to 0.9.",
    ]
    assert "/teapot" in folder.canonicals(site)


def test_a_changed_secret_is_not_shown(cli):
    config = f"{BLOCK}[crawl.hosts.'a.test']\nheaders = {{X-Key = 'hunter2'}}"
    assert rebuild(cli, config) == "The setting crawl.hosts has changed.\n"


@pytest.mark.parametrize(("limit", "is_read_again"), [("request_seconds", False), ("links_per_page", True)])
def test_only_a_setting_of_the_reading_has_pages_read_again(site, folder, monkeypatch, limit, is_read_again):
    folder.crawl(stock(site))
    read, real = [], rereading.read_again
    monkeypatch.setattr(rereading, "read_again", lambda *parts: read.append(1) or real(*parts))
    folder.crawl(config=f"[crawl.limits]\n{limit} = 99")
    assert bool(read) == is_read_again
