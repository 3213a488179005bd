import pytest

from tests.crawler.content.pages import document_of, reading_of
from tests.site import prose

STORY = prose("story", 40)
TERMS = "".join(f"<p>{prose(number, 200)}</p>" for number in range(4))


@pytest.mark.parametrize("wrapper", ["{}", "<main>{}</main>"])
@pytest.mark.parametrize(
    "hiding", ["hidden", "aria-hidden=true", "style='display: none'", "role=tabpanel hidden"]
)
def test_an_answer_is_kept_beside_its_question(wrapper, hiding):
    markup = f"""<h1>Help</h1><button aria-controls=a>Can I wash it?</button><div id=a {hiding}>No</div>
        <h2><button aria-expanded=false>Returns</button></h2><div {hiding}><p>Within</p><p>a week</p></div>"""
    document = document_of(wrapper.format(markup))
    assert document.blocks == ["Help", "Can I wash it?", "Returns"]
    assert document.hidden == {1: "No", 2: "Within\na week"}


def test_an_accordion_that_calls_itself_a_list_of_tabs_is_content():
    document = document_of(
        """<main><h1>Help</h1><div role=tablist>
        <button role=tab aria-controls=a>Questions, and replies</button>
        </div><div role=tablist><div role=tab>Can I wash it?</div><div role=tabpanel>No</div></div></main>"""
    )
    assert document.blocks == ["Help", "Can I wash it?", "No"]


def test_a_long_hidden_text_stays_out_of_a_short_pages_main_text():
    document = document_of(f"<h1>Offer</h1><p>Oak</p><div hidden>{TERMS}</div>")
    assert (document.blocks, len(document.hidden_text.split())) == (["Offer", "Oak"], 800)


def test_hidden_furniture_is_furniture_and_hidden_data_is_no_text():
    document = document_of(
        f"""<div class=modal hidden>Subscribe</div><main><h1>Woks</h1><p>{STORY}</p>
        <div hidden>{{"id": 7}}</div><div hidden>0123456789abcdef0123456789abcdef</div></main>"""
    )
    assert (document.hidden, document.other) == ({}, "Subscribe")


@pytest.mark.parametrize(
    "markup",
    [
        f"<div aria-hidden=true><main><h1>Woks</h1><p>{STORY}</p></main></div><dialog>{TERMS}</dialog>",
        f"<div class=overlay hidden>Wait</div><div style=display:none><h1>Woks</h1><p>{STORY}</p></div>",
        f"""<main><!--$?--><template id=B:0></template><p>Fetching woks</p><!--/$--></main>
            <div hidden id=S:0><h1>Woks</h1><template id=P:1></template></div>
            <div hidden id=S:1><p>{STORY}</p></div><script>$RC("B:0","S:0")</script>""",
    ],
    ids=["behind a dialog", "until loaded", "streamed"],
)
def test_a_page_that_is_itself_hidden_is_read_as_shown(markup):
    assert document_of(markup).blocks == ["Woks", STORY]


def test_a_page_with_nothing_but_hidden_text_shows_it_unless_it_is_a_shell():
    panels = f"<nav>Home</nav><div hidden>Woks</div><div hidden>{STORY}</div><script>show()</script>"
    assert document_of(panels).blocks == ["Woks", STORY]
    assert reading_of("<div id=app></div><p hidden>It failed</p><script>go()</script>").excluded == "empty"


def test_a_declarative_shadow_root_is_shown_with_its_slots_filled():
    document = document_of(
        """<x-card><template shadowrootmode=open><style>p {}</style><h1><slot name=name>No</slot></h1>
        <p>Made of <slot></slot>, <slot name=age>new</slot></p>
        <x-note><template shadowrootmode=closed><p>Dry it</p></template></x-note></template>steel<b
        slot=name>Wok</b></x-card><template><p>No</p></template>"""
    )
    assert (document.blocks, document.other) == (["Wok", "Made of steel, new", "Dry it"], "")


def test_a_template_that_a_script_shows_on_a_condition_is_hidden_text():
    panels = '<template x-if="open"><p>Free</p></template><template v-else><p>By post</p></template>'
    document = document_of(f"<main><h1>Returns</h1><p>{STORY}</p>{panels}</main>")
    assert (document.blocks, document.hidden_text) == (["Returns", STORY], "Free\nBy post")


@pytest.mark.parametrize(
    "shown",
    [
        "Wird geladen …",
        "Loading your workspace...",
        "<h1>{{ title }}</h1>",
        "<a href=#main>Skip to content</a>",
    ],
)
def test_what_stands_in_for_a_page_is_not_its_text(shown):
    assert reading_of(f"<div id=app>{shown}</div><script src=app.js></script>").needs_script


COMMENT = "<li class=comment><article><b>Ann</b><p>{}</p></article></li>"
DISCUSSION = f"""<div id=comments><ol>{COMMENT.format("Fine")}{COMMENT.format(prose("reply", 90))}</ol>
    <form class=comment-form>Your name</form></div>"""


@pytest.mark.parametrize("story", ["Short", STORY, prose("long", 400)], ids=len)
@pytest.mark.parametrize(
    "layout",
    [
        "<main><article><h1>Woks</h1><div class=entry-content>{}</div></article>{}</main>",
        "<main><article><h1>Woks</h1><p>{}</p></article></main>{}",
        "<article><h1>Woks</h1><p>{}</p>{}</article>",
    ],
)
def test_comments_are_no_part_of_a_post_however_short(layout, story):
    document = document_of(layout.format(story, DISCUSSION))
    assert document.blocks == ["Woks", story]
    assert document.comments.split("\n") == ["Ann", "Fine", "Ann", prose("reply", 90)]


def test_the_posts_of_a_thread_are_its_text():
    posts = "".join(f"<div class=comment>Post {number}</div>" for number in range(5))
    document = document_of(f"<h1>Thread</h1><p>{STORY}</p>{posts}")
    assert (len(document.blocks), document.comments) == (7, "")
