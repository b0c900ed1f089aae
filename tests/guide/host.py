"""An MCP host on the official SDK. Takes the guide's configuration, and prints what it saw."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


async def main(server):
    seen = {"asked": []}
    actions = iter(["decline", "accept", "accept"])

    async def elicit(_context, params):
        seen["asked"].append(params.message)
        return ElicitResult(action=next(actions))

    async def cancel(client, order):
        try:
            return (await client.call_tool("cancel", {"order": order})).content[0].text
        except MCPError as error:
            return f"error: {error}"

    async with httpx2.AsyncClient(headers=server["headers"], trust_env=False, timeout=None) as http:
        async with Client(streamable_http_client(server["url"], http_client=http)) as client:
            seen["unable"] = await cancel(client, "A-17")
        transport = streamable_http_client(server["url"], http_client=http)
        async with Client(transport, elicitation_callback=elicit) as client:
            seen["tools"] = sorted(tool.name for tool in (await client.list_tools()).tools)
            for case, order in [("declined", "A-17"), ("accepted", "A-17"), ("foreign", "A-18")]:
                seen[case] = await cancel(client, order)
    print(json.dumps(seen))


asyncio.run(main(json.loads(sys.argv[1])["mcpServers"]["shop"]))
