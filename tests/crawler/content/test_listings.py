"""Which pages only lead to others."""

import pytest

from tests.crawler.content.pages import reading_of


@pytest.mark.parametrize(("host", "is_index"), [("", True), ("http://packages.test", False)])
def test_an_index_leads_to_pages_of_its_own_site(host, is_index):
    rows = "".join(f'<tr><td><a href="{host}/tool{n}">tool{n}</a><td>Size {n}' for n in range(60))
    reading = reading_of(
        f"<main><h1>Network tools</h1><p>These set up a network.</p><table>{rows}</table></main>"
    )
    assert reading.is_index == is_index
