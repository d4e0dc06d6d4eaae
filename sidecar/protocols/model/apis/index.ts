import { anthropic } from "./anthropic.ts";
import { bedrockConverse } from "./bedrock-converse.ts";
import { bedrockInvoke } from "./bedrock-invoke.ts";
import type { Dialect } from "./dialect.ts";
import { gemini } from "./gemini.ts";
import { geminiCodeAssist } from "./gemini-code-assist.ts";
import { geminiInteractions } from "./gemini-interactions.ts";
import { ollama } from "./ollama.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiResponses } from "./openai-responses.ts";

export const DIALECTS: Dialect[] = [
  openAiChat,
  openAiResponses,
  anthropic,
  geminiCodeAssist,
  gemini,
  geminiInteractions,
  bedrockConverse,
  ...bedrockInvoke,
  ollama,
];
