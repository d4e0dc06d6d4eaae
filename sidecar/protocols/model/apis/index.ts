import { anthropic } from "./anthropic.ts";
import { bedrockConverse } from "./bedrock-converse.ts";
import { bedrockInvoke } from "./bedrock-invoke.ts";
import type { Dialect } from "./dialect.ts";
import { gemini } from "./gemini.ts";
import { ollama } from "./ollama.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiResponses } from "./openai-responses.ts";

export const DIALECTS: Dialect[] = [
  openAiChat,
  openAiResponses,
  anthropic,
  gemini,
  bedrockConverse,
  ...bedrockInvoke,
  ollama,
];
