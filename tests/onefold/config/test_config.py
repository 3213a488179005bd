import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from onefold.config.loading import Config, build_config, load_config, read_config
from onefold.crawler.settings import HostAccess
from onefold.store.errors import UsageError

SHIPPED = Path(__file__).parents[3] / "config.toml"


def saved(text, name="config.toml", encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def names(table, prefix=""):
    found = set()
    for key, value in table.items():
        is_table = isinstance(value, dict) and value and key != "hosts"
        found |= names(value, f"{prefix}{key}.") if is_table else {prefix + key}
    return found


def test_the_shipped_file_holds_the_defaults():
    assert load_config(SHIPPED) == Config()


def test_the_shipped_file_lists_every_setting_with_a_valid_example():
    uncommented = re.sub(r"^# (?=\w+ = |\[+crawl\.)", "", SHIPPED.read_text(), flags=re.M)
    tables = tomllib.loads(uncommented)
    build_config(tables)
    assert names(tables) == names(msgspec.to_builtins(Config()))
    assert [set(access) for access in tables["crawl"]["hosts"].values()] == [
        set(HostAccess.__struct_fields__)
    ]


def test_later_layers_win_and_tables_merge():
    config = build_config(
        {"crawl": {"delay": 2, "block": ["/a"], "limits": {"url_length": 9}}},
        {"crawl": {"block": ["/b"], "limits": {"redirect_hops": 3}}},
    )
    crawl = config.crawl
    assert (crawl.delay, crawl.block, crawl.limits.url_length, crawl.limits.redirect_hops) == (
        2,
        ("/b",),
        9,
        3,
    )


def test_a_file_saved_on_windows():
    saved("\ufeff# ours\r\n[crawl]\r\ndelay = 2\r\n")
    assert load_config(None).crawl.delay == 2
    saved("[crawl]\r\ndelay = 2\r\n", encoding="utf-16")
    with pytest.raises(UsageError, match="Save it again as UTF-8"):
        load_config(None)


def test_files_are_found_beside_the_config(tmp_path):
    config = load_config(saved('[dedup]\nvisits = "visits.csv"', "site/onefold.toml"))
    assert config.dedup.visits == str(tmp_path.resolve() / "site/visits.csv")


@pytest.mark.parametrize("text", ["", 'title = "Blog"\nindex = 1\n[server]\nport = 1'])
def test_another_programs_file_is_left_alone(text):
    saved(text)
    assert read_config(None) is None


def test_only_a_named_file_must_exist():
    assert read_config(None) is None
    with pytest.raises(UsageError, match=r"Cannot read the config file config\.toml"):
        read_config(Path("config.toml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[crawl]\nmax_page = 1", "crawl.max_page is not a setting. Did you mean crawl.max_pages?"),
        ("[crawl]\nMax-Pages = 1", "Did you mean crawl.max_pages?"),
        ("[crawl]\nsimilarity = 1", "Did you mean similarity under [dedup]?"),
        ("[crawl.limits]\ndelay = 1", "Did you mean delay under [crawl]?"),
        ("[crawl.infinite_spaces]\nenabled = false", "Did you mean crawl.infinite_space?"),
        ("[Crawl]\ndelay = 1", "Did you mean crawl?"),
        ("[dedupe]\npredict = false", "Did you mean dedup?"),
        ('seeds = ["example.com"]', "Did you mean seeds under [crawl]?"),
        ("[crawl\nblock = ['/drafts/']", "not valid TOML"),
        ("{{ not TOML", "not valid TOML"),
        ("block = ['/drafts/']", "Did you mean block under [crawl]?"),
        ("delay = 2", "Did you mean delay under [crawl]?"),
        ("blok = ['/drafts/']", "blok"),
        ("title = 'Mine'\nblock = '/drafts/'", "title"),
        ("[spider]\nblock = ['/drafts/']", "spider"),
        ("[[content]]\ndrop = ['.draft']", "content"),
        ("[hosts.wiki]\nusername = 'ann'", "hosts"),
        ("[index]\nzzz = 1", "[index] takes engine,"),
        ('[crawl]\ndelay = "1s"', 'crawl.delay must be a number (at least 0 and at most 86400), not "1s".'),
        ("[crawl]\ndelay = nan", "crawl.delay must be a number"),
        ("[crawl]\nmax_pages = 0", "crawl.max_pages must be a whole number (at least 1), not 0."),
        ('[crawl]\nobey_robots = "no"', "crawl.obey_robots must be true or false"),
        ('[crawl]\nseeds = "example.com"', "crawl.seeds must be a list"),
        ('[index]\nengine = "lucene"', 'index.engine must be "tantivy" or "whoosh", not "lucene".'),
        ("[crawl]\nobey_robots = False", "line 2"),
        ('[crawl]\nblock = ["regexp:\\d"]', "single quotes"),
        ('[crawl]\nseeds = ["ftp://example.com"]', "crawl.seeds: 'ftp://example.com' is not a web address"),
        ('[dedup]\nprefer = ["regexp:("]', "dedup.prefer: The pattern 'regexp:(' is not valid"),
        (
            '[dedup.duplicate_hosts]\n"a.test" = ["C.test:81"]\n"b.test" = ["c.test:81"]',
            "c.test:81 is listed under both a.test and b.test",
        ),
        ('[dedup.duplicate_hosts]\n"a.test" = ["b.test"]\n"b.test" = ["a.test"]', "both as a canonical and"),
        ('[dedup.duplicate_hosts]\n"a.test" = ["b.test/docs"]', "has a path"),
        ('[dedup.duplicate_hosts]\na.test = ["b.test"]', "Put a name with dots in quotes"),
        ('[dedup.address_pairs]\n"http://a.test/" = "http://b.test/"', "must be a list"),
        ('[dedup.address_pairs]\n"http://a.test/" = ["/docs/"]', "dedup.address_pairs: '/docs/' is not"),
        ('[crawl.hosts.wiki.test]\nusername = "ann"', "Put a host in quotes"),
        ('[crawl.hosts.wiki]\nheaders = { "X Y" = "1" }', "cannot name a header"),
        ('[crawl.hosts.wiki]\npassword = "hunter2"', "password_env"),
        ('[crawl.hosts.wiki]\nusername = "ann"\npassword_env = "hunter2!"', "the name of a variable"),
        ('[crawl]\nproxy = "http://ann:hunter2@proxy.test:3128"', "password_env"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(text, message):
    saved(text)
    with pytest.raises(UsageError) as caught:
        load_config(None)
    line = str(caught.value)
    assert line.startswith("config.toml: ")
    assert message in line
    assert line.isprintable()
    assert "hunter2" not in line


def test_one_name_on_two_ports_is_two_hosts():
    hosts = {"a.test": ["c.test:81", "a.test:8080"], "b.test": ["c.test:82"]}
    assert len(build_config({"dedup": {"duplicate_hosts": hosts}}).dedup.duplicate_hosts) == 2
