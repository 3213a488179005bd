"""A folder that the release wrote opens whole, whoever opens it and however that ends."""

import asyncio
import threading
from datetime import date

import lmdb
import pytest

from onefold import Onefold, system
from onefold.run import migration
from onefold.search.visitors.querylog import QueryLog
from onefold.store import tables
from onefold.store.marker import FORMAT, format_of
from onefold.store.store import Store
from tests.commands import Commands
from tests.faults import copied_before_each_commit
from tests.store.releases import Release


@pytest.fixture(params=[1, 2])
def release(tmp_path, request):
    return Release(tmp_path, request.param)


@pytest.fixture
def cli(release, capsys):
    return Commands(release.data, capsys)


def kept(folder):
    """What no migration may change."""
    with folder.tables() as stored:
        return {
            "captures": list(stored.captures.items()),
            "bodies": [stored.body(key) for key in stored.bodies.keys()],  # noqa: SIM118
            "rules": [(rule.id, rule.state, rule.off, rule.support) for rule in stored.rules.values()],
            "visits": list(stored.visits.items()),
            "archived": list(stored.archived.items()),
            "unanswered": list(stored.unanswered.keys()),
            "last run": stored.recall("progress", dict),
            "config": stored.recall("config", dict),
        }


def assert_as_released(folder, release):
    expected = {row["url"]: (row["state"], row["reason"]) for row in release.report("urls")}
    expected[release.url("/jug-copy")] = ("canonical", None)  # its split was still in the inbox
    expected[release.url("/kettle-edited")] = ("canonical", None)  # It has a sentence of its own.
    # The release folded private pages with public ones. The test of the markers holds that they have parted.
    members = tuple(release.report("stats")[0]["seeds"][3:4]) if release.version == 2 else ()
    states = folder.states()
    expected |= {url: state for url, state in states.items() if url.startswith(members)}
    assert states == expected
    (hit,) = folder.search("vinegar").hits
    assert hit.url == release.url("/kettle-edited")
    assert release.url("/kettle-copy") in folder.clusters()
    assert (folder.search("gilded").total, folder.search("samovar").total) == (1, 1)
    with folder.tables() as stored:
        kinds = sorted(override.kind for override in stored.overrides.values())
        merges = ["merge"] * release.version
        assert (kinds, sum(stored.clicks.values())) == ([*merges, "pin", "rule-off", "split", "split"], 2)
    assert folder.check() == []


def table_sizes(data):
    with lmdb.open(str(data / "store.lmdb"), subdir=False, max_dbs=128) as env, env.begin() as txn:
        names = list(txn.cursor().iternext(values=False))
        return {name.decode(): txn.stat(env.open_db(name, txn))["entries"] for name in names}


def test_the_fixture_uses_every_table_that_it_has(release):
    sizes = table_sizes(release.data).values()
    assert (format_of(release.data), len(sizes), min(sizes) > 0) == (
        release.version,
        {1: 46, 2: 57}[release.version],
        True,
    )


def test_derived_records_are_never_decoded_and_tables_out_of_use_go(release, folder):
    with lmdb.open(str(release.data / "store.lmdb"), subdir=False, max_dbs=128) as env:
        for name in (b"clusters", b"memberships", b"texts", b"ties", b"indexed", b"sites", b"out_of_use"):
            with env.begin(env.open_db(name), write=True) as txn:
                for key in [b"key", *txn.cursor().iternext(values=False)]:
                    txn.put(key, b"no record")
    migration.migrate(release.data, print)
    assert table_sizes(release.data).keys() == tables.LAYOUT.keys()
    assert_as_released(folder, release)


def test_the_first_search_migrates_and_says_so_once(release, folder, cli):
    before = kept(folder)
    first = cli.run("search", "vinegar", "--json")
    assert (first.code, f"from data format {release.version} to {FORMAT}" in first.err) == (0, True)
    assert cli.run("search", "vinegar", "--json") == (0, first.out, "")
    assert (kept(folder), format_of(folder.path)) == (before, FORMAT)
    assert_as_released(folder, release)
    assert "is gone, so the counts" in cli.run("rebuild").err
    assert kept(folder)["visits"] == before["visits"]
    assert_as_released(folder, release)


async def test_the_api_migrates_also_inside_an_event_loop(release, caplog):
    assert asyncio.get_running_loop() and Onefold(release.data).search("vinegar").total == 1
    assert "Migrating" in caplog.text


@pytest.mark.slow
def test_a_migration_cut_short_anywhere_is_finished_by_the_next_command(release, folder):
    before = kept(folder)
    with copied_before_each_commit(folder) as copies:
        migration.migrate(folder.path, print)
    for copy in (copies[0], copies[len(copies) // 2], copies[-1]):
        assert (format_of(copy.path), migration.is_outdated(copy.path)) == (FORMAT, True)
        migration.migrate(copy.path, print)
        assert kept(copy) == before
        assert_as_released(copy, release)


def test_under_an_older_writer_the_folder_is_left_alone(release, cli):
    with (release.data / "writer.lock").open("ab") as lock:
        assert system.try_lock(lock)
        outcome = cli.run("why", release.url("/kettle"), "--json")
        assert (outcome.code, "An older Onefold is writing" in outcome.err) == (1, True)
    assert format_of(release.data) == release.version


def test_a_second_command_waits_for_the_migration(release, folder):
    waits = threading.Event()
    second = threading.Thread(target=migration.migrate, args=(release.data, lambda _: waits.set()))

    def first_says(remark):
        if remark.startswith("Migrating"):
            second.start()
            assert waits.wait(60)

    migration.migrate(release.data, first_says)
    second.join()
    assert_as_released(folder, release)


def test_a_damaged_body_does_not_stop_it(release, folder, cli):
    with Store(release.data) as store, store.write() as stored:
        stored.bodies.delete(
            stored.captures[stored.pages[stored.number_of(release.url("/"))].seen.capture].body
        )
    outcome = cli.run("search", "vinegar")
    assert (outcome.code, f"body of {release.url('/')} is damaged" in outcome.err) == (0, True)


def test_what_format_1_fetched_with_a_password_stays_private(tmp_path, folder):
    release = Release(tmp_path, 1)
    with Store(release.data) as store, store.write() as stored:
        stored.remember("config", {"crawl": {"hosts": {release.origin: {"username": "me"}}}})
    migration.migrate(release.data, print)
    with folder.tables() as stored:
        seen = {page.url: page.private for page in stored.pages.values() if page.seen}
    assert all(private for url, private in seen.items() if url.startswith(release.origin))


def test_what_format_2_reached_only_through_a_login_becomes_private(tmp_path, folder):
    release = Release(tmp_path, 2)
    members = release.report("stats")[0]["seeds"][3]
    migration.migrate(release.data, print)
    with folder.tables() as stored:
        private = {page.url for page in stored.pages.values() if page.private and page.role == "page"}
    assert private == {members, f"{members}jug", release.url("/shared/f3a9")}
    assert QueryLog(release.data).report(date.today(), limit=5).no_hits[0].query == "marmalade"
