import random

import pytest

from onefold.search.web.display import REASON_NAMES, contrasted, percent, size
from onefold.search.web.pages.picture import BOX_HEIGHT, MAX_ROWS, MemberLink, draw_narrow, draw_wide, outline


def accounted(branch):
    return (branch.bundled or 1) + branch.beyond + sum(map(accounted, branch.children))


@pytest.mark.parametrize("members", [1, 2, 12, 40, 10_000])
@pytest.mark.parametrize("shape", ["star", "bush", "chain"])
def test_any_cluster_fits_and_every_member_is_counted(members, shape):
    rng = random.Random(members)
    via = {"star": lambda n: 0, "bush": rng.randrange, "chain": lambda n: n - 1}[shape]
    ties = [MemberLink(str(n), str(via(n)), rng.choice(list(REASON_NAMES))) for n in range(1, members)]
    tree = outline(ties, "0")
    assert accounted(tree) == members
    assert tree.rows <= MAX_ROWS
    for drawing in (draw_wide(tree), draw_narrow(tree)):
        for at, box in enumerate(drawing.boxes):
            assert box.x + box.width <= drawing.width and box.y + BOX_HEIGHT <= drawing.height
            assert not any(
                other.x == box.x and abs(other.y - box.y) < BOX_HEIGHT for other in drawing.boxes[:at]
            )


def test_a_crowd_of_one_reason_does_not_hide_a_rare_one():
    ties = [
        *(MemberLink(str(n), "root", "predicted") for n in range(5000)),
        MemberLink("print", "root", "near", 0.9),
    ]
    assert "print" in [child.tie.url for child in outline(ties, "root").children if not child.bundled]


@pytest.mark.parametrize(
    ("url", "differing"),
    [
        ("http://a.test/doc/page.html?sid=1", "?sid=1"),
        ("http://b.test/mirror/doc/page.html", "b.test/mirror"),
        ("http://a.test/doc/paper.html", "paper.html"),
        ("http://a.test/print/doc/page.html", "print/"),
        ("http://a.test/doc/", ""),
    ],
)
def test_what_sets_a_url_apart(url, differing):
    parts = contrasted(url, "http://a.test/doc/page.html")
    assert ("".join(parts), parts[1]) == (url, differing)


def test_figures_are_not_rounded_to_all_or_nothing():
    assert list(map(percent, [0, 0.001, 0.5, 0.99999, 1])) == ["0%", "<1%", "50%", "99.9%", "100%"]
    assert list(map(size, [0, 999, 1500, 999_999, 48e6])) == ["0 B", "999 B", "1.5 kB", "1.0 MB", "48 MB"]


@pytest.mark.parametrize(
    "url", ["http://a.test/" + "long/" * 12 + "{}/" + "deep/" * 20 + "page", "http://{}.test/" + "deep/" * 30]
)
def test_no_two_boxes_have_one_label(url):
    ties = [MemberLink(url.format(f"mirror{n}"), "http://a.test/", "text") for n in range(4)]
    tree = outline(ties, "http://a.test/")
    for drawing in (draw_wide(tree), draw_narrow(tree)):
        labels = drawing.labels()
        assert len(set(labels)) == 5
        assert all(len(label) <= box.letters for label, box in zip(labels, drawing.boxes, strict=True))
