"""A page and its views are one result, and a listing is known as one."""

import random

import pytest

from onefold.dedup.urls.keys import find_url
from tests.dedup.arrivals import families, ingest, page_at
from tests.folder import Folder
from tests.seeds import seeds
from tests.site import html, prose

SHOP = "http://shop.test"
WOK = prose("wok", 48)
FORM = prose("form", 36)
ITEMS = [prose(n, 2).rstrip(".") for n in range(8)]


def shop(pages):
    return [page_at(SHOP + path, markup) for path, markup in pages.items()]


def clusters(folder):
    return {
        first.removeprefix(SHOP): {url.removeprefix(SHOP) for url in others}
        for first, others in folder.clusters().items()
    }


def listing(items, title="Pans", lead=""):
    cards = "".join(f'<h3><a href="/{item}">{item}</a></h3><p>£{ITEMS.index(item) + 5}</p>' for item in items)
    return html(f"{lead}</p>{cards}<p>", title=title)


@pytest.mark.parametrize(
    ("page", "view", "heading", "text"),
    [
        ("/wok/", "/wok/reviews/add/", "Wok", f"{WOK} {FORM}"),
        ("/wok.html", "/wok/write-a-review", "Review our Wok", f"{WOK} {FORM}"),
        ("/wok", "/wok/bewertung-schreiben", "Wok bewerten", FORM),
        ("/item?id=3", "/item?id=3&action=review", "Your opinion", f"Wok</p><p>{WOK} {FORM}"),
        ("/wok/", "/wok/comments/page/2/", "Wok", f"{WOK} {prose('comments', 400)}"),
        ("/12/wok", "/print/12/wok", "Printing Wok", WOK),
    ],
    ids=lambda value: value[:24],
)
def test_a_page_represents_its_view(folder, page, view, heading, text):
    ingest(folder, shop({view: html(f"{text} Zeppelin.", title=heading), page: html(WOK, title="Wok")}))
    assert clusters(folder) == {page: {view}}
    assert folder.states()[SHOP + view] == ("duplicate", "view")
    assert [hit.url for hit in folder.search("zeppelin").hits] == [SHOP + page]
    assert folder.check() == []


@pytest.mark.parametrize(
    ("path", "heading", "text"),
    [
        ("/wok/large", "Wok, large", f"{WOK} {FORM}"),
        ("/wok/print.html", "Wok", f"{WOK} {prose('other chapters', 400)}"),
        ("/reviews/wok", "Wok", f"{WOK} {prose('a critic', 400)}"),
        ("/wok/reviews", "Wok", prose("buyers", 200)),
        ("/wok/comments", "Griddle", WOK),
        ("/wok?order=1042", "Wok", prose("an order", 48)),
    ],
    ids=lambda value: value[:24],
)
def test_a_url_alone_makes_no_view(folder, path, heading, text):
    ingest(folder, shop({"/wok": html(WOK, title="Wok"), path: html(text, title=heading)}))
    assert clusters(folder) == {}


@pytest.mark.parametrize("own_words", ["", "It is {}."])
def test_forms_that_read_alike_tie_no_products_together(folder, own_words):
    pages = {}
    for name in ("red", "blue"):
        pages[f"/{name}"] = html(WOK, title=f"Wok {name}")
        form = f"{WOK} {FORM} {own_words.format(name)}"
        pages[f"/{name}/review"] = html(form, title=f"Wok {name}", heading="Write a review")
    ingest(folder, shop(pages))
    assert {f"{SHOP}/red", f"{SHOP}/blue"} <= folder.canonicals()
    assert not own_words or clusters(folder) == {"/red": {"/red/review"}, "/blue": {"/blue/review"}}


