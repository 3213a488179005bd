from datetime import UTC, datetime

import pytest

from tests.crawler.content.pages import reading_of
from tests.site import prose

TEXT = f"<p>{prose('text', 200)}</p>"


def day_of(reading):
    return reading.date and datetime.fromtimestamp(reading.date, UTC).date().isoformat()


@pytest.mark.parametrize(
    "line",
    [
        "<aside><time datetime='2021-03-04 10:00:00+00:00'>Thursday</time></aside>",
        "<p><time>4 March 2021</time></p>",
        "<ul><li><em>Date</em>: Thu, 04 Mar 2021 20:00:00 +0000</ul>",
        "<table><tr><th>Date<td>Thu, 4 Mar 2021 12:00:00 EST</table>",
        "<b>Ann</b><br><i>Thu Mar 4 20:00:00 UTC 2021</i>",
        "<p class=byline>Posted on March 4th, 2021 by Ann</p>",
        "<p>By Ann Lee on March 4, 2021</p>",
        "<p>Ann Lee · Mar 4, 2021 · 4 min read</p>",
        "<meta name=citation_publication_date content=2021/03/04>",
        "<p>Datum: 04.03.2021</p>",
        "<p>2021年3月4日</p>",
        "<meta name=date content='March 4, 2021'>",
    ],
)
def test_a_date_at_the_top_is_the_documents(line):
    assert day_of(reading_of(f"<main><h1>Kettles</h1>{line}{TEXT}</main>")) == "2021-03-04"


@pytest.mark.parametrize(
    "line",
    ["Deadline: 4 March 2021", "03/04/2021", "March 2021", "2021", "It rained on 4 March 2021.", "2021.3"],
)
def test_another_date_or_a_vague_one_is_not(line):
    assert reading_of(f"<main><h1>Kettles</h1><p>{line}</p>{TEXT}</main>").date is None


@pytest.mark.parametrize("path", ["2021/03/04/kettles/", "2021/3/4/kettles", "posts/2021-03-04-kettles.html"])
def test_a_date_in_the_url(path):
    assert day_of(reading_of(TEXT, url=f"http://site.test/{path}")) == "2021-03-04"


def test_a_time_in_a_sentence_is_not_the_documents_date():
    sentence = f"<p>It ended on <time datetime=1995-12-14>a Thursday</time>. {prose('war', 24)}</p>"
    assert day_of(reading_of(sentence + TEXT, url="http://site.test/2021/03/04/war")) == "2021-03-04"


def test_a_message_as_plain_text():
    mail = "From: Ann\nDate: Thu, 04 Mar 2021 20:00:00 +0000\nSubject: Kettles\n\nThey sing."
    assert day_of(reading_of(mail, media_type="text/plain")) == "2021-03-04"


def test_the_dates_of_listed_posts_are_not_the_lists():
    post = "<div><p>Kettles</p><footer><time datetime=2021-03-0{0}>March {0}, 2021</time></footer></div>"
    assert reading_of(f"<main><h1>Posts</h1>{post.format(1)}{post.format(2)}</main>").date is None
