import pytest

from onefold.store.records import LinkFlag
from tests.crawler.content.pages import anchors_of, links_of, reading_of
from tests.site import prose

TEXT = f"<h1>Kettles</h1><p>{prose('text', 60)}</p>"


def targets(markup):
    return list(links_of(reading_of(TEXT + markup)))


@pytest.mark.parametrize(
    "markup",
    [
        """<button onclick="location.href='/to'">Go</button>""",
        """<table><tr onClick="window.location = '/to'; return false"><td>Row</table>""",
        """<nav><b onclick='document.location.assign("/to")'>Go</b></nav>""",
        """<a href="#" onclick="window.open('/to', '_blank', 'width=9')">Go</a>""",
        """<a href="javascript:void(0)" onclick="goToPage('/to')">Go</a>""",
        """<a href="javascript:openWindow('/to',%20300)">Go</a>""",
        """<input type=button value=Go onclick="top.location=location.origin+'/t'+'o'">""",
        "<div data-href=/to>Go</div>",
        "<li data-url=/to>Go</li>",
        "<a data-link=/to>Go</a>",
        "<sl-button href=/to>Go</sl-button>",
        "<span role=link href=/to>Go</span>",
        "<button hx-get=/to>More</button>",
        "<select><option value=''>Choose<option value=/to>Go<option value=Europe/Oslo>Oslo</select>",
        """<select onchange="location = '/t' + this.options[this.selectedIndex].value"><option>o</select>""",
        "<form action=/to><button>Go</button></form>",
        "<form action='/to?lost=1' method=GET><input type=image alt=Go></form>",
        "<form action=/no><button formaction=/to>Go</button></form>",
        "<iframe src=about:blank data-src=/to></iframe>",
        "<object data=/to type=application/pdf></object>",
        "<svg><a xlink:href=/to><text>Go</text></a></svg>",
        "<nav><svg><a xlink:href=/to><rect/></a></svg></nav>",
        "<svg><a href=/to><rect/></a></svg>",
        "<link rel=alternate type=application/pdf href=/to>",
        "<footer><link rel=next href=/to></footer>",
        "<x-nav><template shadowrootmode=open><a href=/to>Go</a></template></x-nav>",
        r"""<script>next.addEventListener("click", () => { location.href = "\/to" })</script>""",
    ],
)
def test_every_way_to_another_page_is_a_link(markup):
    assert targets(markup) == ["/to"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<embed src=a.pdf#page=2><embed src=film.mp4><object data=a.svg></object>", ["/dir/a.pdf"]),
        ("<iframe src='/viewer?file=%2Fa.pdf'></iframe>", ["/viewer?file=%2Fa.pdf", "/a.pdf"]),
        (
            "<form action=/p><input type=hidden name=id value='7 é'><button name=v value=1>A</button></form>",
            ["/p?id=7+%C3%A9&v=1"],
        ),
        (
            "<form action=/><select name=cat><option value=-1>Any<option value=3>A<option>B</select></form>",
            ["/?cat=3", "/?cat=B"],
        ),
        ("<script>location = lang == 'de' ? '/de/' : '/en/'</script>", ["/de/", "/en/"]),
    ],
)
def test_addresses_are_made_as_a_browser_makes_them(markup, expected):
    assert targets(markup) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "<form action=/no method=post><button>Go</button></form>",
        "<form action=/no><input name=q><button>Search</button></form>",
        "<form action=/no><button formmethod=post>Go</button><button type=button>No</button></form>",
        "<form action=/no><input type=hidden name=csrf_token value=1><button>Go</button></form>",
        "<form action=/no><select name=sort_by><option>price</select><button>Go</button></form>",
        "<form action=/no><select name=a><option>1</select><select name=b><option>2</select></form>",
        "<form action=/no><select name=do><option>edit</select><button>Go</button></form>",
        "<select name=sort><option value='/no?sort=price'>Price</select>",
        """<b onclick="location.href = '/no/' + id">Go</b>""",
        """<b onclick="track('/no'); show('panel')">Go</b>""",
        "<div data-url=/no.jpg></div><div data-url=/admin-ajax.php></div><div data-link=yes></div>",
        "<script>var location = '/no'; map.location = '/no'; geolocation = '/no'; location == '/no'</script>",
        """<script type=text/template><b onclick="location='/no'"></b></script>""",
        "<pre>location.href = '/no'</pre>",
    ],
)
def test_what_only_looks_like_a_link_is_none(markup):
    assert targets(markup) == []


def test_a_control_does_not_overrule_nofollow():
    assert links_of(reading_of("<nav><a href=/to rel=nofollow>Go</a></nav><p data-href=/to>Go</p>")) == {
        "/to": LinkFlag.NOFOLLOW
    }


def test_a_control_names_its_target():
    assert anchors_of(reading_of("<div data-href=/to>Steel <b>wok</b></div>")) == {"/to": "Steel wok"}


@pytest.mark.parametrize(
    "markup",
    [
        '<script>window.location.href = "/en/"</script>',
        "<p>Redirecting...</p><script>location.replace('/en/' + location.search + location.hash)</script>",
        "<script>var url = '/en/';\nsetTimeout(function () { window.location = url; }, 500);</script>",
        "<script>setTimeout(\"location.href='/en/'\", 0)</script><a href=/en/>English</a>",
        "<body onload=\"location='/en/'\">",
    ],
)
def test_a_plain_forward_by_script_is_a_redirect(markup):
    assert reading_of(markup).redirect == "http://site.test/en/"


@pytest.mark.parametrize(
    "markup",
    [
        "<div id=app></div><script>if (!window.fetch) location.href = '/en/'</script>",
        "<div id=app></div><script>function leave() { location.href = '/en/' }</script>",
        f"{TEXT}<script>setTimeout(() => location.assign('/en/'), 60000)</script>",
    ],
)
def test_any_other_is_a_link(markup):
    reading = reading_of(markup)
    assert (reading.redirect, list(links_of(reading))) == (None, ["/en/"])
