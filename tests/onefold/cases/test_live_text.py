"""All the text of a real blog and a real shop is found, at the right page."""

import re
from urllib.request import urlopen

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.folder import Folder

COMMENTED = {
    "2024/09/assert/": ("aardvark", "gazpacho", "kumquat"),
    "2025/01/integers/": ("marzipan", "sombrero", "xylophone"),
    "2025/04/truth/": ("zeppelin", "flamingo", "jackdaw"),
}
PRODUCTS = {
    "mackerel": {"filleting-knife_20/"},
    "oolong": {"tea-caddy_29/"},
    "whistle": {"copper-kettle-15-l_23/", "copper-kettle-2-l_24/", "copper-kettle-3-l_25/"},
    "flaxseed": {"cast-iron-skillet-24-cm_1/", "cast-iron-skillet-28-cm_2/"},
}


@pytest.fixture(scope="module")
def crawled(livesites, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("live") / "data")
    folder.crawl(livesites["blog"], livesites["shop"], config="[crawl]")
    return folder


def urls(folder, query):
    return [hit.url for hit in folder.search(query).hits]


@pytest.mark.parametrize("post", COMMENTED)
def test_every_comment_is_found_at_its_post(crawled, livesites, post):
    url = livesites["blog"] + post
    pages = (LexborHTMLParser(urlopen(f"{url}comment-page-{number}/").read()) for number in (1, 2, 3))
    comments = [node.text().strip() for page in pages for node in page.css(".comment-content")]
    assert len(comments) == 12
    for word in COMMENTED[post]:
        assert urls(crawled, word) == [url]
    for comment in comments:
        assert url in urls(crawled, f'"{re.split("[.,:;?!]", comment)[0]}"'), comment


@pytest.mark.parametrize("word", PRODUCTS)
def test_a_word_finds_only_the_products_that_hold_it(crawled, word):
    assert sorted(url.partition("/catalogue/")[2] for url in urls(crawled, word)) == sorted(PRODUCTS[word])


def test_a_products_name_finds_it_first_and_its_text_holds_its_price(crawled):
    with crawled.tables() as tables:
        pages = [page for page in tables.pages.values() if re.search(r"/catalogue/[\w-]+_\d+/$", page.url)]
        products = {page.url: tables.document_of(page) for page in pages}
    assert len(products) == 40
    for product in products.values():
        assert products[urls(crawled, product.heading)[0]].heading == product.heading
        assert product.blocks[1].startswith("£")
        assert "recently viewed" not in product.text
