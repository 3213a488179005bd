"""Builds the request body that a browser sends when a form is filled in and submitted."""

import re
import secrets
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from onefold.crawler.fetch.session.forms import BUTTONS, Control, Form, Target

_LINE_END = re.compile(r"\r\n?|\n")
_UNQUOTABLE = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class Submission(NamedTuple):
    target: Target
    content_type: str
    body: bytes


class _FormEntry(NamedTuple):
    name: str
    value: str
    is_file: bool = False


def submission_of(form: Form, fields: Mapping[str, str]) -> Submission:
    """Fills in those of `fields` that the form has. It presses a button that they name, or else the first."""
    buttons = [control for control in form.controls if control.kind in BUTTONS]
    named = [button for button in buttons if [fields.get(button.name)] == button.values]
    pressed = next(iter(named or buttons), None)
    target = (pressed and pressed.target) or form.target
    entries = [
        _FormEntry(_LINE_END.sub("\r\n", name), _LINE_END.sub("\r\n", value), is_file)
        for name, value, is_file in _entries(form, pressed, fields)
    ]
    if target.enctype == "multipart/form-data":
        boundary = secrets.token_hex(16)
        content_type = f"{target.enctype}; boundary={boundary}"
        text = "".join(f"--{boundary}\r\n{_part_of(entry)}\r\n" for entry in entries) + f"--{boundary}--\r\n"
    elif target.enctype == "text/plain":
        content_type, text = target.enctype, "".join(f"{name}={value}\r\n" for name, value, _ in entries)
    else:
        content_type = "application/x-www-form-urlencoded"
        text = urlencode([entry[:2] for entry in entries], encoding=form.encoding, errors="xmlcharrefreplace")
    return Submission(target, content_type, text.encode(form.encoding, errors="xmlcharrefreplace"))


def _entries(form: Form, pressed: Control | None, fields: Mapping[str, str]) -> Iterator[_FormEntry]:
    unsent = dict(fields)
    checked = {each.name: each for each in form.controls if each.kind == "radio" and each.values}
    for control in form.controls:
        name, kind = control.name, control.kind
        if name in fields:
            yield from [_FormEntry(name, unsent.pop(name))] if name in unsent else []
        elif kind == "image" and control is pressed:
            yield from (_FormEntry(f"{name}.{axis}" if name else axis, "0") for axis in "xy")
        elif kind in BUTTONS:
            yield from [_FormEntry(name, control.values[0])] if name and control is pressed else []
        elif kind == "hidden" and name.lower() == "_charset_":
            yield _FormEntry(name, form.encoding.upper().replace("CP125", "windows-125"))
        elif kind != "radio" or checked.get(name) is control:
            yield from (_FormEntry(name, value, is_file=kind == "file") for value in control.values)


def _part_of(entry: _FormEntry) -> str:
    head = f'Content-Disposition: form-data; name="{entry.name.translate(_UNQUOTABLE)}"'
    if entry.is_file:
        return f'{head}; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n'
    return f"{head}\r\n\r\n{entry.value}"
