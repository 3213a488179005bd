"""What the walk needs to know of each tag, by the parser's number for it."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints

# The kinds of element are plain numbers, since an enum would slow the walk. From LINE on, they end a block.
INLINE, SPAN, LINK, SKIP, GAP, NOTED, BREAK, LINE, CELL, TERM, BOX, ROW, LIST, HEADING, PRE = range(15)
_TAGS = {
    INLINE: """b i em strong code tt var kbd samp sub sup u s q cite abbr dfn mark font big wbr bdi bdo nobr
        del strike ruby picture html tbody thead tfoot""",
    SPAN: "span small ins object",
    LINK: "a",
    SKIP: "style template noembed noframes datalist rp source track param path desc annotation-xml",
    GAP: "embed canvas meter progress",
    NOTED: "head title base meta link script img video audio input time rt area frame iframe",
    BREAK: "br hr",
    LINE: "li dd caption summary legend label option optgroup",
    CELL: "td th",
    ROW: "tr",
    TERM: "dt",
    BOX: """body div p section article main nav aside header footer menu dir form fieldset figure
        figcaption address center details dialog search hgroup button select noscript marquee""",
    LIST: "ul ol dl table blockquote",
    HEADING: "h1 h2 h3 h4 h5 h6",
    PRE: "pre textarea listing xmp plaintext",
}
_NAMED_BY_SUBJECT = frozenset(("section", "li", "dt", "dd", "tr", "dl", *_TAGS[HEADING].split()))

# What makes an element notable: its tag alone, or one of the attributes that are watched for its tag.
_NOTABLE = "form select object embed iframe input option s del strike sup sub meter progress ol i img h1"
_WATCHED = frozenset(("id", "style", "onclick", "data-href", "data-url", "data-link", "hx-get"))
_ALSO_WATCHED = {"a": {"name"}, "source": {"srcset"}, "link": set(), "area": set(), "base": set()}

Traits = tuple[int, str, int, bool, frozenset[str] | None]
"""A tag's kind, name and hints, whether its id may be a hint, and the attributes that are watched.

The last is None for a tag that is always notable.
"""


def _traits(kind: int, tag: str) -> Traits:
    watched = _WATCHED.union(_ALSO_WATCHED.get(tag, ("href", "aria-label", "title")))
    is_notable = tag in _NOTABLE.split()
    return kind, tag, hints.OF_TAG.get(tag, 0), tag not in _NAMED_BY_SUBJECT, None if is_notable else watched


def _traits_by_number() -> dict[int, Traits]:
    sample = LexborHTMLParser("text<!-- comment -->")
    assert sample.body is not None
    traits = {node.tag_id: _traits(SKIP, "") for node in sample.body.iter(include_text=True)}
    for kind, tags in _TAGS.items():
        traits |= {sample.create_node(tag).tag_id: _traits(kind, tag) for tag in tags.split()}
    return traits


TRAITS = _traits_by_number()
_OF_UNKNOWN_TAG = _traits(SPAN, "span")
# The parser has no fixed numbers for these tags of drawings and formulas. <text> is a label in a drawing.
_BY_NAME = {"annotation": _traits(SKIP, ""), "metadata": _traits(SKIP, ""), "text": _traits(LINE, "span")}


def traits_of(node: LexborNode) -> Traits:
    return TRAITS.get(node.tag_id) or _BY_NAME.get(node.tag or "", _OF_UNKNOWN_TAG)
