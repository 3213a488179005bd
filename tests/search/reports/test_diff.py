import random

import pytest

from onefold.search.reports.alignment import align
from onefold.search.reports.diff import MAX_PASSAGES, diff_blocks, differences
from tests.site import prose


def changes(diff):
    return [
        tuple("|".join(span.text.strip() for span in side if span.changed) for side in (passage.a, passage.b))
        for passage in diff.passages
        if passage.kind == "changed"
    ]


@pytest.mark.parametrize("seed", range(40))
def test_runs_cover_both_sequences_and_equal_ones_are_equal(seed):
    rng = random.Random(seed)
    items = [str(number) for number in range(rng.choice([2, 30, 500]))]
    a = rng.choices(items, k=rng.randrange(300))
    b = [item for kept in a for item in rng.choice([[kept]] * 6 + [[], rng.choices(items, k=2)])]
    runs = list(align(a, b))
    assert [at for _, in_a, _ in runs for at in in_a] == list(range(len(a)))
    assert [at for _, _, in_b in runs for at in in_b] == list(range(len(b)))
    assert all([a[at] for at in in_a] == [b[at] for at in in_b] for equal, in_a, in_b in runs if equal)


def test_changed_words_are_marked_and_shared_blocks_skipped():
    shared = [prose(number, 12) for number in range(10)]
    diff = diff_blocks(
        [*shared, "The kettle is copper.", "End"], [*shared, "The kettle is tin.", "End", "More"]
    )
    assert [passage.kind for passage in diff.passages] == [
        "same",
        "skipped",
        "same",
        "changed",
        "same",
        "changed",
    ]
    assert diff.passages[1].words == 8 * 12
    assert changes(diff) == [("copper", "tin"), ("", "More")]
    assert not (diff.identical or diff.truncated)


def test_text_without_spaces():
    assert changes(diff_blocks(["今天的天气很好"], ["今天的天气不好"])) == [("很", "不")]


def test_other_block_boundaries_are_no_change():
    assert changes(diff_blocks(["one two", "three"], ["one", "two three"])) == []


def test_an_edit_is_found_in_one_block_of_megabytes():
    lines = [f"let value_{number} = compute({number});" for number in range(100_000)]
    edited = [*lines[:50_000], "let value_50000 = guess(50000);", *lines[50_001:]]
    assert changes(diff_blocks([" ".join(lines)], [" ".join(edited)])) == [("compute", "guess")]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (["x" * 3_000_000], ["y" * 3_000_000]),
        (["0 1 " * 500_000], ["1 1 0 " * 500_000]),
        ([f"row {at}" for at in range(50_000)], [f"row {at if at % 2 else -at}" for at in range(50_000)]),
    ],
    ids=["one word", "repetitive", "many edits"],
)
def test_the_answer_is_bounded(a, b):
    diff = diff_blocks(a, b)
    assert diff.truncated
    assert len(diff.passages) <= MAX_PASSAGES
    assert sum(len(span.text) for passage in diff.passages for span in passage.a) < 250_000


@pytest.mark.parametrize("edits", [2, 150])
def test_only_the_changed_cells_of_a_table_are_marked(edits):
    rng = random.Random(edits)
    cells = rng.choices(["yes", "no", "0", "1"], k=9000)
    changed = rng.sample(range(0, 9000, 20), edits)
    edited = [{"yes": "no"}.get(cell, "yes") if at in changed else cell for at, cell in enumerate(cells)]
    diff = diff_blocks(cells, edited, page=None)
    assert sum(len(side.split()) for pair in changes(diff) for side in pair) <= 2 * edits
    assert sum(passage.words for passage in diff.passages) > 4000


def test_a_long_passage_is_folded_and_followed_to_its_end():
    words = prose("long", 9000).replace(".", "").split()
    diff = diff_blocks([" ".join(["first", *words, "copper"])], [" ".join(["the", "second", *words, "tin"])])
    assert changes(diff) == [("first", "the second"), ("copper", "tin")]
    assert sum(passage.words for passage in diff.passages) > 8900
    assert not diff.truncated


def test_the_pages_of_a_diff_hold_all_of_both_texts():
    a, b = prose("a", 24_000).upper(), prose("b", 18_000)
    pages = [diff_blocks([a], [b], page) for page in (1, 2, 3)]
    assert [page.truncated for page in pages] == [True, False, False]
    passages = [passage for page in pages for passage in page.passages]
    assert "".join(span.text for passage in passages for span in passage.a) == a
    assert "".join(span.text for passage in passages for span in passage.b) == b


def test_the_largest_difference_comes_first_and_a_cell_has_its_label():
    a = [cell for n in range(20) for cell in (f"Model {n}", f"{n} kg")]
    b = [
        cell for n in range(20) for cell in (f"Model {n}", "sold out for good" if n == 13 else f"{n + 50} kg")
    ]
    found = differences(diff_blocks(a, b, page=None))
    assert len(found) == 20
    assert "".join(span.text for span in found[0].b).endswith("Model 13 · sold out for good")
    assert [span.text for span in found[0].a if span.changed] == ["13 kg"]
