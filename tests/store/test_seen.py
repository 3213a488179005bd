import pytest

from onefold.store.seen import SeenSet

URLS = [f"http://site.test/{number}" for number in range(2000)]


def numbers_of(seen, first):
    return [seen.number_or_enter(url, number) for number, url in enumerate(URLS, first)]


@pytest.mark.parametrize("options", [{}, {"bloom_from": 10}, {"bloom_from": 10, "false_positives": 0.99}])
def test_the_filter_neither_loses_nor_doubles_a_url(tables, options):
    seen, expected = SeenSet(tables.seen, **options), list(range(1, 2001))
    assert numbers_of(seen, 1) == expected
    assert numbers_of(seen, 5000) == expected

    resumed = SeenSet(tables.seen, **options)
    assert resumed.number_or_enter("http://site.test/new", 2001) == 2001
    assert numbers_of(resumed, 5000) == expected
    assert len(tables.seen) == 2001


class Counting:
    def __init__(self, table):
        self._table, self.put, self.keys, self.gets = table, table.put, table.keys, 0

    def __len__(self):
        return len(self._table)

    def get(self, key):
        self.gets += 1
        return self._table.get(key)


@pytest.mark.parametrize(("bloom_from", "fewest", "most"), [(10, 10, 60), (None, 2000, 2000)])
def test_a_large_set_spares_the_look_up_of_new_urls(tables, bloom_from, fewest, most):
    table = Counting(tables.seen)
    numbers_of(SeenSet(table, bloom_from), 1)
    assert fewest <= table.gets <= most


def test_long_urls_that_differ_only_at_the_end_are_two_pages(site, folder):
    paths = [f"/{'a' * 600}{last}" for last in "12"]
    folder.crawl(site.page("/", links=[site.page(path) for path in paths]))
    assert (folder.canonicals(site), folder.check()) == ({"/", *paths}, [])
