import pytest

from tests.crawler.content.pages import document_of
from tests.site import prose

ABOUT = prose("about", 150)
CARD = "<article><h3><a href=/{0}>Pan {0}</a></h3><p>£{0}.00</p><p>In stock</p></article>"
CARDS = CARD.format(1) + CARD.format(2)


@pytest.mark.parametrize("wrapper", ["{}", "<main>{}</main>", "<article>{}</article>"])
@pytest.mark.parametrize(
    "teasers",
    [
        f"<div><h2>Products you recently viewed</h2></div><ul><li>{CARDS}</ul>",
        f"<section><h2>You may also like…</h2><div>{CARDS}</div></section>",
        f"<h2>Kunden kauften auch</h2>{CARDS}",
        f"<section class='related products'><h2>More</h2>{CARDS}</section>",
        f"<div id=recently-viewed>{CARDS}</div>",
        f"<product-recommendations class=related-products>{CARDS}</product-recommendations>",
    ],
    ids=range(6),
)
def test_other_products_are_no_part_of_a_product(wrapper, teasers):
    document = document_of(wrapper.format(f"<h1>Wok</h1><p>£32.00</p>{teasers}<p>Of steel</p>"))
    assert document.blocks == ["Wok", "£32.00", "Of steel"]
    assert "Pan 2" in document.other


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Recommended products</h1><p>Ours</p><div class=related>{CARDS}</div>",
        f"<h1>Search</h1><div class=recommendations>{CARDS}</div>",
        f"<h1>Pans</h1><p>Ours</p><h2>Recommended settings</h2>{CARDS}",
    ],
)
def test_a_list_that_is_the_page_stays(markup):
    assert "Pan 2" in document_of(markup).blocks


@pytest.mark.parametrize("price", ["£32.00", "32,00 €", "From CHF 32.–"])
@pytest.mark.parametrize(
    "layout",
    [
        "<div><h1>Wok</h1><p>{price}</p></div><div class=entry-content><p>{about}</p></div>",
        "<h1>Wok</h1><p>{about}</p><aside><p>{price}</p><p>In stock</p></aside>",
        "<h1>Wok</h1><div class=sidebar>{price}</div><p>{about}</p>",
        "<article><h1>Wok</h1><div class=product__meta>{price}</div><p>{about}</p></article>",
        "<article><h1>Wok</h1><div class='price promo'>{price}</div><p>{about}</p></article>",
    ],
)
def test_a_product_keeps_its_price(layout, price):
    document = document_of(f"<main>{layout.format(price=price, about=ABOUT)}</main>")
    assert {"Wok", price, ABOUT} <= {*document.blocks, *document.details}
