"""The kinds of element that the walk tells apart, by the parser's number for each tag."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.maintext import hints

# Kinds of element. Those from LINE on begin and end a block.
TEXT, INLINE, SPAN, LINK, SKIP, GAP, SCRIPT, META, NOTED, BREAK = range(10)
LINE, CELL, TERM, BOX, ROW, LIST, HEADING, PRE = range(10, 18)
_TAGS = {
    INLINE: """b i em strong code tt var kbd samp sub sup u s q cite abbr dfn mark font big wbr bdi bdo nobr
        del strike ruby picture html tbody thead tfoot""",
    SPAN: "span small ins",
    LINK: "a",
    SKIP: "style template noembed noframes datalist rp source track param path desc annotation-xml",
    GAP: "embed video audio canvas meter progress",
    SCRIPT: "script",
    META: "meta link base",
    NOTED: "head title img input time rt area frame iframe",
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
_SKIP_BY_NAME = frozenset(("annotation", "metadata"))
_NAMED_BY_SUBJECT = frozenset(("section", "li", "dt", "dd", "tr", "dl", *_TAGS[HEADING].split()))


def _number_tags() -> tuple[dict[int, int], dict[int, tuple[str, int, bool]]]:
    """Each tag's kind, and its name, hints and whether its id may be a hint, by the parser's number."""
    sample = LexborHTMLParser("text<!-- comment -->")
    assert sample.body is not None
    text, comment = sample.body.iter(include_text=True)
    kinds = {text.tag_id: TEXT, comment.tag_id: SKIP}
    traits = {}
    for kind, tags in _TAGS.items():
        for tag in tags.split():
            number = sample.create_node(tag).tag_id
            kinds[number] = kind
            traits[number] = (tag, hints.OF_TAG.get(tag, 0), tag not in _NAMED_BY_SUBJECT)
    return kinds, traits


KINDS, TRAITS = _number_tags()
OF_UNKNOWN_TAG = ("span", 0, True)


def kind_by_name(node: LexborNode) -> int:
    tag = node.tag or ""
    if tag in _SKIP_BY_NAME:
        return SKIP
    return LINE if tag == "text" else SPAN  # <text> is a label in a drawing
