"""A small site with each kind of duplicate, and a page whose text tries to be markup."""

from tests.site import html, prose

KETTLE = f"A copper kettle boils quickly. {prose('kettle', 240)}"
HOSTILE = "/hostile?a=%22%3E%3Cscript%3E&b='"
HOSTILE_TITLE = '=1+1 Tea & Cake <script>alert("x")</script>'


def open_shop(site):
    """Adds the pages and returns the seed."""
    kettle = html(KETTLE, title="Copper kettle")
    site.add("/kettle", kettle)
    site.add("/copies/of/kettle", kettle)
    printed, names_kettle = f"{KETTLE} Printed on recycled vellum.", '<link rel="canonical" href="/kettle">'
    site.page("/archive/print/kettle", printed, title="Copper kettle", head=names_kettle)
    site.redirect("/old-kettle", "/older-kettle")
    site.redirect("/older-kettle", "/kettle", 302)
    site.page("/teapot", title="Teapot")
    hostile = html(
        "Привет, мир: самовар &lt;textarea&gt; &lt;img src=x onerror=alert(1)&gt; \x1b[31m \u202e "
        + prose(1),
        title="=1+1 Tea &amp; Cake &lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;",
    )
    site.add(HOSTILE.replace("'", "%27"), hostile)
    site.add("/hostile-copy", hostile)
    cups = [site.page(f"/cup/{n}", f"A porcelain cup. {prose(n + 100)}", title=f"Cup {n}") for n in range(12)]
    paths = [
        "/kettle",
        "/copies/of/kettle",
        "/archive/print/kettle",
        "/old-kettle",
        "/kettle?utm_source=mail",
    ]
    return site.page("/", title="Shop", links=[*paths, "/teapot", HOSTILE, "/hostile-copy", "/lost", *cups])
