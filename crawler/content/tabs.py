"""Put the label of each tab above its panel, where a row of labels stands apart from the panels."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ROWS = "[role=tablist], .nav-tabs:not([role=tablist]), input[type=radio] + div, input[type=radio] + ul"
_WRAPPERS = 2  # how deep the row may be wrapped apart from its panels


def may_hold_tabs(html: str) -> bool:
    return "tablist" in html or "nav-tabs" in html or ("<label" in html and "radio" in html)


def label_panels(tree: LexborHTMLParser) -> None:
    by_id: dict[str | None, LexborNode] = {}
    for row in tree.css(_ROWS):
        tabs = row.css("[role=tab]") or row.css("[data-toggle=tab], [data-bs-toggle=tab], label[for]")
        names = [_panel_named_by(tab) for tab in tabs]
        if len(tabs) < 2 or row.css_first("[role=tabpanel],input") is not None:
            continue
        if not any(names):
            panels = _panels_after(row, len(tabs))
        elif len(set(names)) == len(tabs):
            by_id = by_id or {node.id: node for node in tree.css("[id]")}
            panels = [by_id[name] for name in names if name in by_id]
        else:  # they filter one panel
            continue
        for tab, panel in zip(tabs, panels, strict=True) if len(panels) == len(tabs) else ():
            label = tree.create_node("p")
            label.insert_child(tab.text(separator=" "))
            panel.insert_before(label, move=True)
            for child in list(tab.iter(include_text=True)):
                child.decompose(recursive=False)


def _panel_named_by(tab: LexborNode) -> str:
    attributes = tab.attributes
    target = attributes.get("data-bs-target") or attributes.get("href") or ""
    return attributes.get("aria-controls") or target.removeprefix("#")


def _panels_after(row: LexborNode, count: int) -> list[LexborNode]:
    """The elements that follow the row, or the children of the one that does."""
    for _ in range(_WRAPPERS + 1):
        if following := list(islice(_elements_after(row), count + 1)):
            return following if len(following) == count else list(following[0].iter())
        row = row.parent or row
    return []


def _elements_after(node: LexborNode) -> Iterator[LexborNode]:
    after = node.next
    while after is not None:
        if after.is_element_node:
            yield after
        after = after.next
