"""Put in place what a browser shows of a page's <template> elements."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_SHADOW_ROOTS = "template[shadowrootmode],template[shadowroot]"
_CONDITIONAL = "template[x-if],template[v-if],template[v-else-if],template[v-else]"


def fill_templates(tree: LexborHTMLParser) -> None:
    _place_streamed_parts(tree)
    roots = tree.css(_SHADOW_ROOTS)
    while roots:
        roots += _attach_shadow(roots.pop())
    for template in tree.css(_CONDITIONAL):
        _place_hidden(template, tree)


def _place_hidden(template: LexborNode, tree: LexborHTMLParser) -> None:
    """A script shows it when its condition holds, as when a panel is opened."""
    for content in template.template_fragments()[:1]:
        box = tree.create_node("div")
        box.attrs["hidden"] = ""
        for child in list(content.iter(include_text=True)):
            box.insert_child(child, move=True)
        template.insert_before(box, move=True)


def _attach_shadow(template: LexborNode) -> list[LexborNode]:
    """Show a declarative shadow root, with its host's children in its slots. Returns the roots inside it."""
    host, fragments = template.parent, template.template_fragments()
    if host is None or not fragments:  # in a drawing, <template> is just an unknown element
        return []
    shadow = fragments[0]
    inner = shadow.css(_SHADOW_ROOTS)
    slots = {slot.attributes.get("name") or "": slot for slot in reversed(shadow.css("slot"))}
    filled = set()
    for child in list(host.iter(include_text=True)):
        name = (child.attributes.get("slot") or "") if child.is_element_node else ""
        if name not in slots or child.tag == "template" or (name not in filled and child.is_empty_text_node):
            continue
        if name not in filled:  # what a slot holds itself is shown only while it is empty
            filled.add(name)
            for fallback in list(slots[name].iter(include_text=True)):
                fallback.decompose(recursive=False)
        slots[name].insert_child(child, move=True)
    _move_children(shadow, before=template)
    return inner


def _place_streamed_parts(tree: LexborHTMLParser) -> None:
    """A streaming server sends a slow part last, hidden, with a script that moves it to its marker.

    The part "S:1" belongs at the template "B:1" or "P:1", and replaces what stands in for it there.
    """
    markers = {node.id: node for node in tree.css("template[id]")}
    for part in tree.css('[hidden][id*="S:"]') if markers else ():
        prefix, _, number = (part.id or "").rpartition("S:")
        stands_in = markers.pop(f"{prefix}B:{number}", None)
        marker = stands_in or markers.pop(f"{prefix}P:{number}", None)
        if marker is None or _is_inside(marker, part):
            continue
        while stands_in and (node := stands_in.next) is not None and node.comment_content != "/$":
            node.decompose(recursive=False)
        _move_children(part, before=marker)


def _is_inside(node: LexborNode | None, outer: LexborNode) -> bool:
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None


def _move_children(parent: LexborNode, *, before: LexborNode) -> None:
    for child in list(parent.iter(include_text=True)):
        before.insert_before(child, move=True)
