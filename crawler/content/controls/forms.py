"""Where menus and forms lead when a visitor only chooses and clicks."""

import re
from collections.abc import Iterator
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from onefold.crawler.content.controls.scripts import is_address, jumps_in
from onefold.crawler.content.maintext.outline import Attributes, Hyperlink

# Such a menu gives other views of the same page, sets a preference or offers commands.
_OTHER_VIEW = re.compile(r"sort|order|limit|page|theme|view|display|lang|locale|version", re.IGNORECASE)
_VIEW = re.compile(
    r"sort|order|limit|per.?page|size|currency|quantity|qty|theme|style|view|display|action|\b(?:do|op|cmd)\b",
    re.IGNORECASE,
)
_CHOSEN = ":is(main,article,[role=main]) form :is(option[selected],input[type=radio][checked])"
_ONE_TIME = re.compile(r"csrf|xsrf|token|nonce|^_method$|^__VIEWSTATE", re.IGNORECASE)
_BUTTONS = frozenset(("submit", "image"))
_PASSIVE = frozenset(("hidden", "button", "reset"))
_MOST_BUTTONS = 50
_MOST_FIELDS = 30
_HANDLER_CHARACTERS = 300

Field = tuple[str, str]


def menu_links(select: LexborNode) -> Iterator[Hyperlink]:
    """The options whose values are addresses, or that the menu's script makes addresses of."""
    attributes = select.attributes
    if _is_view(attributes):
        return
    handler = (attributes.get("onchange") or "")[:_HANDLER_CHARACTERS]
    for value, option in _options(select):
        hrefs = [jump.href for jump in jumps_in(handler, value)] or ([value] if is_address(value) else [])
        yield from (control(href, option) for href in hrefs)


def form_links(form: LexborNode) -> Iterator[Hyperlink]:
    """What a GET form asks for, if it has nothing to fill in and one menu at most."""
    attributes = form.attributes
    if (attributes.get("method") or "get").lower() in ("post", "dialog"):
        return
    fields, buttons, menus = list[Field](), list[LexborNode](), list[LexborNode]()
    for node in form.css("input,button,select,textarea"):
        name, kind = node.attributes.get("name"), _kind_of(node)
        if "disabled" in node.attributes:
            continue
        if kind in _BUTTONS:
            buttons.append(node)
        elif kind == "select":
            menus.append(node)
        elif kind not in _PASSIVE or len(fields) > _MOST_FIELDS or _ONE_TIME.search(name or ""):
            return
        elif kind == "hidden" and name:
            fields.append((name, node.attributes.get("value") or ""))
    action = attributes.get("action") or ""
    if not menus:
        for button in buttons[:_MOST_BUTTONS]:
            own = button.attributes
            if (own.get("formmethod") or "get").lower() == "get":
                pressed = [(name, own.get("value") or "")] if (name := own.get("name")) else []
                link = control(_asked(own.get("formaction") or action, fields + pressed), button)
                link.attributes = attributes | own
                yield link
    elif len(menus) == 1 and (name := menus[0].attributes.get("name")) and not _is_view(menus[0].attributes):
        for value, option in _options(menus[0]):
            if not is_address(value):  # The label is the button's, since that says what the form does.
                yield control(_asked(action, [*fields, (name, value)]), buttons[0] if buttons else option)


def choices_in(tree: LexborHTMLParser) -> Iterator[Field]:
    """What the menus and radio buttons of the content are set to, which may be all that names a variant."""
    for node in tree.css(_CHOSEN):
        field = node
        while field.tag in ("option", "optgroup") and field.parent is not None:
            field = field.parent
        name = field.attributes.get("name")
        if name and not _is_view(field.attributes, _OTHER_VIEW) and (label := _label(node)):
            yield name, label


def control(href: str, node: LexborNode) -> Hyperlink:
    """An element that is no <a>, as a link that lies in no block."""
    return Hyperlink(href, _label(node), -1, -1, node.attributes)


def _label(node: LexborNode) -> str:
    names = ("value", "aria-label", "title", "alt")
    text = node.text(separator=" ").strip() or next(filter(None, map(node.attributes.get, names)), "")
    return " ".join(text[:400].split())


def _kind_of(field: LexborNode) -> str:
    if field.tag in ("select", "textarea"):
        return field.tag
    return (field.attributes.get("type") or ("submit" if field.tag == "button" else "text")).lower()


def _is_view(menu: Attributes, names: re.Pattern[str] = _VIEW) -> bool:
    return names.search(f"{menu.get('name') or ''} {menu.get('id') or ''}") is not None


def _options(select: LexborNode) -> Iterator[tuple[str, LexborNode]]:
    for option in select.css("option:not([disabled])"):
        attributes = option.attributes
        address = attributes.get("data-url") or attributes.get("data-href")
        value = address or attributes.get("value", option.text())
        if value and value.strip() not in ("", "#", "-1"):  # those stand for "Choose one"
            yield value.strip(), option


def _asked(action: str, fields: list[Field]) -> str:
    """The fields replace the action's query."""
    path = action.partition("#")[0].partition("?")[0]
    return f"{path}?{urlencode(fields)}" if fields else path
