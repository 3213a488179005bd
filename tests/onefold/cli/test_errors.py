"""Each mistake gets one line that says what to do, and an exit code."""

import socket
from pathlib import Path

import pytest

from onefold.cli import main

EVERY_COMMAND = [
    *(["crawl"], ["search", "a"], ["clusters"], ["why", "a.test"], ["urls"], ["rules"], ["stats"], ["audit"]),
    *(["pin", "a.test"], ["split", "a.test"], ["merge", "a.test", "b.test"], ["export", "a.csv"]),
    *(["rebuild"], ["check"], ["serve", "--visitors"], ["import", "a.warc"], ["demo"]),
]


@pytest.mark.parametrize("command", EVERY_COMMAND, ids=lambda command: command[0])
def test_every_command_reports_a_misspelt_setting(cli, data, command):
    Path("config.toml").write_text("[crawl]\nmax_page = 3\n")
    assert "max_pages" in cli.refusal(2, *command, "--json")
    assert not data.exists()


@pytest.mark.parametrize("command", EVERY_COMMAND[1:-2], ids=lambda command: command[0])
def test_a_missing_folder_is_named_and_not_made(cli, data, command):
    assert f"no Onefold data in {data}" in cli.refusal(1, *command)
    assert not data.exists()


def test_a_mistyped_setting(cli):
    Path("mine.toml").write_text('[crawl]\ndelay = "slow"\n')
    assert "delay" in cli.refusal(2, "stats", "--config", "mine.toml")
    assert "absent.toml" in cli.refusal(2, "stats", "--config", "absent.toml")


def test_a_newer_folder(cli, data):
    data.mkdir()
    (data / "FORMAT").write_text("999\n")
    assert "Upgrade Onefold" in cli.refusal(1, "search", "kettle")


@pytest.mark.parametrize("seed", ["ftp://127.0.0.1/", "http://", "http://[127.0.0.1/"])
def test_a_bad_url(cli, data, seed):
    assert "http" in cli.refusal(2, "crawl", seed)
    assert not data.exists()


def test_a_crawl_with_nothing_to_start_from(cli):
    assert "URL" in cli.refusal(2, "crawl")
    assert "absent.txt" in cli.refusal(2, "crawl", "--seeds", "absent.txt")


def test_an_unreachable_seed(cli):
    Path("config.toml").write_text("[crawl]\nretries = 0\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert host in cli.refusal(1, "crawl", f"http://{host}/")


def test_a_busy_port(reader):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in reader.refusal(1, "serve", "--port", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["serach", "a"], "Did you mean `search`?"),
        (["--json"], "Name the command first"),
        (["search"], "QUERY"),
        (["search", "a", "--limit", "-1"], "'-1' is not a whole number"),
        (["crawl", "--delay", "nan"], "not a number of seconds"),
        (["crawl", "--max-page", "3"], "--max-page"),
        (["serve", "--port", "70000"], "65,535"),
        (["urls", "--state", "lost"], "canonical"),
        (["why", "ftp://a.test/"], "not a web address"),
        (["export", "out.xlsx"], ".csv, .jsonl or .warc.gz"),
        (["export", "out.csv", "--against", "a.warc"], "--against is for archives"),
        (["audit", "--csv", "--json"], "not both"),
    ],
)
def test_wrong_usage(reader, arguments, said):
    assert said in reader.refusal(2, *arguments)


def test_an_export_that_cannot_be_written_leaves_nothing(reader):
    Path("taken.csv").mkdir()
    assert "Cannot write taken.csv" in reader.refusal(1, "export", "taken.csv")
    assert "Cannot write" in reader.refusal(1, "export", "absent/out.jsonl")
    assert [path.name for path in Path().iterdir()] == ["taken.csv"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "onefold demo"), (["--version"], "onefold 0."), (["help", "crawl"], "--max-pages")]
    + [([command[0], "--help"], "--data DIR") for command in EVERY_COMMAND],
)
def test_help(capsys, arguments, said):
    with pytest.raises(SystemExit) as ended:
        main(arguments)
    assert not ended.value.code
    assert said in capsys.readouterr().out
