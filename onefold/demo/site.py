"""Makes the demo's pages: an almanac, and a newspaper that reprints one of its guides."""

import tomllib
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import urlsplit

QUERIES = {
    "tide table": "the first hit has five copies folded beneath it",
    "foghorn": "only the newspaper's reprint has the word, and it is still found",
    "lantern": "two lighthouse pages look alike, and stay apart",
}

_GUIDES = tomllib.loads(files(__package__).joinpath("guides.toml").read_text(encoding="utf-8"))
_REDIRECTS = {"/tides": "/guides/tides", "/old/knots.php": "/knots", "/knots": "/guides/knots"}
_LIGHTS = {"north": ("North Light", "white"), "south": ("South Light", "red")}
_MENU = {"/": "Home", "/shelf": "Reading shelf", "/diary/": "Harbour diary"}
_STYLE = """body{font:1.1rem/1.6 Georgia,serif;max-width:40rem;margin:2rem auto;padding:0 1rem}
:root{color-scheme:light dark}nav a{margin-right:1rem}footer{margin-top:3rem;opacity:.7}"""


class DemoResponse(NamedTuple):
    status: int
    body: str = ""
    location: str | None = None


def almanac(target: str) -> DemoResponse:
    """No page reads its query, so the crawler can learn that `shelf` changes nothing."""
    path = urlsplit(target).path
    section, _, name = path[1:].partition("/")
    if path in _REDIRECTS:
        return DemoResponse(301, location=_REDIRECTS[path])
    if path in ("/", "/index.html"):
        return _home()
    if path == "/shelf":
        return _shelf()
    if section == "diary":
        return _diary()
    if section == "guides" and name in _GUIDES:
        return _guide(name)
    if section == "lights" and name in _LIGHTS:
        return _light(*_LIGHTS[name])
    if path == "/print/tides":
        return _page(_GUIDES["tides"]["title"], _paragraphs(_GUIDES["tides"]["paragraphs"]), menu={})
    if path == "/pocket/tides":
        text = [*_GUIDES["tides"]["paragraphs"], "This is the pocket edition, for small screens."]
        return _page(
            _GUIDES["tides"]["title"], _paragraphs(text), head='<link rel="canonical" href="/guides/tides">'
        )
    return _not_found()


def courier(target: str) -> DemoResponse:
    masthead = "The Coast Courier"
    if target == "/":
        news = "The ferry is running again, the regatta has a date, and this week we borrow some advice."
        main = _paragraphs([news]) + _links({"/features/2031-lost-in-the-murk": "Lost in the murk?"})
        return _page(masthead, main, site=masthead, menu={})
    if target == "/features/2031-lost-in-the-murk":
        text = [*_GUIDES["fog"]["paragraphs"], "Our own pier has had no foghorn since the winter storms."]
        return _page(
            "Lost in the murk? Read this first", _paragraphs(text), site=masthead, menu={"/": "Front page"}
        )
    return _not_found()


def _home() -> DemoResponse:
    welcome = "Plain advice for people who live beside the sea, written between tides in a made-up harbour."
    guides = {f"/guides/{name}": guide["title"] for name, guide in _GUIDES.items()}
    lights = {f"/lights/{name}": title for name, (title, _) in _LIGHTS.items()}
    notices = {
        "/guides/tides?utm_source=newsletter": "From our newsletter: the tides",
        "/tides": "Tides, the short way",
        "/old/knots.php": "An old favourite about rope",
        "/guides/lobster-pots": "Mending lobster pots",
        "/index.html": "Back to the top",
    }
    main = (
        f"{_paragraphs([welcome])}<h2>Guides</h2>{_links(guides | lights)}<h2>Notices</h2>{_links(notices)}"
    )
    return _page("The Harbour Almanac", main)


def _shelf() -> DemoResponse:
    note = "What the harbour office keeps by the stove this month, for anyone who is waiting out the weather."
    books = {f"/guides/{name}?shelf=stove": guide["title"] for name, guide in reversed(_GUIDES.items())}
    return _page("Reading shelf", _paragraphs([note]) + _links(books))


def _guide(name: str) -> DemoResponse:
    editions = {"/print/tides": "Print", "/pocket/tides": "Pocket edition"} if name == "tides" else {}
    return _page(_GUIDES[name]["title"], _paragraphs(_GUIDES[name]["paragraphs"]), menu=_MENU | editions)


def _light(title: str, colour: str) -> DemoResponse:
    text = [
        f"This granite tower marks one side of the harbour mouth, and shows a {colour} flash every ten "
        "seconds from dusk until dawn. The lantern was built for oil and now runs on batteries, charged by "
        "a panel on the gallery. No keeper has lived here for many years.",
        "Visitors may climb the stairs on the first Sunday of each month, when the weather allows. The "
        "causeway is covered for two hours on either side of high water, so ask at the harbour office before "
        "you set out. Bring a coat, hold the rail and leave the door as you found it.",
    ]
    return _page(title, _paragraphs(text))


def _diary() -> DemoResponse:
    """A crawler trap: its relative link makes a longer URL every time, and each of them answers."""
    note = "Nothing is planned for this week, unless the wind drops. The harbour office opens at nine."
    return _page("Harbour diary", _paragraphs([note]), menu=_MENU | {"later/": "Next week"})


def _not_found() -> DemoResponse:
    return DemoResponse(404, _page("Not found", _paragraphs(["The tide has taken this page."])).body)


def _page(
    title: str, main: str, *, site: str = "The Harbour Almanac", menu: dict[str, str] = _MENU, head: str = ""
) -> DemoResponse:
    navigation = "".join(_link(href, text) for href, text in menu.items())
    return DemoResponse(
        200,
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>{head}</head>'
        f"<body><nav>{navigation}</nav><main><h1>{escape(title)}</h1>{main}</main>"
        f"<footer>{site} is part of the Onefold demo.</footer></body></html>",
    )


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _links(targets: dict[str, str]) -> str:
    return f"<ul>{''.join(f'<li>{_link(href, text)}</li>' for href, text in targets.items())}</ul>"


def _link(href: str, text: str) -> str:
    return f'<a href="{escape(href)}">{escape(text)}</a>'
