"""The owner's word on what a page's text is: the rules in `crawl.content`, and marks in the page itself."""

import re
from functools import lru_cache

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from onefold.crawler.settings import ContentRule
from onefold.dedup.urls.patterns import Patterns
from onefold.store.errors import UsageError

_SWITCH = re.compile(r"\s*google(off|on)\s*:\s*(?:index|all)\b")
_IGNORED = "data-pagefind-ignore"
_patterns = lru_cache(maxsize=1024)(Patterns)


class Cuts(Struct, frozen=True):
    """All the rules for one URL together."""

    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    links_only: bool = False


NO_CUTS = Cuts()


def check_rule(rule: ContentRule) -> None:
    Patterns(rule.urls)
    if not (rule.keep or rule.drop or rule.links_only):
        raise UsageError("A rule does nothing. Give it keep, drop or links_only.")
    for selector in (*rule.keep, *rule.drop):
        if not _is_selector(selector):
            advice = 'Write one such as "#product" or "div.related".'
            raise UsageError(f"{selector!r} is not a CSS selector. {advice}")


def _is_selector(text: str) -> bool:
    """Another selector is put after it, since CSS forgives a bracket that is left open at the very end."""
    try:
        return bool(LexborHTMLParser("").css(f"{text},html"))
    except SelectolaxError:
        return False


def cuts_for(url: str, rules: tuple[ContentRule, ...]) -> Cuts:
    if not rules:
        return NO_CUTS
    rules = tuple(rule for rule in rules if not rule.urls or _patterns(rule.urls).matches(url))
    return Cuts(
        keep=tuple(selector for rule in rules for selector in rule.keep),
        drop=tuple(selector for rule in rules for selector in rule.drop),
        links_only=any(rule.links_only for rule in rules),
    )


def cut(tree: LexborHTMLParser, text: str, cuts: Cuts) -> tuple[LexborNode | None, bool]:
    """Take what is not to be read out of a page's body.

    Returns an element that holds it, and whether the rest was named as the main text.
    """
    body = tree.body
    drop = (*cuts.drop, f"[{_IGNORED}]") if _IGNORED in text else cuts.drop
    has_switches = "googleoff" in text
    if body is None or not (cuts.keep or drop or has_switches):
        return None, False
    # Everything is matched before anything moves, since a selector may depend on its neighbours.
    kept = _matches(tree, body, cuts.keep)
    dropped = _matches(tree, body, drop) + (_switched_off(tree, body) if has_switches else [])
    unread = tree.create_node("div")
    if kept:
        outermost = _outermost(kept, within=dropped)
        for node in list(body.iter(include_text=True)):
            unread.insert_child(node, move=True)
        for node in outermost:
            division = tree.create_node("div")  # keeps its words from those of the next
            body.insert_child(division, move=True)
            division.insert_child(node, move=True)
    for node in dropped:
        node.insert_before(" ")
        unread.insert_child(node, move=True)
    return unread, bool(kept)


def _matches(tree: LexborHTMLParser, body: LexborNode, selectors: tuple[str, ...]) -> list[LexborNode]:
    """The matching elements in order. A match of the whole page gives the children of its body."""
    found = list({node.mem_id: node for node in tree.css(",".join(selectors))}.values()) if selectors else []
    if any(node.tag in ("html", "body") for node in found):
        return list(body.iter(include_text=True))
    return [node for node in found if not _is_of_head(node)]


def _outermost(nodes: list[LexborNode], within: list[LexborNode]) -> list[LexborNode]:
    """Those of the nodes that lie in no other, nor in any of `within`."""
    holders = {node.mem_id for node in (*nodes, *within)}
    return [node for node in nodes if holders.isdisjoint(_ancestors(node))]


def _switched_off(tree: LexborHTMLParser, body: LexborNode) -> list[LexborNode]:
    """The nodes from each googleoff comment up to the next googleon, which may lie in another element."""
    root = tree.root or body
    root = root.parent or root  # a comment may stand before <html>
    switches = {
        node.mem_id: (node, found[1] == "off")
        for node in root.traverse(include_text=True)
        if node.is_comment_node and (found := _SWITCH.match(node.comment_content or ""))
    }
    holders = {body.mem_id, *_ancestors(body)}.union(*(_ancestors(node) for node, _ in switches.values()))
    found_off, is_off, ahead = [], False, [root]
    while ahead:
        node = ahead.pop()
        if node.mem_id in switches:
            is_off = switches[node.mem_id][1]
        elif node.mem_id in holders:
            ahead += reversed(list(node.iter(include_text=True)))
        elif is_off and not _is_of_head(node):
            found_off.append(node)
    return found_off


def _is_of_head(node: LexborNode) -> bool:
    return "head" in (node.tag, node.parent and node.parent.tag)


def _ancestors(node: LexborNode) -> list[int]:
    ancestors = []
    while (parent := node.parent) is not None:
        ancestors.append(parent.mem_id)
        node = parent
    return ancestors