def test_a_listing_in_another_order(folder):
    mixed = ITEMS[::2] + ITEMS[1::2]
    pages = {
        "/all": listing(ITEMS[:4]),
        "/all?page=2": listing(ITEMS[4:]),
        "/all?sort=default": listing(ITEMS[:4]),
        "/all?sort=default&page=2": listing(ITEMS[4:]),
        "/all?sort=name": listing(mixed[:4]),
        "/all?sort=name&page=2": listing(mixed[4:]),
        "/few": listing(ITEMS[:3], "Few"),
        "/few?orderby=price&dir=desc": listing(ITEMS[2::-1], "Few"),
    }
    ingest(folder, shop(pages))
    assert clusters(folder) == {
        "/all": {"/all?sort=default"},
        "/all?page=2": {"/all?sort=default&page=2"},
        "/few": {"/few?orderby=price&dir=desc"},
    }
    second_pages = ["/all?page=2", "/all?sort=name&page=2"]
    assert sorted(map(list, families(folder, SHOP))) == [["/all", "/all?sort=name"], second_pages]
    folder.override("split", f"{SHOP}/all?sort=name")
    assert list(map(list, families(folder, SHOP))) == [second_pages]
    assert folder.check() == []


@pytest.mark.parametrize("seed", seeds(4))
def test_views_fold_alike_in_any_order(tmp_path, seed):
    rng = random.Random(seed)
    paths = [
        f"{version}/{name}{view}"
        for version in ("", "/1.0")
        for name in "ab"
        for view in ("", "/", "/reviews", "/print", "?sort=x", "?sort=y", "?sort=x&page=2", "?page=2")
    ]
    responses = []
    for time in range(1, 110):
        title = rng.choices(["Wok", "Pan"], [5, 1])[0]
        price = rng.choice(["", "It costs £1.", "It costs £2."])
        product = html(f"{WOK} {prose(time, rng.choice([0, 12]))} {price}", title=title)
        markup = rng.choice([product, listing(rng.sample(ITEMS[:5], 3), title), "<p>"])
        responses.append(page_at(SHOP + rng.choice(paths), markup, time))
    in_order, shuffled = Folder(tmp_path / "in-order"), Folder(tmp_path / "shuffled")
    ingest(in_order, responses, lambda: True)
    ingest(shuffled, rng.sample(responses, len(responses)), lambda: rng.random() < 0.3)
    assert in_order.check() == shuffled.check() == []
    assert in_order.states() == shuffled.states()
    assert in_order.clusters() == shuffled.clusters()
    assert families(in_order) == families(shuffled)
    assert ("duplicate", "view") in in_order.states().values()


def linked(items, site=""):
    return "</p><ul>" + "".join(f'<li><a href="{site}/{item}">{item}</a></li>' for item in items) + "</ul><p>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (listing(ITEMS, lead="Sort by price"), True),
        (html(f'</p><h2><a href="/post">A post</a></h2><p>{prose("excerpt", 50)} …', title="Tag: one"), True),
        (html(linked(ITEMS), title="Contents"), True),
        (html(linked(ITEMS, "http://other.test"), title="Links"), False),
        (html(prose("article") + linked(ITEMS), title="An article"), False),
        (listing(ITEMS[:4], lead=WOK), False),
        (html(f'<a href="/">Back</a></p><p>{prose("note", 20)}', title="A note"), False),
    ],
    ids=[
        "products",
        "one excerpt",
        "contents",
        "links elsewhere",
        "further reading",
        "related",
        "a way back",
    ],
)
def test_what_is_a_listing(folder, markup, expected):
    ingest(folder, shop({"/page": markup}))
    with folder.tables() as tables:
        number = find_url(tables, f"{SHOP}/page")
        assert tables.pages[number].seen.is_listing == expected


def test_a_short_review_by_a_critic_is_no_form(folder):
    film = page_at("http://films.test/up", html(prose("plot"), title="Up"))
    review = page_at("http://films.test/up/review", html(prose("verdict", 50), title="Up review"))
    ingest(folder, [film, review])
    assert not folder.clusters()
