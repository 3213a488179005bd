"""Searching what an ordinary site holds, from the crawl on."""

from tests.folder import Folder
from tests.site import html, prose


def paths(folder, site, query):
    return [hit.url.removeprefix(site.url("")) for hit in folder.search(query).hits]


def test_words_that_a_page_hides_or_only_declares_find_it(site, data):
    panels = "".join(
        f'<button aria-controls="p{n}">Question {n}</button><div id="p{n}" {hiding}>Answer {word}.</div>'
        for n, (hiding, word) in enumerate(
            [("hidden", "aardvark"), ('aria-hidden="true"', "gazpacho"), ('style="display:none"', "kumquat")]
        )
    )
    head = '<meta name="description" content="marzipan"><meta name="keywords" content="nougat">'
    folder = Folder(data)
    folder.crawl(site.page("/", f"{prose(1)}</p>{panels}<p>{prose(2)}", title="Questions", head=head))
    for word in ("aardvark", "gazpacho", "kumquat", "marzipan", "nougat"):
        assert paths(folder, site, word) == ["/"], word


def test_spellings_forms_and_languages(site, data):
    texts = {"/wifi": "Wi-Fi", "/email": "email", "/a": "training", "/b": "trains", "/en": "polishing"}
    seeds = [site.page(path, f"{word} {prose(path)}") for path, word in texts.items()]
    seeds.append(site.add("/de", html(f"Kindern {prose(3)}").replace("<html>", '<html lang="de">')))
    seeds.append(site.page("/fr", f"vélos {prose(4)}", headers={"Content-Language": "fr"}))
    folder = Folder(data)
    folder.crawl(*seeds)
    for query, expected in {
        "wifi": ["/wifi"],
        "Wi-Fi": ["/wifi"],
        "e-mail": ["/email"],
        "email": ["/email"],
        "training": ["/a", "/b"],
        "trains": ["/b", "/a"],
        "Kinder": ["/de"],
        "polished": ["/en"],
        "velo": ["/fr"],
    }.items():
        assert paths(folder, site, query) == expected, query


def test_a_listing_ranks_below_what_it_lists(site, data):
    names = ["Copper kettle", "Steel kettle", "Glass kettle", "Travel kettle"]
    for number, name in enumerate(names):
        site.page(f"/{number}", prose(number), title=name)
    items = "".join(f'<li><a href="/{number}">{name}</a></li>' for number, name in enumerate(names))
    folder = Folder(data)
    folder.crawl(site.page("/", f"</p><ul>{items}</ul><p>", title="Our kettle range"))
    assert paths(folder, site, "kettle")[0] != "/"
    assert paths(folder, site, "our kettle range")[0] == "/"


def test_listings_that_repeat_a_hit_follow_the_other_pages(site, data):
    excerpt = "A copper kettle boils fast."
    site.page("/post", f"{excerpt} {prose(1)}", title="Copper kettle")
    aside = site.page("/aside", f"{prose(2, 400)} The kettle stood on a copper tray.", title="Breakfast")
    item = f'</p><h2><a href="/post">Copper kettle</a></h2><p>{excerpt}'
    archives = [site.page(f"/{name}", f"{item} {prose(name, 30)}", title=name) for name in ("May", "Ines")]
    folder = Folder(data)
    folder.crawl(aside, *archives)
    found = paths(folder, site, "copper kettle")
    assert (found[:2], set(found[2:])) == (["/post", "/aside"], {"/May", "/Ines"})


def test_a_post_is_dated_by_its_footer_and_a_list_of_posts_is_not(site, data):
    def footers(*years):
        times = (f'<time class="entry-date published" datetime="{year}-05-01">May</time>' for year in years)
        return "".join(f"<footer>{each}</footer>" for each in times)

    dates = {"/old": [2021], "/new": [2024], "/archive": [2024, 2021]}
    seeds = [site.page(path, f"kettle {prose(path)}</p>{footers(*own)}<p>") for path, own in dates.items()]
    folder = Folder(data)
    folder.crawl(*seeds)
    assert paths(folder, site, "kettle after:2023") == ["/new"]
    assert paths(folder, site, "kettle before:2023") == ["/old"]


def test_the_current_edition_is_first_unless_the_query_names_another(site, data):
    seeds = [
        site.page(
            f"/expenses-{year}",
            f"{prose('rules', 300)} In {year} the mileage allowance is {rate} pence. {extra}",
            title=f"Expenses policy {year}",
        )
        for year, rate, extra in [(2023, 40, "Mileage is mileage."), (2024, 45, ""), (2025, 52, "")]
    ]
    folder = Folder(data)
    folder.crawl(*seeds)
    hits = folder.search("mileage allowance").hits
    assert [hit.edition for hit in hits] == ["2025"]
    assert [(each.label, each.url) for each in hits[0].earlier_editions] == [
        ("2024", seeds[1]),
        ("2023", seeds[0]),
    ]
    assert paths(folder, site, "what was the mileage allowance in 2024")[0] == "/expenses-2024"


def test_the_owners_word_counts_from_the_config_file(site, data):
    seeds = [site.page("/a", f"Remote access {prose(1)}"), site.page("/b")]
    folder = Folder(data)
    config = f'[search]\nsynonyms = [["vpn", "remote access"]]\nbest_bets = {{ vpn = "{seeds[1]}" }}'
    folder.crawl(*seeds, config=config)
    assert paths(folder, site, "VPN") == ["/b", "/a"]


def test_a_real_intranet_is_searched_in_three_languages(livesites, data, monkeypatch):
    intranet = livesites["intranet"]
    monkeypatch.setenv("INTRANET_PASSWORD", "harbour-2026")
    login = f"""[crawl.hosts."{intranet}".login]
        url = "{intranet}login/"
        fields = {{ username = "staff" }}
        fields_env = {{ password = "INTRANET_PASSWORD" }}"""
    folder = Folder(data)
    folder.crawl(intranet, config=login)
    for query, expected in {
        "Ladesäule": "de/parking/",
        "Fahrrad": "de/parking/",
        "vélo": "fr/parking/",
        "imprimante": "fr/helpdesk/",
        "sabbatical type:docx": "files/handbook.docx",
        "sabbatical type:pdf": "files/handbook.pdf",
    }.items():
        assert [hit.url.removeprefix(intranet) for hit in folder.search(query).hits] == [expected], query
    current = folder.search("hotel").hits[0]
    assert (current.edition, [each.label for each in current.earlier_editions]) == ("2026", ["2024"])
    assert "#page=" in current.section_url
    assert folder.search("hotel 2024").hits[0].edition == "2024"
