import random
from html import escape

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from onefold.crawler.content.formats.webpage import extract
from onefold.crawler.content.markdown.alignment import align
from onefold.crawler.content.markdown.page import markdown_by_section
from onefold.store.documents import UNTITLED, Document, Section
from tests.site import prose

URL = "https://example.com/guide/start"
OPENING = prose("opening", 60)
render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def markdown(content, head="", around=""):
    """What `content` comes to, in a page whose heading and first paragraph are left off again."""
    html = f"<head>{head}</head>{around}<main><h1>Guide</h1><p>{OPENING}</p>{content}</main>{around}"
    whole = "".join(markdown_by_section(extract(html)[0].document, html, URL)).strip("\n")
    start = f"# Guide\n\n{OPENING}\n\n"
    assert whole.startswith(start)
    return whole.removeprefix(start)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<h2 id="a">Set up<a href="#a">¶</a></h2><p>Do it.</p>', "## Set up\n\nDo it."),
        (
            '<p>See <a href="../a b(1).html#x"><code>f()</code> here</a>, <b>now </b>or <i>never</i>.</p>',
            "See [`f()` here](https://example.com/a%20b%281%29.html#x), **now** or *never*.",
        ),
        ('<p>Do <a href="javascript:go()">not</a> run it.</p>', "Do not run it."),
        (
            "<p>10<sup>3</sup> l of H<sub>2</sub>O cost <s>£35 </s><b>£24</b>.</p>",
            "10³ l of H<sub>2</sub>O cost <del>£35</del> **£24**.",
        ),
        ("<p>Type <code>a`b</code> in snake_case.</p>", "Type `` a`b `` in snake_case."),
        (
            '<ol start="9"><li>Boil<ul><li>water</li><li>milk</li></ul></li><li><p>Pour</p><p>Wait</p></ol>',
            "9. Boil\n   - water\n   - milk\n10. Pour\n\n    Wait",
        ),
        ("<ul><li><h2>Part</h2><ul><li>One<li>Two</ul></ul>", "## Part\n\n- One\n- Two"),
        ("<blockquote><p>One.</p><p>Two.</p></blockquote>", "> One.\n>\n> Two."),
        (
            '<ul><li>Run<pre><code class="language-py">if a:\n\n\t<b>b</b>("```")\n</code></pre></li></ul>',
            '- Run\n\n  ````py\n  if a:\n\n  \tb("```")\n  ````',
        ),
        (
            "<table><tr><th>Size<th>Cups<th>Note<tr><td rowspan=2>Big<td><td>a|b<br>c<tr><td>8<td>8</table>",
            "| Size | Cups | Note |\n| --- | --- | --- |\n| Big |  | a\\|b<br>c |\n|  | 8 | 8 |",
        ),
        (
            "<table><tr><th>Weight<td>2 kg<tr><th>Colour<td>red</table>",
            "|  |  |\n| --- | --- |\n| Weight | 2 kg |\n| Colour | red |",
        ),
        (
            "<table><tr><td><h2>Left</h2><td>Right<tr><td>Down<td>Out</table>",
            "## Left\n\nRight\n\nDown\n\nOut",
        ),
        (
            '<p><img src="/k.png" alt="A [kettle]"></p><p>It sings.</p>',
            "![A \\[kettle\\]](https://example.com/k.png)\n\nIt sings.",
        ),
    ],
)
def test_each_form_is_kept(html, expected):
    assert markdown(html) == expected


def test_an_adverts_picture_is_left_out():
    assert markdown('<div class="advertisement"><img src="/buy.png"></div><p>Go on.</p>') == "Go on."


def test_links_follow_the_base():
    found = markdown('<p>Go <a href="on">on</a>.</p>', head='<base href="/v2/">')
    assert found == "Go [on](https://example.com/v2/on)."


def test_the_menus_are_left_out_and_lend_nothing():
    menu = '<nav><ul><li><a href="/u">Usage</a><li><a href="/">Home</a></ul></nav>'
    assert markdown("<p>Usage</p><p>Usage</p>", around=menu) == "Usage\n\nUsage"


def test_the_document_decides_what_text_there_is():
    html = "<ul><li>Kept<li>Taken out<li>Partly kept, but for <span>an advert</span></ul>"
    document = Document("", "", ["Kept", "Partly kept, but for", "Not in the body"], [], "")
    assert markdown_by_section(document, html, URL) == [
        "\n\n- Kept\n- Partly kept, but for\n\nNot in the body"
    ]


def test_what_a_click_reveals_is_in_its_place():
    html = "<p>Install it:</p><div hidden><pre>brew tap\n  --full</pre></div><p>Done.</p>"
    document = Document("", "", ["Install it:", "Done."], [], "", hidden={0: "brew tap\n--full"})
    assert markdown_by_section(document, html, URL) == [
        "\n\nInstall it:\n\n```\nbrew tap\n  --full\n```\n\nDone."
    ]


def test_another_format_is_written_from_its_document():
    sections = [Section(0, "", 1), Section(2, "page=2", UNTITLED)]
    document = Document("", "Plan", ["Plan", "1. *x*", "a", "b"], [], "", sections, code={2: "a\n  b"})
    assert markdown_by_section(document, "", URL) == [
        "",
        "\n\n# Plan\n\n1\\. \\*x\\*",
        "\n\n```\na\n  b\n```",
    ]


def test_text_stays_text_whatever_its_markup():
    rng = random.Random(1)
    atoms = [*"*_`[]()<>#-+=|~!\\&:.1a  ", "&amp;", "<b>", "1.", "word", "__", "http://x"]
    for _ in range(1500):
        texts = ["".join(rng.choices(atoms, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 4))]
        tags = rng.choices(["span", "b", "em", "code", 'a href="/x"'], k=len(texts))
        inner = "".join(
            f"<{tag}>{escape(text)}</{tag.split()[0]}>" for tag, text in zip(tags, texts, strict=True)
        )
        html = rng.choice(["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>"]).format(inner)
        if text := " ".join("".join(texts).split()):
            document = Document("", "", [text], [], "", [Section(0, "", 2 if "<h2>" in html else UNTITLED)])
            written = "".join(markdown_by_section(document, html, URL))
            shown = LexborHTMLParser(render(written)).body.text()
            assert "".join(shown.split()) == "".join(text.split()), (html, written)


def test_nesting_does_not_multiply_the_output():
    html = "<ul><li>deep" * 500
    lines = "".join(markdown_by_section(Document("", "", ["deep"] * 500, [], ""), html, URL)).splitlines()
    assert sum("deep" in line for line in lines) == 500
    assert max(map(len, lines)) < 40


def test_repeated_blocks_are_placed_beside_the_unique_ones():
    assert align("aXaa", "aaaXaabaa") == {0: 2, 1: 3, 2: 4, 3: 5}
    assert align("XqYZ", "ZXY") == {0: 1, 2: 2}
