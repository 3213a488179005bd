from datetime import date, timedelta

from onefold.search.results import Results
from onefold.search.visitors.querylog import LONGEST_QUERY, QueryCount, QueryLog

DAY = date(2026, 5, 1)


def test_queries_are_kept_for_the_stated_days_even_when_no_server_runs(tmp_path):
    log = QueryLog(tmp_path)
    log.keep_for(3, DAY)
    log.searched(Results("old", 1), DAY)
    log.searched(Results("new", 1), DAY + timedelta(2))
    assert log.report(DAY + timedelta(2), limit=5).searches == 2
    assert log.report(DAY + timedelta(2), limit=5, days=1).commonest == [QueryCount("new", 1, 0, 1)]
    assert QueryLog(tmp_path).report(DAY + timedelta(3), limit=5).searches == 1
    assert not any("old" in file.read_text() for file in (tmp_path / "queries").iterdir())
    log.keep_for(0, DAY + timedelta(2))
    assert not list(tmp_path.rglob("*.jsonl"))


def test_spellings_count_together_and_a_page_that_was_added_ends_a_miss(tmp_path):
    log = QueryLog(tmp_path)
    log.keep_for(1, DAY)
    log.searched(Results("Tea  OR Ｃake", 0), DAY)
    log.searched(Results(" tea OR cake\n", 2), DAY)
    log.searched(Results("x" * 5000, 0), DAY)
    log.clicked("never searched", DAY)
    with (tmp_path / f"queries/{DAY}.jsonl").open("a") as file:
        file.write('{"query": "cut sh')
    report = log.report(DAY, limit=5)
    assert report.no_clicks == [QueryCount("tea OR cake", 2, 0, 2)]
    assert report.no_hits == [QueryCount("x" * LONGEST_QUERY, 1, 0, 0)]
    assert len(report.commonest) == 2


def test_a_corrected_or_relaxed_search_has_failed_and_a_filtered_one_has_not(tmp_path):
    log = QueryLog(tmp_path)
    log.keep_for(1, DAY)
    log.searched(Results("refund", 117, corrected="refuse"), DAY)
    log.searched(Results("Zinc kettle", 3, relaxed=True, dropped=("Zinc",)), DAY)
    log.searched(Results("teapot", 0, filtered_out=4), DAY)
    report = log.report(DAY, limit=5)
    assert report.no_hits == [
        QueryCount("refund", 1, 0, 0, "refuse"),
        QueryCount("zinc kettle", 1, 0, 0, "kettle"),
    ]
    assert report.no_clicks == [QueryCount("teapot", 1, 0, 4)]
