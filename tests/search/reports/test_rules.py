import pytest

from onefold.search.reports.rules import rule_row
from onefold.store.records import Rule
from tests.site import prose


@pytest.mark.parametrize(("text", "said"), [("same", "only the first links"), ("other", "texts differ")])
def test_a_counter_example_says_what_differed(site, folder, text, said):
    pair = site.page("/a?view=1", prose(text), links=["/more"]), site.page("/a", prose("same"))
    folder.crawl(*pair)
    rule = Rule("id", "learned", "params", site.url(""), "view makes no difference", counter_examples=[pair])
    with folder.tables() as tables:
        (example,) = rule_row(tables, rule).counter_examples
    assert said in example.detail
