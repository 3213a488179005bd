import pytest

from onefold.store.records import LinkFlag
from tests.crawler.content.pages import links_of, reading_of


def flagged(markup):
    return [bool(flags & LinkFlag.UNSAFE) for flags in links_of(reading_of(markup)).values()]


@pytest.mark.parametrize("wrapper", ["<p>Oak {}</p>", "<nav>{}</nav><main>Oak</main>"])
@pytest.mark.parametrize(
    "link",
    [
        "<a href=/bye>Log out</a>",
        "<a href=/bye.html>SIGN OUT »</a>",
        "<a href=/bye>Logout (ann)</a>",
        "<a href='/wiki/index.php?title=Special:UserLogout'>Log out</a>",
        "<a href=/bye>Se déconnecter</a>",
        "<a href=/bye>Abmelden</a>",
        "<a href=/bye>ログアウト</a>",
        "<a href=/bye aria-label='Sign out'><svg></svg></a>",
        "<a href=/bye><img src=door.png alt='Log off'></a>",
        "<a href=/bye id=logout_link>Leave</a>",
        "<a href=/bye>Log out</a> <a href=/bye>Not Ann?</a>",
        "<a href=/notes/7/x>Delete</a>",
        "<a href='/x?note=7'>Eintrag löschen</a>",
        "<a href=/notes/oak/x class='btn btn-danger'>DELETE</a>",
        "<a href='/cart?line=2' class=remove>×</a>",
        "<a href=/notes/oak data-method=delete>Away with it</a>",
        "<a href=/notes/7/x onclick=\"return confirm('Sure?')\">Away with it</a>",
        "<a href='/?p=7'>Add to cart</a>",
        "<a href=/b/7>In den Warenkorb</a>",
        "<a href=/b/7 class='button add_to_cart_button'>I want it</a>",
        "<form action=/bye><button>Sign out</button></form>",
        "<form action=/b><select name=c><option>red</select><input type=submit value='Add to bag'></form>",
        "<button onclick=\"location='/notes/oak/x'\">Remove</button>",
        "<script>function signOut() { location = '/bye' }</script>",
        "<div data-pagefind-ignore><a href=/bye>Log out</a></div>",
    ],
)
def test_a_command_is_flagged(wrapper, link):
    assert flagged(wrapper.format(link)) == [True]


@pytest.mark.parametrize(
    "link",
    [
        "<a href=sql-delete.html>DELETE</a>",
        "<a href=/16/sql-delete>DELETE</a>",
        "<a href=/methods/delete/>Delete</a>",
        "<a href=/7/List.html#remove>remove</a>",
        "<a href='/index.php?title=Delete'>Delete</a>",
        "<a href='/doku.php?id=sql:delete'>DELETE</a>",
        "<a href=/auth/signout>logout()</a>",
        "<a href=/auth.html#logout title=logout>logout</a>",
        "<a href=/help/leaving>Sign out</a>",
        "<a href=/docs/shop/buying class=button>Add to cart</a>",
        "<a href=/articles/7>How to log out of every device</a>",
        "<a href=/articles/7>Delete a branch safely</a>",
        "<a href=/articles/7 title='Remove stains from copper'>Stains</a>",
        "<script>spinner.remove(); location = '/en/'</script>",
        "<a href=/home>Home</a><script>function logout() { forget(); location = '/home' }</script>",
        "<a href=/basket>Zum Warenkorb</a>",
        "<a href=/ onclick='logout()'>Log out</a>",
        "<a href=/notes/7>Oak</a> <a href=/notes/7 data-method=delete>Delete</a>",
        "<a href=/kettle>Kettle</a> <a href=/kettle class=add_to_cart_button>Select options</a>",
    ],
)
def test_a_page_about_a_command_is_not(link):
    assert flagged(f"<p>Oak {link}</p>") == [False]
