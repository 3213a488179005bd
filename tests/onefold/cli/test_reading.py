"""The commands that read a folder."""

import csv
import json
from pathlib import Path

import pytest


def test_urls_gives_every_url_a_state_and_a_reason(reader, url):
    assert {row["url"]: (row["state"], row["reason"], row["status"]) for row in reader.rows("urls")} == {
        url("/"): ("canonical", None, 200),
        url("/kettle"): ("canonical", None, 200),
        url("/teapot"): ("canonical", None, 200),
        url("/kettle-copy"): ("duplicate", "checksum", 200),
        url("/kettle-edited"): ("duplicate", "declared", 200),
        url("/old"): ("duplicate", "redirect", 301),
        url("/kettle?utm_source=mail"): ("duplicate", "predicted", None),
        url("/missing"): ("failed", "http-404", 404),
        url("/private/x"): ("excluded", "robots", None),
        url("/hidden"): ("excluded", "noindex", 200),
    }


def test_a_predicted_row_is_the_contracts(reader, url):
    rows = {row["url"]: row for row in reader.rows("urls")}
    assert rows[url("/kettle?utm_source=mail")] == {
        "url": url("/kettle?utm_source=mail"),
        "state": "duplicate",
        "reason": "predicted",
        "fetched": False,
        "status": None,
        "title": None,
        "cluster": rows[url("/kettle")]["cluster"],
        "canonical": url("/kettle"),
        "similarity": None,
        "inlinks": 1,
        "found_on": url("/"),
        "declared_canonical": None,
        "detail": None,
        "family": None,
    }
    assert rows[url("/teapot")]["canonical"] == url("/teapot")
    assert (rows[url("/hidden")]["cluster"], rows[url("/hidden")]["canonical"]) == (None, None)


def test_urls_filters_by_state_in_any_case(reader, url):
    line = f"failed http-404 {url('/missing')} the server answered 404 Not Found"
    assert reader.text("urls", "--state", "Failed").split() == line.split()
    assert reader.rows("urls", "--state", "queued") == []


def test_search_prints_one_hit_for_a_cluster(reader, url):
    found = reader.json("search", "copper", "kettle")
    assert (found["query"], found["total"], found["relaxed"]) == ("copper kettle", 1, False)
    assert (found["hits"][0]["url"], found["hits"][0]["duplicate_count"]) == (url("/kettle"), 4)
    shown = reader.text("search", "vinegar")
    assert f"The match is in {url('/kettle-edited')}" in shown
    assert "4 duplicates folded" in shown


def test_search_takes_a_minus_word_and_flags_between_words(reader, url):
    found = reader.json("search", "kettle", "--limit", "5", "-copper")
    assert [hit["url"] for hit in found["hits"]] == [url("/teapot")]
    assert reader.json("search", "-hello")["query"] == "-hello"


def test_search_pages_and_filters(reader):
    assert "Results 1 to 1 of 2. For more, add --offset 1." in reader.text("search", "kettle", "--limit", 1)
    assert reader.text("search", "kettle", "--offset", 9) == "2 results in all.\n"
    assert reader.json("search", "kettle", "--host", "other.test")["total"] == 0


def test_no_hit_is_a_success(reader):
    assert reader.text("search", "zzzzzz").startswith("Nothing found.")
    assert reader.json("search", "\udcff")["hits"] == []


def test_clusters_lists_the_members(reader, url):
    row = reader.json("clusters")
    assert (row["canonical"], row["size"], row["title"]) == (url("/kettle"), 5, "Kettle")
    assert {each["reason"] for each in row["duplicates"]} == {"checksum", "declared", "redirect", "predicted"}
    assert f"redirect   {url('/old')}" in reader.text("clusters")


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        (["--reason", "declared"], 1),
        (["--reason", "manual"], 0),
        (["--host", "127.0.0.1"], 1),
        (["--host", "127.0.0.1:1"], 0),
        (["--host", "other.test"], 0),
        (["--min-size", "5"], 1),
        (["--min-size", "6"], 0),
        (["--limit", "0"], 0),
    ],
)
def test_clusters_filters(reader, flags, count):
    assert len(reader.rows("clusters", *flags)) == count


def test_why_tells_the_whole_story_of_a_redirect(reader, url):
    story, target = reader.json("why", url("/old")), reader.json("why", url("/kettle"))
    assert story["trail"] == [url("/")]
    assert story["redirect_chain"] == [
        {"url": url("/old"), "status": 301},
        {"url": url("/kettle"), "status": 200},
    ]
    assert {"url": url("/old"), "reason": "redirect", "similarity": None} in target["duplicates"]
    assert story["target_id"] == target["target_id"]
    assert [(step["via"], step["reason"]) for step in story["evidence"]] == [(url("/kettle"), "redirect")]
    assert (story["score"], story["representative_score"]) == (None, target["score"])
    assert [capture["status"] for capture in story["captures"]] == [301]


