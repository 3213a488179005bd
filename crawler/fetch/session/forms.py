"""Finds a page's forms, and the controls that HTML's rules assign to each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode, resolve_encoding

from onefold.crawler.fetch.client import content_of
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import resolve
from onefold.store.records import header

BUTTONS = ("submit", "image")
_NOT_TYPED = ("hidden", "checkbox", "radio", "select", "file", *BUTTONS)
_PAGE_BYTES = 2**20
_FORM = re.compile(rb"<form", re.IGNORECASE)
_PASSWORD = re.compile(rb"=\s*+[\"']?password\b", re.IGNORECASE)
_TAGS = re.compile(r"<(?:/form|form|input|button|select|textarea)(?=[\s/>])", re.IGNORECASE)
_MARKS = re.compile(r" onefold-at=\d+ |<template onefold-at=\d+></template>")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACES = re.compile(r"\s+", re.ASCII)


class Target(NamedTuple):
    """Where a form is sent, and how."""

    action: str | None  # None if it is no web address
    method: str
    enctype: str


class Control(NamedTuple):
    name: str  # empty only for a button
    kind: str  # an input's type
    values: list[str]  # what a browser would send for it untouched
    target: Target | None  # Only a button has one.
    is_shown: bool


class Form(NamedTuple):
    target: Target
    encoding: str
    controls: list[Control]

    @property
    def names(self) -> set[str]:
        return {control.name for control in self.controls}

    @property
    def typed(self) -> list[str]:
        """The names of the fields that a person types into."""
        return list(dict.fromkeys(each.name for each in self.controls if each.kind not in _NOT_TYPED))

    @property
    def passwords(self) -> int:
        """Counts the password fields. A hidden one beside a visible one is a decoy, and does not count."""
        shown = [control.is_shown for control in self.controls if control.kind == "password"]
        return sum(shown) or len(shown)


def password_forms(response: Response) -> list[Form]:
    """Finds the forms that ask for one password. A page is parsed only if it has such a field."""
    forms = forms_in(response, _PASSWORD)
    # A form with two password fields sets a new password.
    return [form for form in forms if form.passwords == 1]


def forms_in(response: Response, sign: re.Pattern[bytes] = _FORM) -> list[Form]:
    content_type = header(response.headers, "content-type") or "text/html"
    content = content_of(response, _PAGE_BYTES) if "html" in content_type.lower() else b""
    if not sign.search(content):
        return []
    encoding, text = html_to_unicode(content_type, content)
    page = LexborHTMLParser(_TAGS.sub(_marked, text))
    stated = page.css_first("base[href]")
    base = (stated and resolve(response.url, stated.attributes["href"] or "")) or response.url

    def target_of(form: LexborNode, button: LexborNode | None = None) -> Target:
        own = button.attributes if button else {}
        action, method, enctype = (
            (own.get(f"form{name}", form.attributes.get(name)) or "").strip() for name in Target._fields
        )
        return Target(resolve(base, action) if action else response.url, method.lower(), enctype.lower())

    forms = []
    for form, nodes in _owned(page):
        sent_as = _encoding_of(form, encoding)
        controls = [
            Control(name, kind, _values_of(node, kind), target, _is_shown(node))
            for node in nodes
            for name, kind in [(_unmarked(node.attributes.get("name")), _kind_of(node))]
            for target in [target_of(form, node) if kind in BUTTONS else None]
            if kind in BUTTONS or (name and kind not in ("button", "reset"))
        ]
        forms.append(Form(target_of(form), sent_as, controls))
    return forms


def _marked(tag: re.Match[str]) -> str:
    """Adds its offset to a tag. The parsed tree forgets where `</form>` stood, and may move a control."""
    if tag[0].startswith("</"):
        return f"<template onefold-at={tag.start()}></template>{tag[0]}"
    return f"{tag[0]} onefold-at={tag.start()} "


def _unmarked(text: str | None) -> str:
    """Removes the offsets that `_marked` put into a value which only looked like a tag."""
    return _MARKS.sub("", text or "")


def _owned(page: LexborHTMLParser) -> Iterator[tuple[LexborNode, list[LexborNode]]]:
    """Yields each form with its controls.

    A form that a table or a stray end tag closed early still owns every control up to `</form>`.
    """
    nodes = [node for node in page.css("[onefold-at]") if (node.attributes["onefold-at"] or "").isdecimal()]
    by_id = {node.id: node for node in reversed(page.css("[id]"))}
    owners: dict[int, LexborNode | None] = {}
    open_form = None
    for node in sorted(nodes, key=lambda node: int(node.attributes["onefold-at"] or 0)):
        if node.tag in ("form", "template"):
            open_form = node if node.tag == "form" else None
        elif "form" in node.attributes:
            owners[node.mem_id] = by_id.get(node.attributes["form"])
        else:
            owners[node.mem_id] = open_form or next((up for up in _upwards(node) if up.tag == "form"), None)
    controls: dict[int, list[LexborNode]] = {}
    for node in nodes:
        if owner := owners.get(node.mem_id):
            controls.setdefault(owner.mem_id, []).append(node)
    return ((form, controls.get(form.mem_id, [])) for form in nodes if form.tag == "form")


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _encoding_of(form: LexborNode, of_page: str) -> str:
    labels = (form.attributes.get("accept-charset") or "").replace(",", " ").split()
    encoding: str = next(filter(None, map(resolve_encoding, labels)), of_page)
    return "utf-8" if "utf" in encoding else encoding


def _kind_of(node: LexborNode) -> str:
    stated = (node.attributes.get("type") or "").lower()
    if node.tag == "button":
        if stated in ("button", "reset", "submit"):
            return stated
        return "button" if "commandfor" in node.attributes else "submit"
    return (stated or "text") if node.tag == "input" else node.tag or ""


def _is_shown(node: LexborNode) -> bool:
    return not any(
        "hidden" in each.attributes or _NOT_DISPLAYED.search(each.attributes.get("style") or "")
        for each in (node, node.parent or node)
    )


def _is_disabled(node: LexborNode) -> bool:
    """A disabled fieldset disables all but its first legend, and a disabled optgroup its options."""
    inner = None
    for each in _upwards(node):
        if "disabled" in each.attributes and (inner is None or each.tag in ("fieldset", "optgroup")):
            legend = next((child for child in each.iter() if child.tag == "legend"), None)
            if not (inner and legend and inner.mem_id == legend.mem_id):
                return True
        inner = each
    return False


def _values_of(node: LexborNode, kind: str) -> list[str]:
    attributes = node.attributes
    value = _unmarked(attributes.get("value"))
    # A disabled button counts too, since scripts enable it once the fields are filled in.
    if kind in BUTTONS:
        return [value if "value" in attributes or node.tag == "button" else "Submit"]
    if _is_disabled(node):
        return []
    if kind == "textarea":
        return [_unmarked(node.text())]
    if kind == "select":
        return [_value_of(option) for option in _selected(node) if not _is_disabled(option)]
    if kind in ("checkbox", "radio"):
        return [value if "value" in attributes else "on"] if "checked" in attributes else []
    return [value if kind == "hidden" else value.replace("\r", "").replace("\n", "")]


def _selected(select: LexborNode) -> list[LexborNode]:
    options = select.css("option")
    chosen = [option for option in options if "selected" in option.attributes]
    if "multiple" in select.attributes:
        return chosen
    is_drop_down = (select.attributes.get("size") or "").strip() in ("", "0", "1")
    return chosen[-1:] or [option for option in options if is_drop_down and not _is_disabled(option)][:1]


def _value_of(option: LexborNode) -> str:
    return _unmarked(option.attributes.get("value", _SPACES.sub(" ", option.text()).strip(" ")))
