"""`check` finds damage to what was derived, and `rebuild` mends it."""

import pytest
from msgspec.structs import replace

from onefold.dedup.near.pivots import Joined
from onefold.store.store import Store
from tests.commands import stock


def largest(tables):
    name = next(tables.clusters_by_size.values()).cluster
    return name, tables.clusters[name]


def lose_a_cluster(tables):
    tables.clusters.delete(largest(tables)[0])


def lose_a_member(tables):
    tables.memberships.delete(largest(tables)[1].members[1])


def lose_a_text(tables):
    tables.texts.delete(next(tables.texts.keys()))


def lose_the_listing(tables):
    tables.clusters_by_size.clear()


def lose_the_redirects(tables):
    tables.aliases.clear()


def lose_a_document(tables):
    tables.documents.delete(tables.pages[largest(tables)[1].members[0]].seen.document)


def add_a_stray_cluster(tables):
    tables.clusters.put("00" * 8, largest(tables)[1])


def swap_the_representative(tables):
    name, cluster = largest(tables)
    first, second, *rest = cluster.members
    tables.clusters.put(name, replace(cluster, members=[second, first, *rest]))


def join_unlike_texts(tables):
    pivots = Joined(tables.groups, b"1")
    first, *_, last = (text for text in tables.texts.keys() if pivots.head_of(text) in (b"", text))  # noqa: SIM118
    pivots.assign(last, first)


@pytest.mark.parametrize(
    "damage",
    [
        lose_a_cluster,
        lose_a_member,
        lose_a_text,
        lose_the_listing,
        lose_the_redirects,
        lose_a_document,
        add_a_stray_cluster,
        swap_the_representative,
        join_unlike_texts,
    ],
)
def test_damage_is_found_and_mended(site, folder, damage):
    folder.crawl(stock(site))
    sound = folder.clusters()
    with Store(folder.path) as store, store.write() as tables:
        damage(tables)
    assert folder.check()
    folder.rebuild()
    assert (folder.check(), folder.clusters()) == ([], sound)


def test_a_damaged_body_is_named(site, folder):
    folder.crawl(site.page("/"))
    with Store(folder.path) as store, store.write() as tables:
        key = tables.captures[tables.pages[1].seen.capture].body
        tables.bodies.delete(key)
        tables.bodies.keep(key, b"something else")
    assert folder.check() == [f"A stored body of {site.url('/')} is damaged."]
