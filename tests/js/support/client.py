"""Lists tools and calls one with Python's official client: client.py URL TOOL ARGUMENTS."""

import asyncio
import json
import sys

from mcp import Client
from mcp.types import ElicitResult


async def agree(_context: object, _params: object) -> ElicitResult:
    return ElicitResult(action="accept", content={"confirm": True})


async def main(url: str, tool: str, arguments: str) -> None:
    async with Client(url, elicitation_callback=agree) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        result = await client.call_tool(tool, json.loads(arguments))
        print(json.dumps({"version": client.protocol_version, "tools": tools, "result": json.loads(result.content[0].text)}))


asyncio.run(main(*sys.argv[1:]))
