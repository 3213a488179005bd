WORDS = {
    "orchard": "",
    "albatross": "#/text/difflib",
    "kingfisher": "#/system/argparse",
    "nutmeg": "#/testing/unittest",
}


def test_the_app_gives_its_15_pages(livesites, chromium, folder, crawl):
    app = livesites["app"]
    run = crawl(app, render=True)
    assert (len(folder.canonicals()), run.fetched, run.failed) == (15, 15, 0)
    for word, route in WORDS.items():
        assert [hit.url for hit in folder.search(word).hits] == [app + route]
