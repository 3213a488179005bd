<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Onefold</ShortName>
  <Description>Search the crawled pages, with duplicates folded</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ origin }}/static/icon.svg</Image>
  <Url type="text/html" template="{{ origin }}/?q={searchTerms}&amp;page={startPage?}"/>
  <Url type="application/json" indexOffset="0" template="{{ origin }}/api/search?q={searchTerms}&amp;limit={count?}&amp;offset={startIndex?}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ origin }}/opensearch.xml"/>
</OpenSearchDescription>
