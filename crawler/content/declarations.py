"""What a response declares in its headers and its <head>: robots directives, relations and refreshes."""

import re

from msgspec import Struct

from onefold.crawler.content import media
from onefold.crawler.content.envelope import escape_raw_bytes
from onefold.crawler.content.links import LinkRows, relation_flags
from onefold.crawler.content.maintext.outline import Attributes, Outline
from onefold.store.records import Headers, LinkFlag

_FEED_TYPES = frozenset(("application/rss+xml", "application/atom+xml", "application/rdf+xml"))
_STEPS = frozenset(("next", "prev", "previous"))
_LINK_VALUE = re.compile(r'<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]|\\.)*+")*+)')
_LINK_PARAMETER = re.compile(r';\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*+))')
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d*+)[\d.]*+(?:$|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*))", re.I | re.S
)
_DIRECTIVES_WITH_VALUES = frozenset(
    ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
)
_AGENT_PREFIX = re.compile(r"\s*+([\w*-]++)\s*+:")
_VALUE = re.compile(r":\s*+[\w-]*+")
_WORD = re.compile(r"[\w-]+")


class Refresh(Struct, frozen=True):
    seconds: int
    target: str | None  # None when the page reloads itself
    is_conditional: bool = False  # it depends on whether scripts run


class Declarations(Struct):
    noindex: bool = False
    nofollow: bool = False
    canonicals: list[str] = []
    refresh: Refresh | None = None
    alternates: list[tuple[str, str]] = []  # each hreflang with its href
    language: str = ""  # by Content-Language
    named: dict[str, str] = {}  # the content of each <meta>, by its name or property in lower case

    @property
    def canonical(self) -> str | None:
        """Declarations that contradict each other declare nothing."""
        return self.canonicals[0] if len(set(self.canonicals)) == 1 else None


def declared_in_headers(headers: Headers, agent: str, links: LinkRows) -> Declarations:
    declared = Declarations()
    for key, value in headers:
        name = key.lower()
        if name == "x-robots-tag":
            _obey(declared, _directives_for(agent, value))
        elif name == "link":
            for href, parameters in _LINK_VALUE.findall(escape_raw_bytes(value)):
                pairs = reversed(_LINK_PARAMETER.findall(parameters))
                attributes: Attributes = {key.lower(): quoted or bare for key, quoted, bare in pairs}
                if "anchor" not in attributes:  # With an anchor, the header speaks of another resource.
                    _relate(declared, href, attributes, links, in_head=True)
        elif name == "content-language":
            declared.language = value
        elif name == "refresh":
            declared.refresh = _refresh(escape_raw_bytes(value), links) or declared.refresh
    return declared


def add_declared_in_page(declared: Declarations, page: Outline, agent: str, links: LinkRows) -> None:
    for number, attributes in enumerate(page.metas):
        if href := attributes.get("href"):
            _relate(declared, href, attributes, links, in_head=number < page.head_metas)
        elif content := attributes.get("content"):
            name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop") or ""
            name = name.strip().lower()
            if name in ("robots", agent):
                _obey(declared, content)
            elif name:
                declared.named.setdefault(name, content)
            is_open = declared.refresh is None or declared.refresh.is_conditional
            header = (attributes.get("http-equiv") or "").lower()
            if header == "content-language":
                declared.language = content
            elif header == "refresh" and is_open:
                in_noscript = number in page.noscript_metas
                declared.refresh = _refresh(content, links, in_noscript=in_noscript) or declared.refresh


def _relate(
    declared: Declarations, href: str, attributes: Attributes, links: LinkRows, *, in_head: bool
) -> None:
    relations = (attributes.get("rel") or "").lower().split()
    media_type = (attributes.get("type") or "").strip().lower()
    is_feed = "alternate" in relations and media_type in _FEED_TYPES
    if "alternate" in relations and (language := attributes.get("hreflang")):
        declared.alternates.append((language, href))
    if "canonical" in relations:
        # In the body, anyone who can post a comment could have written it.
        if in_head and (target := links.resolve(href)):
            declared.canonicals.append(target)
    elif is_feed or ("sitemap" in relations and media_type.endswith("xml")):
        links.add(href, LinkFlag.SITEMAP)
    elif not _STEPS.isdisjoint(relations) or ("alternate" in relations and attributes.get("hreflang")):
        links.add(href, relation_flags(relations, attributes))
    elif "alternate" in relations and media_type == media.PDF:
        links.add(href, LinkFlag.FURNITURE)


def _directives_for(agent: str, value: str) -> str:
    """The parts of an X-Robots-Tag meant for us. A prefix such as "otherbot:" holds until the next."""
    ours, applies = [], True
    for part in value.lower().split(","):
        prefix = _AGENT_PREFIX.match(part)
        if prefix and prefix[1] not in _DIRECTIVES_WITH_VALUES:
            applies = prefix[1] in (agent, "*", "robots")
            part = part[prefix.end() :]
        if applies:
            ours.append(part)
    return ",".join(ours)


def _obey(declared: Declarations, directives: str) -> None:
    # The "none" of "max-image-preview: none" is a value, and not the directive.
    words = _WORD.findall(_VALUE.sub("", directives.lower()))
    declared.noindex |= "noindex" in words or "none" in words
    declared.nofollow |= "nofollow" in words or "none" in words


def _refresh(value: str, links: LinkRows, *, in_noscript: bool = False) -> Refresh | None:
    """The HTML standard's "shared declarative refresh steps"."""
    match = _REFRESH.match(value)
    if match is None:
        return None
    href = match[2] or ""
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0]
    seconds = int(match[1].lstrip("0")[:9] or 0)
    return Refresh(seconds, links.locate(href) if href.strip() else None, in_noscript)
