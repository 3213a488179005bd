"""Which sitemaps are asked for, and which failures their owner hears of."""

import pytest

XML = {"Content-Type": "application/xml"}


def sitemap(site, path, *urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return site.add(path, f"<{root}>{entries}</{root}>", headers=XML)


@pytest.mark.parametrize("path", ["/sitemap.xml", "/docs/sitemap.xml"])
def test_a_directory_seed_finds_either_sitemap_and_stays_in_its_directory(site, folder, path):
    sitemap(site, path, site.page("/docs/orphan"), site.page("/shop/other"))
    assert folder.crawl(site.page("/docs/")).problems == []
    assert folder.canonicals(site) == {"/docs/", "/docs/orphan"}


def test_robots_may_name_a_sitemap_on_another_host(site, other_site, folder):
    part = sitemap(other_site, "/part.xml", site.page("/orphan"), other_site.page("/foreign"))
    index = sitemap(other_site, "/index.xml", part, root="sitemapindex", entry="sitemap")
    site.add("/robots.txt", f"Sitemap: {index}")
    folder.crawl(site.page("/"))
    sitemap(other_site, "/part.xml", site.page("/later"))
    folder.crawl(refresh=True)
    assert folder.canonicals(site) == {"/", "/orphan", "/later"}
    assert set(other_site.requests) == {"/robots.txt", "/index.xml", "/part.xml"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 404}, "answered 404"),
        ({"status": 500}, "answered 500"),
        ({"body": "<html><p>Fatal error"}, "not a sitemap"),
        ({"body": b"\x1f\x8b\x08\0garbage", "headers": XML}, ""),
        ({"body": "<urlset><url><loc>http://127.0.0.1:9/a</loc></url><url><lo", "headers": XML}, ""),
    ],
)
def test_a_sitemap_that_fails_or_is_garbled_is_reported(site, folder, answer, cause):
    broken = site.add("/part.xml", **answer)
    sitemap(site, "/sitemap.xml", broken, root="sitemapindex", entry="sitemap")
    (problem,) = folder.crawl(site.page("/"), retries=0).problems
    assert broken in problem and cause in problem


def test_a_sitemap_past_the_limit_is_read_up_to_it_and_reported(site, folder):
    urls = [site.page(f"/p{n}") for n in range(5)]
    site.add("/sitemap.xml", f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>")
    run = folder.crawl(site.page("/"), config="[crawl.limits]\nlinks_per_page = 3")
    assert (run.new, "Only its first 3 URLs" in run.problems[0]) == (4, True)
