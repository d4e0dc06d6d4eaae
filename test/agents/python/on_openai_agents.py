import asyncio
import json
import os
import sys

from agents import Agent, Runner, function_tool
from agents.mcp import MCPServerStreamableHttp
from local_tools import HISTORY, TOOLS


async def main(prompt):
    history = json.loads(HISTORY.read_text()) if HISTORY.exists() else []
    async with MCPServerStreamableHttp({"url": os.environ["MCP_URL"]}) as office:
        tools = [function_tool(tool) for tool in TOOLS]
        coder = Agent(name="coder", model="scripted", tools=tools, mcp_servers=[office])
        agent = coder.clone(name="assistant", handoffs=[coder])
        result = await Runner.run(agent, [*history, {"role": "user", "content": prompt}])
    HISTORY.write_text(json.dumps(result.to_input_list()))
    print(result.final_output)


asyncio.run(main(sys.argv[1]))
