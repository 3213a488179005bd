import re

import pytest

from benchmarks.extraction import TARGET_F1, load_articles, score
from tests.crawler.content.pages import document_of, reading_of
from tests.site import prose

STORY = prose("story", 40)
LONG_STORY = [prose(f"long {number}", 60) for number in range(4)]
LABELS = prose("menu", 200).replace(".", "").split()
MENU = "".join(f'<li><a href="/{label}">{label}</a></li>' for label in LABELS)
CONSENT = f"We use cookies to improve this site. {prose('consent', 200)} Accept all."
FOOT = f"{prose('foot', 200)}"
IMPRINT = "© 2024 Copper Shop. Page generated at 12:30:45."


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def words(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("markup", "blocks"),
    [
        ("<h1>Copper</h1><p>ket<b>tle</b></p><script>var zzhidden</script>", ["Copper", "kettle"]),
        ("<div>one<div>two</div>three<br>four</div>", ["one", "two", "three", "four"]),
        ("<table><tr><th>a</th><td>b</td></tr><tr><td>c</td></tr></table>", ["a", "b", "c"]),
        ("<ul><li>a<li>b<ul><li>c</ul></ul><dl><dt>d<dd>e</dl>", ["a", "b", "c", "d", "e"]),
        ("<p><i>one</i> <i>two</i>\n\t&nbsp;th<span>r</span><a href=/x>ee</a></p>", ["one two three"]),
        ("<pre>def <b>f</b>():\n\n    return  1</pre>", ["def f():", "return 1"]),
        ("<form><textarea>a &lt;b&gt;\nc</textarea></form>", ["a <b>", "c"]),
        ("<p>a<!-- b -->c<style>p{}</style><template>d</template></p><p hidden>e</p>", ["ac"]),
        ("<p>Oak</p><div style='color:red; display: none'>elm</div>", ["Oak"]),
        ("<div style='display:none'><p>Oak</p><p>Elm</p></div>", ["Oak", "Elm"]),
        ("<p><ruby>漢<rt>かん</rt>字<rt>じ</rt></ruby>です</p>", ["漢字です"]),
        ("<svg><title>icon</title><text>one</text><text>two</text></svg>", ["one", "two"]),
        ("<p><a href=/a>log</a><a href=/b>plain</a></p>", ["log plain"]),
        ("<font>" * 3000 + "deep", ["deep"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_blocks_are_what_a_browser_shows(markup, blocks):
    assert document_of(markup).blocks == blocks


TEMPLATES = {
    "landmarks": f"""<header><h1>Copper Shop</h1><nav><ul>{MENU}</ul></nav></header><div>{CONSENT}</div>
        <main><h1>Kettles</h1><p>{STORY}</p></main><footer>{FOOT} {IMPRINT}</footer>""",
    "classes": f"""<div id=header><h1><a href=/>Copper Shop</a></h1></div><ul class=menu>{MENU}</ul>
        <div class=cookie-notice>{CONSENT}</div><div class=breadcrumbs>Home » Shop</div>
        <div><h2>Kettles</h2><div class=ad>Buy tea</div><p>{STORY}</p></div>
        <div class=sidebar><h3>More</h3>{paragraphs(LONG_STORY)}</div><div id=footer>{FOOT}</div>""",
    "article": f"""<div><ul>{MENU}</ul></div><div>{CONSENT}</div>
        <article><h1>Kettles</h1><p>{STORY}</p></article><div>{FOOT}</div>""",
    "bare divisions": f"""<div><ul>{MENU}</ul></div><div><h1>Kettles</h1><p>{STORY}</p></div>
        <div><p>{CONSENT}</p></div><div><p>{FOOT}</p><p>{IMPRINT}</p></div>""",
    "bare divisions with a long imprint": f"""<div>{prose("welcome", 200)}</div><div>{CONSENT}</div>
        <div><h1>Kettles</h1><p>{STORY}</p></div><div>{FOOT} All rights reserved.</div>""",
    "named content": f"""<div>{CONSENT}</div><div id=content><h1>Kettles</h1><p>{STORY}</p></div>
        <div><ul>{MENU}</ul></div><div>{FOOT}</div>""",
    "flat": f"""<p><a href=/>Home</a> | <a href=/shop>Shop</a></p><h1>Kettles</h1><p>{STORY}</p>
        <p><a href=/1>« Previous</a> <a href=/3>Next »</a></p><hr><p>{IMPRINT}</p>""",
    "layout table": f"""<table><tr><td><ul>{MENU}</ul></td><td><h1>Kettles</h1><p>{STORY}</p></td>
        <td><ul>{MENU}</ul></td></tr></table><center>{IMPRINT}</center>""",
    "layout classes": f"""<div class="wrap has-sidebar"><div class="content sidebar-left"><h1>Kettles</h1>
        <p>{STORY}</p></div><div class=sidebar>{FOOT}</div></div>""",
    "contents": f"""<main><h1>Kettles</h1>
        <ul><li><a href=#a>One</a><li><a href=#b>Two</a><li><a href=#c>Three</a>
        </ul><div class=toc><p>Contents</p><a href="page?x=1#a">Spouts</a></div><p>{STORY}</p>
        <p>Advertisement</p><nav><a href=/next>Pots</a></nav></main>""",
}


@pytest.mark.parametrize("template", TEMPLATES)
def test_furniture_stays_out_and_no_word_is_lost(template):
    markup = TEMPLATES[template]
    document = document_of(f"<title>Kettles | Copper Shop</title>{markup}")
    assert document.blocks == ["Kettles", STORY]
    assert document.heading == "Kettles"
    assert words(f"{document.text} {document.other}") == words(re.sub("<[^>]*>", " ", markup))


def test_furniture_stays_out_of_a_page_without_a_heading():
    markup = f"<div><ul>{MENU}</ul></div><div>{CONSENT}</div><div>{STORY}</div><div>{IMPRINT}</div>"
    assert document_of(markup).blocks == [STORY]


def test_furniture_keeps_its_words_whole():
    document = document_of("<nav><p>ket<b>tle</b></p><p>pot<script>x</script></p></nav><main>Oak</main>")
    assert document.other.split() == ["kettle", "pot"]


ITEMS = [f"Item {number}" for number in range(12)]
LINKS = "".join(f'<li><a href="/{item}">{item}</a></li>' for item in ITEMS)


@pytest.mark.parametrize(
    "wrapper", ["{}", "<main>{}</main>", "<div id=content>{}</div><div class=footer>x</div>"]
)
@pytest.mark.parametrize(
    "content",
    [
        f"<h1>Index</h1><ul>{LINKS}</ul>",
        f"<ul>{LINKS}</ul>",
        f"<h1>Index</h1><p>{STORY}</p><div><ul>{LINKS}</ul></div>",
        f"<h1>Index</h1><p>{STORY}</p><div class=toc><ul>{LINKS}</ul></div>",
        f"<div><h1>Index</h1></div><div><ul>{LINKS}</ul></div>",
        "<h1>May</h1><table><tr>"
        + "".join(f"<td><a href=/{item[5:]}>{item}</a>" for item in ITEMS)
        + "</table>",
        f"<h1>Shop</h1>{paragraphs(LONG_STORY[:2])}"
        + "".join(f"<div class=teaser><a href=/{item[5:]}>{item}</a></div>" for item in ITEMS),
        "<h1>Thread</h1>" + "".join(f"<div class=comment><p>{item}</p></div>" for item in ITEMS),
        "<h1>Lunch</h1><div class=menu>" + paragraphs(ITEMS) + "</div>",
        f"<h1>Manual</h1><p>{STORY}</p><section id=cookie-consent>{paragraphs(ITEMS)}</section>",
        f"<article><h1>Kettle</h1>{paragraphs(LONG_STORY)}</article><table><td>{'<td>'.join(ITEMS)}</table>",
    ],
    ids=range(11),
)
def test_a_pages_own_content_is_kept(wrapper, content):
    assert [block for block in document_of(wrapper.format(content)).blocks if block in ITEMS] == ITEMS


@pytest.mark.parametrize(
    "markup", [f"<nav><ul>{LINKS}</ul></nav>", f"<main><h1>A</h1><nav>{LINKS}</nav></main>"]
)
def test_navigation_is_the_content_of_a_page_with_no_other(markup):
    assert document_of(markup).blocks[-12:] == ITEMS


def test_an_article_loses_its_comments_and_teasers():
    document = document_of(
        f"""<article><header><h1>Kettles</h1><p class=byline>By Ann</p></header>
        <div class=entry-content>{paragraphs(LONG_STORY)}<div class=share-buttons>Tweet</div></div></article>
        <div class=related-posts><p>{STORY}</p></div><div id=comments><p>{FOOT}</p></div>"""
    )
    assert document.blocks == ["Kettles", *LONG_STORY]
    assert words(STORY) | {"Tweet"} <= words(document.other)
    assert document.details == ["By Ann"]
    assert document.comments == FOOT


def test_text_without_spaces_counts_as_prose():
    text = "铜壶是一种传统的烧水器具，导热快而且经久耐用，在许多地区的茶馆里至今仍然可以看到它的身影。" * 2
    menu = "<div><a href=/>首页</a><a href=/news>新闻</a></div>"
    document = document_of(f"{menu}<div><h1>铜壶</h1><p>{text}</p></div>{menu}<div>版权所有 铜壶网</div>")
    assert document.blocks == ["铜壶", text]


@pytest.mark.parametrize(
    ("title", "markup"),
    [
        ("Shop", "<header><h1>Shop</h1></header><main><h2>Big kettles</h2>"),
        ("Shop", "<h1><a href=/>Shop</a></h1><h2>Big kettles</h2>"),
        ("", "<h1 class=site-title>Shop</h1><h2>Big kettles</h2>"),
        ("Big kettles - Shop", "<h1>Shop</h1><h2>Big kettles</h2>"),
        ("Shop: Big kettles", "<div><h1>Shop</h1></div><div><h1>Big kettles</h1>"),
        ("Big kettles - Shop", "<header><h1>Big kettles</h1></header><main><h2>Sizes</h2>"),
        ("Big kettles - Shop", "<div class=hero><h1>Big kettles</h1></div><main>"),
        ("Big kettles", "<h1>Big kettles</h1><main>"),
        ("Big kettles", "<h1>Shop</h1><h2>Big kettles</h2>"),
        ("Big kettles", "<header><h1>Big kettles</h1></header>"),
        ("Other words", "<article><header><h1>Big kettles</h1></header>"),
        ("Big kettles - Shop", "<h1>Big kettles</h1><h2>Shop</h2>"),
        ("", "<nav><h1>Menu</h1></nav><aside><h2>Offers</h2></aside><h3>Big kettles</h3>"),
        ("", "<h1>Big kettles<a class=headerlink href=#top>¶</a></h1>"),
        ("", "<h1><a href=#top>#</a> Big kettles <button>Copy</button></h1>"),
        ("", "<h1>Big<br>kettles<span class=mw-editsection>[<a href=/edit>edit</a>]</span></h1>"),
        ("", "<h1><a class=header href=#top>Big kettles</a></h1>"),
        ("", "<h1><div>Big</div><div>kettles</div></h1>"),
    ],
)
def test_the_main_heading_is_the_pages_own(title, markup):
    document = document_of(f"<title>{title}</title>{markup}<p>{STORY}</p>")
    assert document.heading == document.blocks[0] == document.headings[0] == "Big kettles"


@pytest.mark.parametrize(
    ("title", "markup"),
    [
        ("Kettles - Shop", "<header><h1>Shop</h1></header>"),
        ("Shop - Kettles", "<header><h1>Shop</h1></header>"),
        ("Kettles - Shop", "<div><h1>Shop</h1></div><main>"),
        ("Kettles", "<h1>Shop</h1><main>"),
    ],
)
def test_the_sites_name_is_no_heading_for_a_page_without_one(title, markup):
    document = document_of(f"<title>{title}</title>{markup}<p>{STORY}</p>")
    assert (document.heading, document.blocks) == ("", [STORY])


@pytest.mark.parametrize(
    "markup",
    [
        "<div id=root></div><script src=app.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><script>go()</script>",
        "<div id=app>Loading...</div><script>go()</script>",
        "<header>Copper Shop</header><div id=__next></div><footer>Imprint</footer><script>go()</script>",
        "<nav>Home</nav><main></main><footer>Copper Shop</footer><script>go()</script>",
    ],
)
def test_a_shell_is_empty_without_javascript(markup):
    reading = reading_of(f"<title>Shop</title><a href=/about></a>{markup}")
    assert (reading.excluded, reading.detail) == ("empty", "The page is empty without JavaScript.")
    assert (reading.text, reading.link_urls) == (b"", ["http://site.test/about"])


def test_a_heading_above_an_empty_mount_point_needs_a_script():
    assert reading_of("<h1>Prices</h1><div id=app></div><script src=app.js></script>").needs_script
    assert not reading_of("<h1>Prices</h1><img src=a.png><script src=app.js></script>").needs_script


def test_a_page_given_whole_in_noscript_is_read():
    assert (
        document_of(f"<div id=app></div><noscript>{paragraphs(LONG_STORY)}</noscript>").blocks == LONG_STORY
    )


@pytest.mark.parametrize("markup", ["", " ", "<title>T</title><img src=a.png>", "<p>* * *</p>"])
def test_a_page_without_words_is_empty(markup):
    reading = reading_of(markup)
    assert (reading.excluded, reading.detail) == ("empty", "It has no text.")


def test_labelled_articles(shared):
    assert score(load_articles(shared))[2] >= TARGET_F1


def test_a_plain_headline_is_known_by_the_title():
    def heading(title, first):
        return document_of(f"<title>{title}</title><div>{first}</div><div>{STORY}</div>").heading

    assert heading("Spring tides | Acme", "Spring tides") == "Spring tides"
    assert heading("Acme | Spring tides", "Acme") == ""


def test_a_table_of_contents_that_names_its_own_file_is_furniture_at_any_url():
    names = [f"Part {prose(number, 3)}" for number in range(4)]
    contents = "".join(f'<li><a href="guide.html#{n}">{name}</a></li>' for n, name in enumerate(names))
    sections = "".join(f"<h2>{name}</h2><p>{prose(name, 40)}</p>" for name in names)
    blocks = document_of(f"<main><h1>Guide</h1><ul>{contents}</ul>{sections}</main>").blocks
    assert [blocks.count(name) for name in names] == [1] * 4
