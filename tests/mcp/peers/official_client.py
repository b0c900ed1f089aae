"""Drives our server with the official Python SDK, and prints what it saw as JSON.

Arguments: the SDK's connection mode, then a URL or a command.
"""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

ENTRIES = {"Name?": {"answer": "Ada"}, "Age?": {"age": 36}}


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main(mode, target, *args):
    seen = {"asked": [], "progress": []}

    async def elicit(_context, params):
        seen["asked"].append(params.message)
        if "999" in params.message:
            return ElicitResult(action="decline")
        return ElicitResult(action="accept", content=ENTRIES.get(params.message))

    async def progress(done, total, message):
        seen["progress"].append([done, total, message])

    server = StdioServerParameters(command=target, args=list(args)) if args else target
    async with Client(server, mode=mode, elicitation_callback=elicit) as client:
        seen["version"] = client.protocol_version
        seen["tools"] = {tool.name: plain(tool) for tool in (await client.list_tools()).tools}
        for label, name, arguments in [
            ("sum", "math_add", {"a": 2, "b": "3"}),
            ("bad", "math_add", {"a": 2}),
            ("chart", "chart", {}),
            ("count", "count", {}),
            ("declined", "pay", {"amount": 999}),
            ("paid", "pay", {"amount": 5}),
            ("interview", "interview", {}),
            ("signed", "sign_in", {}),
            ("crash", "crash", {}),
        ]:
            seen[label] = plain(await client.call_tool(name, arguments, progress_callback=progress))
        try:
            await client.call_tool("chrat")
        except MCPError as error:
            seen["unknown"] = plain(error.error)
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
