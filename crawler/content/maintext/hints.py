"""What an element's tag, role, class and id suggest that it holds.

Hints are bits of a plain int, since an `IntFlag` would slow the walk.
"""

import re
from functools import lru_cache

from onefold.crawler.content.maintext.outline import Attributes

FURNITURE = 1  # the same on many pages: navigation, footers, notices, advertisements
CERTAIN = 2  # The name says no more than "sidebar" or the like, where "sidebar-layout" only mentions it.
MENU = 4  # furniture around the content; inside it, only when made of links
HEADER = 8  # of the site or of an article, depending on where it stands
EXTRA = 16  # captions, bylines and teasers: left out beside an article, but all that some pages have
CONTENTS = 32  # a table of contents
WIDGET = 64  # furniture even in the middle of a line
LOGO = 128
HIDDEN = 256
MAIN = 512
ARTICLE = 1024
ARTICLE_BODY = 2048
CONTENT = 4096
NOSCRIPT = 8192
APPLICATION = 16384  # where a script would put the page
REGION = 32768  # named as the content by its id, which is surer than a class
OWN = 65536  # part of the text, though it may be marked up as an aside or a header
COMMENTS = 131072  # what readers wrote, or the form for it
TEASERS = 262144  # other products or posts, shown beside this one
TOGGLE = 524288  # a button that opens a panel: a menu's, or the question of an answer
SITE = 1048576  # never about the page's subject, as an aside or a byline may be
FOOTER = 2097152  # of the site or of an article, depending on where it stands
CONTROLS = 4194304  # named like a share bar or a consent notice; it is one only if it has buttons
_CHROME = FURNITURE | CERTAIN | SITE

OF_TAG = {
    "nav": _CHROME,
    "aside": FURNITURE | CERTAIN,
    "footer": FURNITURE | CERTAIN | FOOTER,
    "dialog": _CHROME,
    "search": _CHROME,
    "button": _CHROME | WIDGET,
    "select": _CHROME | WIDGET,
    "noscript": FURNITURE | NOSCRIPT,
    "noframes": FURNITURE | NOSCRIPT,
    "menu": MENU,
    "header": HEADER,
    "figcaption": EXTRA,
    "main": MAIN,
    "article": ARTICLE,
}
_OF_ROLE = {
    **dict.fromkeys(("navigation", "contentinfo", "search", "dialog", "alertdialog", "menu"), _CHROME),
    **dict.fromkeys(("menubar", "toolbar", "tooltip", "timer"), _CHROME),
    "complementary": FURNITURE | CERTAIN,
    "tablist": MENU,  # It is not certain, since an accordion's also holds its panels.
    "banner": HEADER,
    "main": MAIN,
    "article": ARTICLE,
    "doc-toc": CONTENTS,
}
_NOTE_ROLES = frozenset(("note", "doc-footnote", "doc-endnote", "doc-endnotes", "doc-tip", "doc-notice"))

_VOCABULARY = {
    FURNITURE: "sidebar sidebars rail noprint",
    FURNITURE | FOOTER: "footer foot",
    FURNITURE | SITE: """nav navbar navigation navheader navfooter navlinks navbox
        breadcrumb breadcrumbs crumbs colophon copyright topbar toolbar
        cookiebar gdpr sharedaddy pagination pager paging prevnext printfooter skiplinks
        searchbox searchform linenumbers linenos lineno linenodiv""",
    FURNITURE | SITE | CONTROLS: "cookie cookies consent newsletter share sharing social modal popup",
    FURNITURE | SITE | WIDGET: """ad ads adv advert adverts advertisement advertising adsense adsbygoogle
        adslot adunit dfp sponsor sponsored headerlink permalink editsection editlink sronly
        visuallyhidden screenreader skiplink skipto skipnav tooltip""",
    MENU: "menu menus menubar submenu mainmenu topmenu tabs tools banner dropdown",
    HEADER: "header masthead",
    LOGO: "logo brand branding sitetitle sitename blogtitle",
    CONTENTS: "toc tableofcontents",
    EXTRA: """byline author bio caption credit credits tags meta postmeta timestamp dateline widget widgets
        gallery slideshow carousel overlay cta disclaimer promo promos teaser""",
    EXTRA | SITE: """recommended popular trending subscribe subscription signup outbrain
        taboola readmore morestories""",
    EXTRA | COMMENTS: "comment comments commentlist disqus respond",
    EXTRA | TEASERS: """related relatedposts relatedproducts recommendations recommendedproducts alsobought
        similarproducts upsell upsells crosssell crosssells crossselling recentlyviewed viewedproducts""",
    ARTICLE_BODY: """articlebody articlecontent articletext entrycontent entrybody postcontent postbody
        posttext storybody storycontent storytext newsbody newstext""",
    CONTENT: "content main maincontent article post entry story",
    APPLICATION: "app root next nuxt gatsby mount outlet",
    OWN: "footnote footnotes admonition callout buybox productinfo productdetails productmeta productsummary",
}
_OF_WORD = {word: hint for hint, words in _VOCABULARY.items() for word in words.split()}
_PLACES = """site page global main primary secondary top bottom left right side inner outer wrap wrapper
    container area bar box block section panel links list notice banner text info js id
    buttons icons slot unit"""
