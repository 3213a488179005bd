import pytest

from onefold.crawler.fetch.secrets import Secrets
from onefold.crawler.messages import Response

TOKEN = "kT9xQ2mZ7vB4nL1pW8sD"


def redacted(text, media_type="text/html"):
    secrets = Secrets()
    secrets.add(["p&ss wörd/1", "short"])
    response = Response("http://a.test/", 0, 200, headers=[("Content-Type", media_type)], body=text.encode())
    secrets.redact_body(response, 2**24)
    return response.body.decode()


@pytest.mark.parametrize(
    "spelling", ["p&ss wörd/1", "p&amp;ss wörd/1", "p%26ss+w%C3%B6rd%2F1", r"p&ss w\u00f6rd\/1"]
)
def test_a_secret_is_found_in_any_spelling(spelling):
    assert redacted(f"<p>{spelling}.</p>") == "<p>REDACTED.</p>"


@pytest.mark.parametrize(
    "markup",
    [
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">',
        "<input value='{}' type=hidden name='_token'>",
        '<input name="__RequestVerificationToken" type="hidden" value="{}" />',
        '<meta name="csrf-token" content="{}">',
        '<body data-csrf="{}" hx-headers=\'{{"X-CSRFToken": "{}"}}\'>',
        '<a href="/edit?sesskey={}&amp;id=2">',
    ],
)
def test_a_forms_token_is_known_by_its_name(markup):
    assert redacted(markup.format(TOKEN, TOKEN)) == markup.format("REDACTED", "REDACTED")


@pytest.mark.parametrize(
    "text",
    [
        "A short note on CSRF: protection matters.",
        "csrf_token = generate_a_new_token_for_the_form()",
        '<meta name="csrf-param" content="authenticity_token">',
        f'<input name="serial" value="{TOKEN}"><p>csrf</p>',
    ],
)
def test_other_text_is_left_alone(text):
    assert redacted(text) == text


def test_a_binary_file_is_not_damaged():
    assert redacted("%PDF p&ss wörd/1", "application/pdf") == "%PDF p&ss wörd/1"
