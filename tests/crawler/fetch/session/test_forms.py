import pytest

from onefold.crawler.fetch.session.forms import password_forms
from tests.crawler.content.pages import response_of


@pytest.mark.parametrize(
    ("buttons", "sent"),
    [
        ("<button>Sign in</button><button name=cancel value=1>Cancel</button>", b""),
        ("<button type=button name=show>Show</button><input type=submit name=go value=In>", b"go=In&"),
        ("<input type=image name=go src=go.png>", b"go.x=1&go.y=1&"),
    ],
)
def test_the_first_button_is_pressed(buttons, sent):
    [form] = password_forms(response_of(f"<form><input type=password name=word>{buttons}</form>"))
    assert form.filled({"word": "x", "user": "ann"}) == sent + b"word=x"
