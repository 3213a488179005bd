"""What the live sites' README says of their pages: how many there are, which are one and which differ."""

from typing import NamedTuple

from tests.real_sites import LIVE_PORT, live_seeds

Group = tuple[str, ...]  # paths under the seed


class LiveSite(NamedTuple):
    distinct: int
    same: list[Group]
    different: list[Group]
    config: str = ""


SECRETS = {"INTRANET_PASSWORD": "harbour-2026"}
_LOGIN = f"""
[crawl.hosts."127.0.3.3:{LIVE_PORT}".login]
url = "{live_seeds()["intranet"]}login/"
fields = {{ username = "staff" }}
fields_env = {{ password = "INTRANET_PASSWORD" }}
"""
_COMMENTED = ("2024/09/assert/", "2025/01/integers/", "2025/04/truth/")


def _catalogue(*groups: Group) -> list[Group]:
    return [tuple(f"catalogue/{path}" for path in group) for group in groups]


SITES = {
    "blog": LiveSite(
        77,
        same=[(post, *(f"{post}comment-page-{n}/" for n in (1, 2, 3))) for post in _COMMENTED],
        different=[("2024/10/bitwise/", "2025/04/unary/"), ("2025/01/global/", "2025/02/nonlocal/")],
    ),
    "app": LiveSite(
        15,
        same=[],
        different=[("#/text/difflib", "#/system/argparse", "#/testing/unittest")],
        config="[crawl]\nrender = true",
    ),
    "intranet": LiveSite(
        17,
        same=[("files/handbook.docx", "files/handbook.pdf")],
        different=[
            ("files/travel-policy-2024.pdf", "files/travel-policy-2026.pdf"),
            *((f"en/{page}/", f"de/{page}/", f"fr/{page}/") for page in ("parking", "canteen", "helpdesk")),
        ],
        config=_LOGIN,
    ),
    "shop": LiveSite(
        57,
        same=_catalogue(
            ("", "?page=1", "?selected_facets=product_class%3Akitchen"),
            ("category/cooking/pans_2/", "category/cooking/pans_2/?sort_by=price-asc"),
            ("steel-wok_3/", "steel-wok_3/reviews/add/"),
        ),
        different=_catalogue(
            ("copper-kettle-15-l_23/", "copper-kettle-2-l_24/", "copper-kettle-3-l_25/"),
            ("cast-iron-skillet-24-cm_1/", "cast-iron-skillet-28-cm_2/"),
            ("linen-apron_32/", "linen-apron_33/"),
            ("", "?sort_by=price-asc"),
        ),
    ),
}
