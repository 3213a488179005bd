import pytest

from onefold.search.reports.rules import rule_row
from onefold.store.records import Rule
from tests.commands import Commands
from tests.search.web.conftest import serving
from tests.site import prose


@pytest.mark.parametrize(("text", "said"), [("same", "only the first links"), ("other", "texts differ")])
def test_a_counter_example_says_what_differed(site, folder, text, said):
    pair = site.page("/a?view=1", prose(text), links=["/more"]), site.page("/a", prose("same"))
    folder.crawl(*pair)
    rule = Rule("id", "learned", "params", site.url(""), "view makes no difference", counter_examples=[pair])
    with folder.tables() as tables:
        (example,) = rule_row(tables, rule).counter_examples
    assert said in example.detail


def test_a_rule_that_is_off_lists_what_became_of_its_urls(site, folder, capsys):
    tracked = [f"/{n}?utm_source=mail" for n in range(5)]
    for n, path in enumerate(tracked):
        site.page(f"/{n}")
        site.routes[path] = site.routes[f"/{n}"] if n else (404, {}, "")
    folder.crawl(site.page("/", links=tracked))
    cli = Commands(folder.path, capsys)
    (rule,) = (row["id"] for row in cli.rows("rules") if row["fetches_saved"])
    folder.override("rule-off", rule)
    assert "What it had skipped is now: 5 queued." in cli.text("rules")
    folder.crawl()
    assert {row["url"] for row in cli.rows("urls", "--rule", rule)} == set(map(site.url, tracked))
    with serving(folder.path) as client:
        assert "now: 1 failed, 4 duplicate." in " ".join(client.get("/rules").texts(".rule"))
