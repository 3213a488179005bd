import pytest

from onefold.store.documents import TERM, Section
from tests.crawler.content.pages import document_of, reading_of
from tests.site import prose

STORY = prose("story", 40)


@pytest.mark.parametrize(
    ("markup", "anchor"),
    [
        ("<h2 id=care>Care</h2>", "care"),
        ("<section id=care><h2>Care</h2></section>", "care"),
        ("<div id=care><div><div><h2>Care</h2></div></div></div>", "care"),
        ("<section id=care><a href=/src>Source</a><h2>Care</h2></section>", "care"),
        ("<section id=other><h2 id=care><span id=inner>Care</span></h2></section>", "care"),
        ("<a name=care></a><h2>Care</h2>", "care"),
        ("<p><a id=care></a></p>\n<h2>Care</h2>", "care"),
        ("<span id=care></span><h2>Care</h2>", "care"),
        ("<h2><a name=care>Care</a></h2>", "care"),
        ("<h2><span class=mw-headline id=care>Care</span></h2>", "care"),
        ("<h2><a id=care href=#care aria-hidden=true><svg></svg></a>Care</h2>", "care"),
        ("<h2><a id=care href=#care>Care</a></h2>", "care"),
        ("<span id=old></span><h2>Care<a class=headerlink href=#soin-%C3%A9>¶</a></h2>", "soin-é"),
        ("<p id=note>Short</p><h2>Care</h2>", ""),
        ("<h2><a href=#contents>Care</a></h2>", ""),
    ],
)
def test_a_sections_anchor_is_found_wherever_it_stands(markup, anchor):
    document = document_of(f"<nav>Menu</nav><main><h1>Woks</h1><p>{STORY}</p>{markup}<p>Dry it</p></main>")
    assert document.sections == [Section(0, "", 1), Section(document.blocks.index("Care"), anchor, 2)]


def test_a_defined_term_with_an_id_opens_a_section():
    document = document_of(
        """<h1><div>Settings</div><div>of 2026</div></h1><dl><dt id=port>port<dd>A number<dt>host<dd>A name
        <dt><a name=user></a>user<dd>Who</dl><footer><h2 id=imprint>Imprint</h2></footer>"""
    )
    assert document.sections == [Section(0, "", 1), Section(1, "port", TERM), Section(5, "user", TERM)]


@pytest.mark.parametrize(
    "listing",
    [
        "<pre>\n\nif a:\n    <b>go</b>()\nend\n</pre>",
        "<pre>if a:<br>    <a href=/go>go</a>()<br>end</pre>",
        "<pre><button>Copy</button><div>if a:</div><div><span>    </span>go()</div><div>end</div></pre>",
    ],
)
def test_code_keeps_its_indentation(listing):
    document = document_of(f"<nav>Menu</nav><p>Run</p>{listing}<pre>  x\n\n  y</pre>")
    assert document.blocks == ["Run", "if a:", "go()", "end", "x", "y"]
    assert document.code == {1: "if a:\n    go()\nend", 4: "  x\n\n  y"}


@pytest.mark.parametrize(
    ("markup", "header", "language"),
    [
        ("<html lang=pt_BR>", "en", "pt-br"),
        ("<html xml:lang=de>", "", "de"),
        ("<meta http-equiv=Content-Language content=fr>", "en", "fr"),
        ("<html lang='{{ lang }}'>", "nl", "nl"),
        ("<html lang=und>", "de, en", ""),
    ],
)
def test_the_declared_language(markup, header, language):
    assert document_of(f"{markup}<p>Oak</p>", headers={"Content-Language": header}).language == language


def test_the_words_that_describe_a_page_and_its_pictures():
    markup = f"""<meta name=Description content=" A  wok "><meta property=og:description content="A wok">
        <meta name=keywords content="pan, steel"><header><img src=/logo alt=Acme></header><main><h1>Woks</h1>
        <p>{STORY}<img src=/a alt="A flame" title=Gas></p><svg><title>A chart</title></svg></main>"""
    document = document_of(markup)
    assert (document.description, document.other) == ("A wok", "Acme")
    assert document.labels.split("\n") == ["pan, steel", "A flame Gas", "A chart"]


def test_a_caption_that_leaves_an_article_is_a_detail():
    figure = "<figure><img src=a><figcaption>At dawn</figcaption></figure>"
    document = document_of(f"<article><h1>Woks</h1>{figure}<p>{prose('long', 200)}</p></article>")
    assert (document.details, document.other) == (["At dawn"], "")


def test_a_page_of_pictures_is_what_they_show():
    assert document_of("<img src=a.png alt='A heron'>").blocks == ["A heron"]


def test_only_the_contents_images_tell_pages_apart():
    def images(logo, picture):
        icon = f"<img src=/{logo}-next width=16>"
        return reading_of(f"<header><img src=/{logo}></header><h1>Photo</h1>{picture}<p>Oak{icon}</p>").images

    assert images("a", "<img src=1.jpg>") == images("b", "<img src=blank.gif data-src=/dir/1.jpg>")
    assert images("a", "<img src=1.jpg>") != images("a", "<img src=2.jpg>")
