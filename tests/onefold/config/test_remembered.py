"""A folder keeps its settings until a config file says otherwise."""

from pathlib import Path

import pytest

from onefold.run.crawling import rereading
from tests.commands import Commands, stock

SHIPPED = Path(__file__).parents[3] / "config.toml"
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


@pytest.mark.parametrize(
    "found", ["[index]\nengine = 'tantivy'", SHIPPED.read_text(), f"{BLOCK[:-2]}, '-/t']"], ids=len
)
def test_a_file_that_was_only_found_drops_no_block(cli, folder, site, found):
    Path("config.toml").write_text(found)
    site.log.clear()
    line = cli.refusal(2, "crawl", "--refresh")
    assert "would drop a block" in line and f"--config {Path('other.toml').resolve()}" in line
    assert (site.log, folder.states(site)["/teapot"]) == ([], ("excluded", "blocked"))
    cli.text("crawl", "--config", "config.toml")
    assert "/teapot" in folder.canonicals(site)


@pytest.mark.parametrize(
    ("setting", "lost"),
    [
        ("[[crawl.content]]\ndrop = ['.draft']", "a content rule"),
        ("[crawl.hosts.'a.test']\nusername = 'ann'", "a login"),
        ("follow = ['/kettle']", "follow"),
        ("max_depth = 1", "max_depth"),
    ],
)
def test_nor_any_other_restriction(cli, setting, lost):
    rebuild(cli, BLOCK + setting)
    Path("config.toml").write_text(BLOCK)
    assert lost in cli.refusal(2, "rebuild")


def test_the_folders_own_file_may_be_edited(cli, folder, site):
    Path("config.toml").write_text(BLOCK)
    cli.text("rebuild")
    Path("config.toml").write_text("[crawl]")
    cli.text("crawl")
    assert "/teapot" in folder.canonicals(site)
