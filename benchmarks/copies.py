"""A test site made from real text: pairs of pages that must be one result, and pairs that must not fold."""

import random
from collections.abc import Iterator
from html import escape
from itertools import cycle
from typing import NamedTuple

SECTIONS = ["News", "Guides", "Reference", "Reviews", "Events", "Jobs", "About us", "Contact"]
NOTICE = (
    "We use cookies to measure visits and to show offers. You can accept them all or choose which to allow. "
)

# Each is one line with its two readings. None of them is a case of the unit tests.
FACTS = [
    ("The tenant {} the cost of repairs.", "bears", "recovers"),
    ("Take the tablets {} meals.", "with", "between"),
    ("Le stationnement est {} le dimanche.", "gratuit", "payant"),
    ("Der Antrag wurde {}.", "bewilligt", "zurückgestellt"),
    ("El puente {} a los camiones.", "se abre", "se cierra"),
    ("Il farmaco è {} in gravidanza.", "indicato", "controindicato"),
    ("Woda {} się do picia.", "nadaje", "nie nadaje"),
    ("Bu ürün {}.", "yanıcıdır", "yanıcı değildir"),
    ("Ajo on {} talvella.", "sallittu", "kielletty"),
    ("Поезд идёт до {}.", "Твери", "Тулы"),
    ("この席は{}です。", "禁煙", "喫煙"),
    ("本品含有{}。", "花生", "芝麻"),
    ("주차는 {}입니다.", "무료", "유료"),
    ("الدخول {} للأطفال.", "مسموح", "ممنوع"),
    ("Platform {}", "4", "9"),
    ("Cut-off: {}", "11:59:30", "16:29:30"),
    ("Updated dose: {} mg", "20", "40"),
    ("{} shares", "500", "800"),
]
REMARKS = [
    ("{} page views", "88", "1,090"),
    ("Katsottu {} kertaa", "310", "344"),
    ("{} kez okundu", "57", "58"),
    ("Zuletzt aktualisiert: {}", "02.01.2025", "07.03.2025"),
    ("Edited {} days ago", "2", "6"),
    ("Checked by {}", "the night desk", "the day desk"),
    ("Build {}", "7c1e90ab", "d44f02e1"),
    ("Tip: {}", "press F1 for help.", "you can drag the panels."),
    ("It is {} good idea.", "a", "a very"),
    ("{} people are reading this", "4", "19"),
]


class Article(NamedTuple):
    heading: str
    paragraphs: list[str]


class Pair(NamedTuple):
    kind: str
    first: str
    second: str
    same: bool  # to a reader, so they must be one result
    elsewhere: bool = False  # the second is on another site
    suffix: str = "/b"  # what the second's URL adds to the first's
    edited: bool = False  # so it is a variant, and need not fold


def _text(paragraphs: list[str]) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)


def _menu(current: int = 0) -> str:
    items = (
        f"<b>» {name}</b>" if n == current else f'<a href="/{n}">{name}</a>'
        for n, name in enumerate(SECTIONS)
    )
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def semantic(
    article: Article, ad: str = "", clock: str = "09:00:00", session: str = "", current: int = 0
) -> str:
    return (
        f"<!doctype html><title>{escape(article.heading)} | Gazette</title><!-- {session} -->"
        f"<header><h1>Gazette</h1><nav>{_menu(current)}</nav></header>"
        f"<main><article><h1>{escape(article.heading)}</h1>{_text(article.paragraphs)}</article></main>"
        f"<aside>{escape(ad)}</aside><footer>{NOTICE * 3} Made at {clock}</footer>"
    )


def divisions(
    article: Article, ad: str = "", clock: str = "09:00:00", session: str = "", current: int = 0
) -> str:
    return (
        f"<!doctype html><title>Courier: {escape(article.heading)}</title><!-- {session} -->"
        f'<div id="top"><a href="/">Courier</a>{_menu(current)}</div><div class="c">'
        f"<h2>{escape(article.heading)}</h2>{_text(article.paragraphs[:2])}"
        f'<div class="ad">{escape(ad)}</div>{_text(article.paragraphs[2:])}</div>'
        f'<div class="foot">{NOTICE * 3} Made at {clock}</div>'
    )


def print_view(article: Article) -> str:
    heading = escape(article.heading)
    text = _text([*article.paragraphs, "Printed for personal use."])
    return f"<title>Print: {heading}</title><h1>{heading}</h1>{text}"


def _edited(article: Article, rng: random.Random) -> Article:
    paragraphs = [paragraph.split() for paragraph in article.paragraphs]
    for words in rng.sample(paragraphs, 2):
        words[rng.randrange(len(words))] = "amended"
    return Article(article.heading, [*map(" ".join, paragraphs), "This text was corrected on Monday."])


def pairs(articles: list[Article]) -> Iterator[Pair]:
    """One pair from each article, the kinds and the two templates in turn."""
    rng = random.Random(0)
    sentences = [paragraph[:200] for article in articles for paragraph in article.paragraphs]
    for number, article in enumerate(articles):
        ours, theirs = (semantic, divisions) if number // 12 % 2 else (divisions, semantic)
        ad, other_ad, *others = rng.sample(sentences, 8)
        heading, paragraphs = article
        page = ours(article, ad)

        def about(subject: str, text: list[str], template=ours) -> str:
            return template(Article(subject, text))

        def part(place: int, items: list[str], intro=paragraphs[0], title=heading) -> str:
            return about(title, [intro, *items, f"Page {place} of 2"])

        # A stand-in for a translation: the markup and the numbers stay, and every word changes.
        translated = [" ".join(word[::-1] for word in paragraph.split()) for paragraph in paragraphs]
        book = [*others, *paragraphs, *rng.sample(sentences, 60)]
        reprint = theirs(Article(f"What to know, part {number}", paragraphs), other_ad)
        models = [about(f"{heading} {model}", [f"About {model}.", *paragraphs]) for model in ("X10", "X20")]
        yield [
            Pair("another ad", page, ours(article, other_ad), True),
            Pair("footer clock", page, ours(article, ad, clock="17:45:31"), True),
            Pair("session id", page, ours(article, ad, session=f"{rng.getrandbits(64):x}"), True),
            Pair("navigation highlight", page, ours(article, ad, current=3), True),
            Pair("print view", page, print_view(article), True, suffix="/print"),
            Pair("small edit", page, ours(_edited(article, rng), ad), True, edited=True),
            Pair("syndicated", page, reprint, True, elsewhere=True),
            Pair("another subject", *models, False),
            Pair("short page", about(heading, paragraphs[:1]), about(heading, paragraphs[1:2]), False),
            Pair("paginated list", part(1, others[:3]), part(2, others[3:]), False),
            Pair("translation", page, about(heading, translated), False),
            Pair("chapter and book", page, about(heading, book), False),
        ][number % 12]


def changed_pairs(articles: list[Article]) -> Iterator[Pair]:
    """One pair from each article, with one change in its middle: of substance, or a remark."""
    changes = [("fact", *change) for change in FACTS] + [("remark", *change) for change in REMARKS]
    for number, (article, (kind, line, *readings)) in enumerate(zip(articles, cycle(changes))):
        page = (semantic, divisions)[number // len(changes) % 2](article)
        before = _text(article.paragraphs[2:3])
        pages = (page.replace(before, before + _text([line.format(each)]), 1) for each in readings)
        yield Pair(kind, *pages, same=kind == "remark", edited=True)
