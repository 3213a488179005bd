"""A site's noise is learned by asking for a URL twice, and only that is noise."""

from itertools import count

import pytest

from tests.site import html, prose

NO_RULES = "[dedup]\npredict = false\n"
TIPS = [f"{prose(('tip', n), 7)}" for n in range(11)]


def serve(site, line, pages=6, copies=("", "?ref=mail"), price=lambda name: 5):
    """Each page ends with a line that is made from the number of the request."""
    requests = count(100)

    def article(request):
        name = request.path.partition("?")[0]
        lines = [prose(name), f"Hinta {price(name)} €", prose((name, "more")), line(next(requests))]
        return html("</p><p>".join(lines), title=name) if name.startswith("/p") else None

    site.handler = article
    return site.page("/", links=[f"/p{n}{copy}" for n in range(pages) for copy in copies])


@pytest.mark.parametrize(
    "line",
    [
        lambda n: f"Katsottu {n} kertaa",
        lambda n: f"已有{n}人看过",
        lambda n: f"Lukijoita</p><p>{n}",
        lambda n: f"Päivän vinkki: {TIPS[n % 11]}",
        lambda n: TIPS[n % 11],
    ],
    ids=["counter", "unspaced", "under a label", "labelled line", "bare line"],
)
def test_what_changes_at_every_request_is_no_difference(site, folder, line):
    folder.crawl(serve(site, line), config=NO_RULES)
    expected = {f"/p{n}": {f"/p{n}?ref=mail"} for n in range(6)}
    assert folder.clusters(site) == expected
    assert len(site.page_requests) <= 13 + 4
    assert folder.check() == []

    report = folder.crawl(refresh=True)
    assert (report.changed, report.unchanged) == (0, 13)
    asked = len(site.requests)
    folder.rebuild()
    assert (folder.clusters(site), len(site.requests)) == (expected, asked)


def test_the_first_refresh_learns_it_and_still_sees_a_new_price(site, folder):
    prices = {}
    seed = serve(site, lambda n: f"Katsottu {n} kertaa", copies=[""], price=lambda name: prices.get(name, 5))
    folder.crawl(seed)
    assert len(site.page_requests) == 7
    prices.update({"/p0": 7, "/p1": 7})
    report = folder.crawl(refresh=True)
    assert (report.changed, report.unchanged) == (2, 5)
    prices.update({"/p0": 9, "/p1": 9, "/p2": 9})
    assert folder.crawl(refresh=True).changed == 3
    assert folder.check() == []


def test_a_column_of_counts_excuses_no_column_of_prices(site, folder):
    requests = count(100)

    def product(request):
        price = 7 if "large" in request.path else 5
        cells = f"<table><tr><td>Kettle<td>{next(requests)}<td>{price}</table>"
        return (
            html(f"{prose('kettle', 240)}</p>{cells}<p>", title="Kettle")
            if "kettle" in request.path
            else None
        )

    site.handler = product
    folder.crawl(site.page("/", links=["/kettle", "/kettle-copy", "/kettle-large"]), config=NO_RULES)
    assert folder.clusters(site) == {"/kettle": {"/kettle-copy"}}


def test_a_page_that_changes_all_over_teaches_nothing(site, folder):
    requests = count()
    site.handler = lambda request: (
        html(prose(next(requests), 20), title="Random") if "r" in request.path else None
    )
    folder.crawl(site.page("/", links=[f"/r{n}" for n in range(5)]), config=NO_RULES)
    assert folder.clusters() == {}
    assert len(site.page_requests) == 6


def test_steady_variants_cost_few_probes(site, folder):
    for n in range(20):
        site.page(f"/v{n}", f"{prose('event', 240)}</p><p>Huone {n}", title="Event")
    folder.crawl(site.page("/", links=[f"/v{n}" for n in range(20)]))
    assert len(folder.canonicals()) == 21
    assert len(site.page_requests) <= 21 + 2
