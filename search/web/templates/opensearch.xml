<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ name[:16] }}</ShortName>
  <Description>Search {{ name }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ root }}/static/icon.svg</Image>
  <Url type="text/html" template="{{ root }}/?q={searchTerms}&amp;page={startPage?}"/>
  <Url type="application/json" indexOffset="0" template="{{ root }}/api/search?q={searchTerms}&amp;limit={count?}&amp;offset={startIndex?}"/>
  <Url type="application/x-suggestions+json" template="{{ root }}/api/suggest?q={searchTerms}&amp;format=opensearch"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ root }}/opensearch.xml"/>
</OpenSearchDescription>
