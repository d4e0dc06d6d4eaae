"""An agent that knows nothing of CB4A: `python_agent.py URL TOOL ARGUMENTS` prints the result's text."""

import asyncio
import json
import sys

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main(url, name, arguments):
    async with streamable_http_client(url) as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        result = await session.call_tool(name, json.loads(arguments))
        print(result.content[0].text)


asyncio.run(main(*sys.argv[1:]))
