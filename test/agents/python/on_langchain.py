import asyncio
import json
import os
import sys

from langchain.agents import create_agent
from langchain.agents.middleware import TodoListMiddleware
from langchain_core.messages import HumanMessage, messages_from_dict, messages_to_dict
from langchain_mcp_adapters.client import MultiServerMCPClient
from local_tools import HISTORY, TOOLS


async def main(prompt):
    history = messages_from_dict(json.loads(HISTORY.read_text())) if HISTORY.exists() else []
    office = MultiServerMCPClient({"office": {"transport": "streamable_http", "url": os.environ["MCP_URL"]}})
    agent = create_agent("openai:scripted", [*TOOLS, *await office.get_tools()], middleware=[TodoListMiddleware()])
    result = await agent.ainvoke({"messages": [*history, HumanMessage(prompt)]})
    HISTORY.write_text(json.dumps(messages_to_dict(result["messages"])))
    print(result["messages"][-1].text)


asyncio.run(main(sys.argv[1]))
