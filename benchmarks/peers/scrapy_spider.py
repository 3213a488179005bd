"""A Scrapy spider that follows links on one host and stores nothing: SEED CONCURRENCY [LIMIT]."""

import sys
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor


class Spider(scrapy.Spider):
    name = "peer"

    def __init__(self, seed):
        self.start_urls = [seed]
        self.origin = "{0.scheme}://{0.netloc}/".format(urlsplit(seed))
        self.seen = {seed}
        self.links = LinkExtractor()

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            for link in self.links.extract_links(response):
                url = link.url.partition("#")[0]
                if url.startswith(self.origin) and url not in self.seen:
                    self.seen.add(url)
                    yield scrapy.Request(url, dont_filter=True)


if __name__ == "__main__":
    seed, concurrency, *limit = sys.argv[1:]
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": int(concurrency),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
            "CLOSESPIDER_PAGECOUNT": int(limit[0]) if limit else 0,
            "DOWNLOAD_DELAY": 0,
            "LOG_ENABLED": False,
            "REDIRECT_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Spider, seed=seed)
    process.start()
