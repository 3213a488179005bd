import pytest

from tests.crawler.content.pages import reading_of
from tests.site import prose

FORM = "<form method=post><p><label>Name</label> <input name=n><p>Password <input type=PASSWORD></form>"
TWICE = "<form method=post><p>New <input type=password><p>Again <input type=password></form>"


@pytest.mark.parametrize(
    "markup",
    [
        FORM,
        "<input type=password><button>Go</button>",
        f"<nav><a href=/>Home</a></nav><h1>Acme</h1>{FORM}<a href=/reset>Forgotten it?</a>",
        f"<title>Anmelden</title><main><h1>Acme</h1><p>{prose('notice', 30)}</p>{FORM}</main>",
        f"<h1>Log in or register</h1>{FORM}{TWICE}",
        f"<title>Log in or register</title><div>{FORM}</div><div><h2>Register</h2>{TWICE}</div>",
        "<h1>Sign in</h1><form><label>Email</label><input autocomplete='username webauthn'></form>",
        f"<div class=modal>{FORM}</div>",
    ],
)
def test_a_page_that_is_little_but_a_password_form(markup):
    assert reading_of(markup).is_sign_in


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Opening hours</h1><p>Nine to five</p>{FORM}",
        f"<header>{FORM}</header><main><h1>Photos</h1></main>",
        f"<h1>Photos</h1><p>Oak</p><div hidden>{FORM}</div>",
        f"<h1>How to sign in</h1><p>{prose('help', 200)}</p>{FORM}",
        f"<h1>Change your password</h1>{TWICE}",
        "<h1>Sign in</h1><p>Ask at the desk.</p>",
        "<h1>Protected areas</h1><p>Moors</p><form><input type=email name=newsletter></form>",
        f"<form><h1>Minutes</h1><p>{prose('minutes', 200)}</p><div><input type=password></div></form>",
    ],
)
def test_a_page_with_something_of_its_own(markup):
    assert not reading_of(markup).is_sign_in
