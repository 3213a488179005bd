import pytest

from onefold.crawler.content.markdown.page import markdown_by_section
from tests.crawler.content.pages import URL, document_of

FRACTION = "<mfrac><mn>73</mn><mn>19</mn></mfrac>"
ANNOTATED = rf"""<math><semantics>{FRACTION}
    <annotation encoding="application/x-tex">\frac{{73}}{{19}}</annotation></semantics></math>"""
DRAWN = "<span>19</span><span>73</span>"


def markdown(html):
    return "".join(markdown_by_section(document_of(html), html, URL)).strip()


@pytest.mark.parametrize(
    ("formula", "tex"),
    [
        (
            f"<span class=katex><span>{ANNOTATED}</span>"
            f"<span class=katex-html aria-hidden=true>{DRAWN}</span></span>",
            r"$\frac{73}{19}$",
        ),
        (f"<span><span style='display: none'>{ANNOTATED}</span><img src=a.svg></span>", r"$\frac{73}{19}$"),
        (
            f"<mjx-container><mjx-math aria-hidden=true>{DRAWN}</mjx-math>"
            f"<math>{FRACTION}</math></mjx-container>",
            r"$\frac{73}{19}$",
        ),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", r"$\sqrt[3]{8}$"),
        ("<math><mfrac><mn>1</mn><mn>2</mn><mn>3</mn></mfrac></math>", "$1 2 3$"),
        ("<span class=MathJax_Preview>hi</span><script type='math/tex'>h_{i}</script>", "$h_{i}$"),
        ("<script type='math/tex; mode=display'>a*b</script>", "$$a*b$$"),
        (f"<span class=katex-html aria-hidden=true>{DRAWN}</span>", "$19 73$"),
        ("$h_{i}$", "$h_{i}$"),
        (f"<mjx-container><mjx-math data-latex='73/19'>{DRAWN}</mjx-math></mjx-container>", "$73/19$"),
        ("10<sup>3</sup> or 2<sup><i>-12</i></sup>", "10³ or 2⁻¹²"),
    ],
    ids=range(11),
)
def test_a_formula_is_read_once_as_tex(formula, tex):
    html = f"<p>It is {formula} at most.</p>"
    assert document_of(html).blocks == [markdown(html)] == [f"It is {tex} at most."]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (r"So \(h_{i}\) and \[x^2\].", "So $h_{i}$ and $$x^2$$."),
        ("From $5 *or* $6", r"From $5 \*or\* $6"),
        ("$&lt;b&gt;[a](b)$", r"$\lt b>[a] (b)$"),
    ],
)
def test_tex_in_the_text_stays_tex_and_nothing_else(text, written):
    assert markdown(f"<p>{text}</p>") == written


def test_a_symbol_can_be_found_as_it_is_shown():
    assert document_of("<p>Let <math><mi>α</mi></math> grow</p>").other == "α"


@pytest.mark.parametrize(
    "tabs",
    [
        """<input type=radio id=a><input type=radio id=b><div><label for=a>Linux</label><label
        for=b>Windows</label></div><div><div>Use apt</div><div>Use the installer</div></div>""",
        """<div role=tablist><button role=tab aria-controls=a>Linux</button><button role=tab
        aria-controls=b>Windows</button></div>
        <div id=a>Use apt</div><div id=b hidden>Use the installer</div>""",
        """<ul class="nav nav-tabs" role=tablist><li><a role=tab href=#a>Linux</a><li><a role=tab
        href=#b>Windows</a></ul><div><div id=a>Use apt</div><div id=b>Use the installer</div></div>""",
        """<ul role=tablist><li role=tab>Linux<li role=tab>Windows</ul>
        <div><div role=tabpanel>Use apt</div><div role=tabpanel hidden>Use the installer</div></div>""",
        """<input type=radio id=a><label for=a>Linux</label><div>Use apt</div>
        <input type=radio id=b><label for=b>Windows</label><div>Use the installer</div>""",
        """<ul class="nav nav-tabs"><li><a data-toggle=tab href=#a>Linux</a><li><a data-toggle=tab
        href=#b>Windows</a></ul><div><div id=a>Use apt</div><div id=b>Use the installer</div></div>""",
    ],
    ids=range(6),
)
def test_each_label_stands_above_its_panel(tabs):
    lines = markdown(f"<main><h1>Install</h1><div>{tabs}</div></main>").split("\n\n")
    assert lines == ["# Install", "Linux", "Use apt", "Windows", "Use the installer"]


def test_the_rows_of_a_table_are_known_and_those_of_a_layout_are_not():
    table = "<table><tr><th>Size<th>Cups<th>Note<tr><td>Big<td><td>a<br>b</table>"
    assert document_of(f"<table><tr><td>{table}<td>Right</table>").rows == [[0, 1, 2, 3], [3, 4, 4, 6]]
