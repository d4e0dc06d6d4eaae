import os
import sys

from local_tools import HISTORY, TOOLS
from pydantic_ai import Agent, ModelMessagesTypeAdapter
from pydantic_ai.mcp import MCPToolset

history = ModelMessagesTypeAdapter.validate_json(HISTORY.read_bytes()) if HISTORY.exists() else []
agent = Agent("openai-chat:scripted", tools=TOOLS, toolsets=[MCPToolset(os.environ["MCP_URL"])])
result = agent.run_sync(sys.argv[1], message_history=history)
HISTORY.write_bytes(result.all_messages_json())
print(result.output)