_ARTICLE_WORDS = frozenset(("article", "post", "entry", "story"))
_NEUTRAL = frozenset(_PLACES.split())
# A class such as "has-sidebar" or "tag-cookies" describes a state or a topic, and not the element.
_QUALIFIERS = frozenset(("has", "no", "not", "with", "without", "is", "tag", "cat", "category", "language"))
_NAMES_A_SUBJECT = re.compile(r"[.(:]|^[A-Z_-]{9,}$|(?:[a-zA-Z][-_]+[a-zA-Z][^-_]*){4}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_DISPLAYED = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_OPENING = frozenset(("aria-expanded", "aria-controls"))
_MEANINGFUL = frozenset(("role", "itemprop", "hidden", "style", "aria-hidden", *_OPENING))
_BUTTON = OF_TAG["button"]
_LONGEST_NAMES = 400
_MOST_NAMES = 32_768


def of_element(hints: int, attributes: Attributes, trust_id: bool) -> int:
    """The hints of an element, given those of its tag."""
    names = attributes.get("class")
    if names:
        hints |= OF_NAMES[names]
        if hints & OWN:
            hints = 0
    name = attributes.get("id") if trust_id else None
    if name and (of_id := OF_NAMES[name]) and not (names and "sect" in names):
        hints |= (
            0
            if _NAMES_A_SUBJECT.search(name[:_LONGEST_NAMES])
            else of_id | (REGION if of_id & CONTENT else 0)
        )
    if _MEANINGFUL.isdisjoint(attributes):
        return hints
    role = attributes.get("role")
    if role:
        hints = 0 if role in _NOTE_ROLES else hints | _OF_ROLE.get(role.lower(), 0)
    if attributes.get("itemprop") == "articleBody":
        hints |= ARTICLE_BODY
    if hints & _BUTTON == _BUTTON and role != "tab" and not _OPENING.isdisjoint(attributes):
        hints = TOGGLE
    if _is_hidden(attributes) or attributes.get("aria-hidden") == "true":
        hints |= HIDDEN
    return hints


def is_widget(attributes: Attributes) -> bool:
    """Whether an inline element is no part of the line that it stands in."""
    names = attributes.get("class")
    if names and OF_NAMES[names] & (WIDGET | TEASERS):
        return True
    return not _MEANINGFUL.isdisjoint(attributes) and _is_hidden(attributes)


def _is_hidden(attributes: Attributes) -> bool:
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    style = attributes.get("style")
    return style is not None and _NOT_DISPLAYED.search(style) is not None


class _HintsOfNames(dict[str, int]):
    """The hints in a class attribute or an id. A site uses the same few on every page."""

    def __missing__(self, names: str) -> int:
        hints = 0
        for name in names[:_LONGEST_NAMES].split():
            hints |= _of_name(name)
        if hints & (CONTENT | ARTICLE_BODY):  # "content sidebar-left" is content with a sidebar
            hints &= ~CERTAIN
        if hints & OWN:
            hints = OWN
        if len(self) >= _MOST_NAMES:
            self.clear()
        if len(names) <= _LONGEST_NAMES:
            self[names] = hints
        return hints


OF_NAMES = _HintsOfNames()


@lru_cache(maxsize=_MOST_NAMES)
def _of_name(name: str) -> int:
    words = ["nav" if word.endswith("nav") else word for word in map(str.lower, _WORD.findall(name))]
    if not words or not _QUALIFIERS.isdisjoint(words[:-1]):
        return 0
    hints = _OF_WORD.get("".join(words), 0)
    plain = True
    for word in words if not hints else ():
        hints |= _OF_WORD.get(word, 0)
        plain = plain and (word in _OF_WORD or word in _NEUTRAL) and word != "content"
    for pair in map(str.__add__, words, words[1:]):
        hints |= _OF_WORD.get(pair, 0)
    if hints & ~CONTENT == HEADER and not _ARTICLE_WORDS.isdisjoint(words):
        return OWN
    if hints & ~(CONTENT | ARTICLE_BODY | APPLICATION):
        hints &= ~(CONTENT | ARTICLE_BODY | APPLICATION)
    if not plain:  # "ad-location" may be the town of a classified, and "share-price" a fact
        return hints & ~(CONTENT | APPLICATION | SITE)
    return hints | CERTAIN if hints & FURNITURE else hints
