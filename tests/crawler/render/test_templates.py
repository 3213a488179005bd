import pytest

from onefold.crawler.render.templates import Gain, Trials, template_of
from onefold.store.records import Fingerprint

LONG, THIN = (Fingerprint(0, b"", words, "", b"") for words in (500, 10))
SCRIPT = '<script src="/site.js"></script>'


@pytest.mark.parametrize(
    ("markup", "text", "is_promising"),
    [
        ('<div id="reviews"></div>', THIN, False),
        ('<div id="a"></div><script type="application/ld+json">{"innerHTML": 1}</script>', THIN, False),
        (f'{SCRIPT}<div class="clear"></div><span id="anchor"></span>', LONG, False),
        ("<script>s = document.createElement('script'); document.head.appendChild(s)</script>", LONG, False),
        ("<script>old && document.write('<script src=mend.js></' + 'script>')</script>", LONG, False),
        (f'{SCRIPT}<div id="flash-messages"></div><div id="modal-root"></div>', LONG, False),
        (f'{SCRIPT}<h1>Basket</h1><p>It is empty.</p><div class="clearfix"></div>', THIN, False),
        (f'{SCRIPT}<h1>Shops</h1><p>Find us in these towns.</p><div class="towns"></div>', THIN, True),
        (f"{SCRIPT}<h1>Acme</h1><p>Wird geladen …</p>", THIN, True),
        (SCRIPT + "<h1>{{ title }}</h1>", THIN, True),
        (f"{SCRIPT}<main><h1>About</h1><p>We sell woks.</p></main><label>Search…</label>", THIN, False),
        (SCRIPT, THIN, True),
        (f'{SCRIPT}<div class="a" id="reviews">\n</div>', LONG, True),
        (f"{SCRIPT}<section id=stock>Loading…</section>", LONG, True),
        (f"{SCRIPT}<price-table></price-table>", LONG, True),
        ("<script>document.write('a')</script>", LONG, True),
    ],
)
def test_the_signs_that_scripts_add_something(markup, text, is_promising):
    assert (template_of(markup.encode(), text) is not None) == is_promising


def test_a_template_is_blind_to_text_depth_and_numbers():
    one, other = (
        template_of(f'<p>{n}</p><div id="post-{n}"></div><script src="{"../" * n}a.js?v={n}">'.encode(), LONG)
        for n in (1, 2)
    )
    assert one == other


def renderings(pages, gain_of, template_of=lambda page: 0, is_shell=False):
    trials, rendered = Trials(), []
    for page in range(1, pages + 1):
        trials.pages += 1
        if trials.wants(template_of(page), is_shell=is_shell):
            rendered.append(page)
            trials.note(template_of(page), gain_of(page), is_shell=is_shell)
    return rendered


def test_a_template_without_gain_is_only_audited():
    assert renderings(5000, lambda page: Gain()) == [1, 2, 250, 1000, 4000]


def test_many_templates_without_gain_share_one_allowance():
    assert len(renderings(5000, lambda page: Gain(), lambda page: page)) == 16


def test_a_template_that_gains_now_and_then_is_always_rendered():
    assert len(renderings(300, lambda page: Gain(frozenset([str(page)] if page % 2 else [])))) == 300


def test_shells_that_once_gave_text_are_never_given_up():
    assert len(renderings(300, lambda page: Gain(frozenset("a" * (page == 3))), is_shell=True)) == 300
