import asyncio
import json
import os
import re

import pytest

from onefold.search.searcher import Searcher
from onefold.store.store import Store
from tests.commands import ONEFOLD, stock
from tests.site import prose

mcp = pytest.importorskip("mcp")


def test_the_sdks_client_searches_reads_and_asks_why(site, crawl, data):
    parts = '</p><h2 id="boil">Boiling</h2><p>Use a samovar.<h3>Slowly</h3><p>Wait.<h2 id="z">Long</h2><p>'
    guide = site.page("/guide", f"{prose(1)}{parts}{prose(2, 9000)}", title="Guide")
    crawl(stock(site), guide)
    command, *arguments = *ONEFOLD, "mcp", "--data", str(data)

    async def session():
        server = mcp.StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
        async with mcp.Client(server) as client:

            async def call(tool, *, fails=False, **given):
                result = await client.call_tool(tool, given)
                assert result.is_error == fails
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
                ("search", "read", "why"), True
            )
            (hit,) = json.loads(await call("search", query="samovar"))["hits"]
            assert (hit["title"], hit["url"]) == ("Guide", guide)

            section = "## Boiling\n\nUse a samovar.\n\n### Slowly\n\nWait."
            assert await call("read", url=f"{guide}#boil") == section
            assert await call("read", url=guide, section="boiling") == section
            assert "Boiling; Slowly" in await call("read", url=guide, section="Frying", fails=True)
            offset = int(re.search(r"offset=(\d+)]$", await call("read", url=guide))[1])
            assert prose(2, 9000).endswith(await call("read", url=guide, offset=offset))
            assert "Descale with vinegar." in await call("read", url=site.url("/old"))
            assert "No text is stored" in await call("read", url=site.url("/missing"), fails=True)

            assert json.loads(await call("why", url=site.url("/old")))["reason"] == "redirect"
            pair = await call("why", url=guide, other=site.url("/teapot"))
            assert '"together":false' in pair and pair.endswith("ask again with offset=40000]")
            assert "characters" in await call("search", query="a" * 100_000, fails=True)

    asyncio.run(session())


def test_a_long_answer_of_why_comes_in_parts(site, crawl, data, monkeypatch):
    from onefold import mcp_server

    monkeypatch.setattr(mcp_server, "MOST_CHARACTERS", 200)
    crawl(stock(site))
    asked, parts = {"url": site.url("/kettle"), "other": site.url("/teapot")}, []
    with Store(data) as store:
        server = mcp_server.build_server(store, Searcher(store))
        for offset in range(0, 100_000, 200):
            answer = asyncio.run(server.call_tool("why", asked | {"offset": offset})).content[0].text
            part, _, rest = answer.partition("\n\n")
            parts.append(part)
            if f"offset={offset + 200}]" not in rest:
                break
    assert len(parts) > 1 and json.loads("".join(parts))["together"] is False
