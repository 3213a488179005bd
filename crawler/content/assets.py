"""Find the images, styles, scripts, fonts and media that a page or a style sheet loads."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

_SOURCES = {
    "img": ("src", "data-src"),
    "script": ("src",),
    "source": ("src",),
    "track": ("src",),
    "audio": ("src",),
    "video": ("src", "poster"),
    "embed": ("src",),
    "object": ("data",),
    "input": ("src",),
    "image": ("href", "xlink:href"),
    "use": ("href", "xlink:href"),
}
_SELECTOR = f":is({','.join(_SOURCES)},link,style,[style],[background])"
_LOADED_RELATIONS = frozenset(
    ("stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon", "manifest")
) | {"preload", "modulepreload"}
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_CSS_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z)|@namespace[^;]*+
    |\burl\(\s*+(?P<url>{_STRING}|(?:[^\s()\\]|\\[0-9a-f]{{1,6}}\s?|\\.)*+)
    |@import\s*+(?P<imported>{_STRING})
    |(?P<set>image-set\()|(?P<end>[;}}]|type\()|(?P<string>{_STRING})""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))")


def assets_of_page(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(_SELECTOR):
        tag, attributes = node.tag or "", node.attributes
        names = (*_SOURCES.get(tag, ()), "background")
        if tag == "link" and not _LOADED_RELATIONS.isdisjoint((attributes.get("rel") or "").lower().split()):
            names = ("href",)
        yield from (href for name in names if (href := attributes.get(name)) and not href.startswith("#"))
        for name in ("srcset", "data-srcset", "imagesrcset"):
            yield from srcset_addresses(attributes.get(name) or "")
        yield from assets_of_style(attributes.get("style") or "")
        if tag == "style":
            yield from assets_of_style(node.text())


def srcset_addresses(srcset: str) -> list[str]:
    return [url.rstrip(",") for url in _CANDIDATE.findall(srcset.strip(", \t\r\n"))]


def assets_of_style(css: str) -> Iterator[str]:
    in_image_set = False
    for token in _CSS_TOKEN.finditer(css):
        kind = token.lastgroup
        if kind in ("set", "end"):
            in_image_set = kind == "set"
        elif kind in ("url", "imported") or (kind == "string" and in_image_set):
            href = token[kind]
            if href.startswith(("'", '"')):
                href = href[1:].removesuffix(href[0])
            if href and not href.startswith(("#", "data:")):
                yield _CSS_ESCAPE.sub(_unescape, href)


def _unescape(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