def test_why_shows_each_signals_share_of_both_scores(reader, url):
    story = reader.json("why", url("/kettle-copy").removeprefix("http://"))
    ours, theirs = story["score"], story["representative_score"]
    assert (ours["shares"]["redirect_target"], theirs["shares"]["redirect_target"]) == (0, 1)
    assert ours["total"] == pytest.approx(sum(ours["shares"].values()), abs=0.001)
    shown = reader.text("why", url("/kettle-copy"))
    assert f"Folded into {url('/kettle')} on this evidence: the same bytes." in shown
    assert ["redirect_target", "0.00", "1.00"] in [line.split() for line in shown.splitlines()]


def test_why_names_the_rule_that_rules_lists(reader, url, stocked):
    story, rule = reader.json("why", url("/kettle?utm_source=mail")), reader.json("rules")
    assert (story["rule"], rule["origin"], rule["fetches_saved"]) == (rule, "tracking", 1)
    assert story["predictive_id"] == reader.json("why", url("/kettle"))["predictive_id"]
    shown = reader.text("why", url("/kettle?utm_source=mail"))
    assert rule["description"] in shown
    assert f"`onefold crawl --verify --data {stocked[1]}`" in shown
    assert rule["description"] in reader.text("rules")


def test_why_helps_with_an_unknown_url(reader, url):
    story = reader.json("why", url("/tepot"))
    assert (story["state"], story["nearby"][0]) == ("unknown", url("/teapot"))
    assert "knows nothing on other.test" in reader.text("why", "other.test/page")
    assert reader.json("why", url("/kettle"), url("/tepot"))["rule"] == "unknown"


def test_why_compares_two_pages(reader, url):
    pair = reader.json("why", url("/kettle"), url("/kettle-edited"))
    assert (pair["together"], pair["rule"], pair["a_in_b"]) == (True, "declared", 1)
    assert 0.97 < pair["similarity"] < 1
    assert "{+Descale with vinegar.+}" in reader.text("why", url("/kettle"), url("/kettle-edited"))
    assert "Apart." in reader.text("why", url("/kettle"), url("/teapot"))
    assert reader.json("why", url("/old"), url("/kettle-copy"))["diff"]["identical"]


@pytest.mark.parametrize("path", ["/", "/missing", "/private/x", "/hidden", "/old", "/kettle-edited"])
def test_why_answers_for_a_url_of_any_fate(reader, url, path):
    assert reader.json("why", url(path))["summary"] in reader.text("why", url(path))
    assert "Rule" in reader.text("why", url(path), url("/teapot"))


def test_stats_accounts_for_every_url(reader, stocked):
    figures = reader.json("stats")
    assert figures["states"] == {"canonical": 3, "duplicate": 4, "excluded": 2, "failed": 1, "queued": 0}
    assert figures["reasons"]["excluded"] == {"robots": 1, "noindex": 1}
    assert (figures["urls"], figures["fetched"], figures["fetches_saved"]) == (10, 8, 1)
    assert (figures["clusters"], figures["largest_cluster"]) == (1, 5)
    assert figures["bytes_saved"] == len(stocked[0].routes["/kettle"][2])
    assert figures["repeats"]["media_types"]["text/html"]["digest_only"]["bytes"] >= figures["bytes_saved"]
    assert figures["last_run"]["ended"] == "finished"
    assert "Where the 10 URLs went" in reader.text("stats")


def test_audit_in_all_three_forms(reader, url):
    expected = [
        ("broken-link", url("/missing")),
        ("no-canonical", url("/kettle-copy")),
        ("missing-description", url("/")),
        ("redirected-link", url("/old")),
    ]
    assert [(row["kind"], row["url"]) for row in reader.rows("audit")] == expected
    rows = list(csv.DictReader(reader.text("audit", "--csv").splitlines()))
    assert list(dict.fromkeys((row["kind"], row["url"]) for row in rows)) == expected
    assert (rows[0]["source"], rows[1]["target"]) == (url("/"), url("/kettle"))
    assert f"linked from {url('/')}" in reader.text("audit")


def test_export_csv_holds_the_rows_of_urls(reader):
    assert reader.json("export", "OUT.CSV") == {"file": "OUT.CSV", "rows": 10}
    written, printed = list(csv.DictReader(Path("OUT.CSV").read_text().splitlines())), reader.rows("urls")
    assert list(written[0]) == list(printed[0])
    assert [row["url"] for row in written] == [row["url"] for row in printed]


def test_export_jsonl_holds_one_canonical_a_line(reader, url):
    reader.text("export", "out.jsonl")
    rows = {row["url"]: row for row in map(json.loads, Path("out.jsonl").read_text().splitlines())}
    assert set(rows) == {url("/"), url("/kettle"), url("/teapot")}
    assert rows[url("/kettle")]["text"].startswith("Kettle\nA copper kettle sings.")
    assert len(rows[url("/kettle")]["duplicates"]) == 4


def test_check_passes(reader):
    assert reader.json("check") == {"ok": True, "problems": []}
