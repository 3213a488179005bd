"""What is sent for a form. The slow test holds each expectation against Chromium."""

import re
import shutil

import pytest

from onefold.crawler.fetch.session.forms import password_forms
from onefold.crawler.fetch.session.submission import submission_of
from tests.crawler.content.pages import response_of

FORM = "<form method=post action=/in>"
WORD = "<input type=password name=word>"
MULTIPART = (
    '--B\r\nContent-Disposition: form-data; name="a%22b"\r\n\r\nné\r\n'
    '--B\r\nContent-Disposition: form-data; name="word"\r\n\r\nx\r\n'
    '--B\r\nContent-Disposition: form-data; name="photo"; filename=""\r\n'
    "Content-Type: application/octet-stream\r\n\r\n\r\n--B--\r\n"
)
CASES = {
    "first button": (f"{FORM}{WORD}<button>In</button><button name=cancel value=1>", "/in word=x"),
    "no plain button": (
        f"{FORM}{WORD}<button type=button name=show></button><input type=submit name=go value=In>",
        "/in word=x&go=In",
    ),
    "image": (f"{FORM}{WORD}<input type=image name=go>", "/in word=x&go.x=0&go.y=0"),
    "unknown type of button": (f"{FORM}{WORD}<button type=odd name=go value=1>", "/in word=x&go=1"),
    "in a table": (
        f"<table>{FORM}<input name=a value=1><tr><td>{WORD}<td><button></tr></form></table><input name=b>",
        "/in a=1&word=x",
    ),
    "cut by a div": (f"<div>{FORM}</div>{WORD}<input name=a></form><input name=b>", "/in word=x&a="),
    "closed inside a div": (f"{FORM}<div></form>{WORD}</div><input name=b>", "/in word=x"),
    "nested": (f"{FORM}<form action=/other>{WORD}</form><input name=b>", "/in word=x"),
    "by id": (
        f"<input form=f name=a><form id=f method=post>{WORD}<input name=b form=g></form>"
        "<button form=f name=c>",
        "/ a=&word=x&c=",
    ),
    "button's own target": (f"<form>{WORD}<button formaction=/go formmethod=POST>", "/go word=x"),
    "base": (f"<base href=/app/><form method=post action=in>{WORD}", "/app/in word=x"),
    "fieldset": (
        f"{FORM}{WORD}<fieldset disabled><legend><input name=a></legend><legend><input name=b></legend>"
        "<p><input name=c></fieldset><button>",
        "/in word=x&a=",
    ),
    "options": (
        f"{FORM}{WORD}<select name=a><option disabled>-<option> New  York </select>"
        "<select name=b><option disabled selected>-<option>1</select>"
        "<select name=c multiple><option selected>1<option>2<option selected>3</select>"
        "<select name=d size=3><option>1</select>"
        "<select name=e><optgroup disabled><option>1</optgroup><option value>2</select>"
        "<select name=f><option selected>1<option selected>2</select>",
        "/in word=x&a=New+York&c=1&c=3&e=&f=2",
    ),
    "boxes": (
        f"{FORM}{WORD}<input type=checkbox name=a checked><input type=checkbox name=b>"
        "<input type=checkbox name=c value='' checked>"
        "<input type=radio name=d value=1 checked><input type=radio name=d value=2 checked>",
        "/in word=x&a=on&c=&d=2",
    ),
    "markup as text": (
        f"{FORM}<!-- </form> --><script>'</form>'</script>{WORD}"
        "<textarea name=a>\n<input >\n</form></textarea>"
        "<input type=hidden name=b value='<form >'><input type=hidden name=_charset_>",
        "/in word=x&a=%3Cinput+%3E%0D%0A%3C%2Fform%3E&b=%3Cform+%3E&_charset_=UTF-8",
    ),
    "other charset": (
        f"<form method=post accept-charset='odd latin1'>{WORD}<input type=hidden name=a value=é日>",
        "/ word=x&a=%E9%26%2326085%3B",
    ),
    "multipart": (
        f"<form method=post enctype=multipart/form-data><input type=hidden name='a\"b' value=né>{WORD}"
        "<input type=file name=photo>",
        f"/ {MULTIPART}",
    ),
    "spaces in a tag": (f"{FORM}<input type  =\n  'password' name=word>", "/in word=x"),
    "button without a value": (f"{FORM}{WORD}<input type=submit name=go>", "/in word=x&go=Submit"),
    "button that opens a dialog": (
        f"{FORM}{WORD}<button commandfor=help command=show-modal name=a></button><button name=b>",
        "/in word=x&b=",
    ),
    "decoy": (
        f"{FORM}<p style='display: none'><input type=password name=trap></p>{WORD}<button>",
        "/in trap=&word=x",
    ),
    "id of no form": (f"<p id=f></p><form id=f method=post>{WORD}<input name=a form=f>", "/ word=x"),
    "odd options": (
        f"{FORM}{WORD}<select name=a><option>1&nbsp;2</select>"
        "<select name=b><option value='<form >'></select>",
        "/in word=x&a=1%C2%A02&b=%3Cform+%3E",
    ),
    "plain text": (f"{FORM}{WORD}<button formenctype=text/plain>", "/in word=x\r\n"),
}


def described(path, content_type, body):
    boundary = re.search("boundary=(.*)", content_type)
    return f"{path} {body.decode().replace(boundary[1], 'B') if boundary else body.decode()}"


def submitted(markup, fields):
    [form] = password_forms(response_of(f"<meta charset=utf-8>{markup}", url="http://site.test/"))
    (action, method, _), content_type, body = submission_of(form, fields)
    assert method == "post"
    return described(action.removeprefix("http://site.test"), content_type, body)


@pytest.mark.parametrize(("markup", "sent"), CASES.values(), ids=CASES)
def test_a_form_is_sent_as_html_says(markup, sent):
    assert submitted(markup, {"word": "x", "absent": "ann"}) == sent


def test_the_fields_may_choose_the_button():
    buttons = "<button name=do value=join formaction=/join></button><button name=do value=in disabled>"
    assert submitted(f"{FORM}{WORD}{buttons}", {"word": "x", "do": "in"}) == "/in word=x&do=in"


@pytest.mark.slow
def test_chromium_sends_the_same(site):
    playwright = pytest.importorskip("playwright.sync_api")
    program = (
        shutil.which("chromium-headless-shell") or shutil.which("chromium") or pytest.skip("no Chromium")
    )
    site.handler = lambda request: "Welcome"
    with playwright.sync_playwright() as driver:
        flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page, sent = driver.chromium.launch(executable_path=program, args=flags).new_page(), {}
        for name, (markup, _) in CASES.items():
            page.goto(site.add("/", f"<!doctype html><meta charset=utf-8>{markup}"))
            page.fill("[name=word]", "x")
            with page.expect_navigation():
                if page.query_selector("button, [type=image], [type=submit]"):
                    page.press("[name=word]", "Enter")
                else:
                    page.evaluate("document.querySelector('[type=password]').form.requestSubmit()")
            post = [request for request in site.log if request.body is not None][-1]
            sent[name] = described(post.path, post.headers["Content-Type"], post.body)
    assert sent == {name: expected for name, (_, expected) in CASES.items()}
