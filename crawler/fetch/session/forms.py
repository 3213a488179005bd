"""Finds a page's forms, and fills one in as a browser would."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from onefold.crawler.fetch.client import content_of
from onefold.crawler.messages import Response
from onefold.dedup.urls.keys import resolve
from onefold.store.records import header

_PAGE_BYTES = 2**20
_FORM = re.compile(rb"<form", re.IGNORECASE)
_PASSWORD = re.compile(rb"=\s?[\"']?password\b", re.IGNORECASE)
_CONTROLS = "input, button, select, textarea"
_KIND_BY_TAG = {"button": "submit", "select": "select"}
_NEVER_SENT = ("button", "reset", "file")
_BUTTONS = ("submit", "image")


class Control(NamedTuple):
    name: str  # empty only for a button
    kind: str  # an input's type
    value: str | None  # None if a browser would not send it


class Form(NamedTuple):
    action: str | None  # None if it is no web address
    method: str
    encoding: str
    controls: list[Control]

    @property
    def names(self) -> set[str]:
        return {control.name for control in self.controls}

    @property
    def typed(self) -> list[str]:
        """The names of the fields that a person types into."""
        untyped = ("hidden", "checkbox", "radio", "select", *_BUTTONS, *_NEVER_SENT)
        return list(dict.fromkeys(control.name for control in self.controls if control.kind not in untyped))

    @property
    def passwords(self) -> int:
        return sum(control.kind == "password" for control in self.controls)

    def filled(self, fields: Mapping[str, str]) -> bytes:
        """The body of its request, with those of `fields` that it has, had its first button been pressed."""
        button = next((control for control in self.controls if control.kind in _BUTTONS), None)
        pairs = [
            (control.name, control.value)
            for control in self.controls
            if control.value is not None and control.name not in fields and control.kind not in _BUTTONS
        ]
        if button and button.name and button.name not in fields:
            point = [(f"{button.name}.x", "1"), (f"{button.name}.y", "1")]
            pairs += point if button.kind == "image" else [(button.name, button.value or "")]
        pairs += ((name, value) for name, value in fields.items() if name in self.names)
        return urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace").encode()


def password_forms(response: Response) -> list[Form]:
    """Few pages have one, and the others are not parsed."""
    forms = forms_in(response, _PASSWORD)
    return [form for form in forms if form.passwords == 1]  # two would set a new one


def forms_in(response: Response, sign: re.Pattern[bytes] = _FORM) -> list[Form]:
    content_type = header(response.headers, "content-type") or "text/html"
    content = content_of(response, _PAGE_BYTES) if "html" in content_type.lower() else b""
    if not sign.search(content):
        return []
    encoding, text = html_to_unicode(content_type, content)
    page = LexborHTMLParser(text)
    stated = page.css_first("base[href]")
    base = (stated and resolve(response.url, stated.attributes["href"] or "")) or response.url
    forms = []
    for form in page.css("form"):
        action = (form.attributes.get("action") or "").strip()
        method = (form.attributes.get("method") or "get").strip().lower()
        accepted = (form.attributes.get("accept-charset") or encoding).lower()
        sent_as = "utf-8" if "utf" in accepted else encoding
        target = resolve(base, action) if action else response.url
        forms.append(Form(target, method, sent_as, list(_controls_of(form, page))))
    return forms


def _controls_of(form: LexborNode, page: LexborHTMLParser) -> Iterator[Control]:
    outside = [node for node in page.css("[form][name]") if node.attributes["form"] == form.id]
    for node in [*(node for node in form.css(_CONTROLS) if "form" not in node.attributes), *outside]:
        attributes = node.attributes
        kind = (attributes.get("type") or _KIND_BY_TAG.get(node.tag or "", "text")).lower()
        is_sent = "disabled" not in attributes and kind not in _NEVER_SENT
        if (name := attributes.get("name") or "") or kind in _BUTTONS:
            yield Control(name, kind, _value_of(node, kind) if is_sent else None)


def _value_of(node: LexborNode, kind: str) -> str | None:
    if node.tag == "textarea":
        return node.text()
    if node.tag == "select":
        option = node.css_first("option[selected]") or node.css_first("option")
        return option.attributes.get("value", option.text(strip=True)) if option else None
    if kind in ("checkbox", "radio"):
        return node.attributes.get("value") or "on" if "checked" in node.attributes else None
    return node.attributes.get("value") or ""
