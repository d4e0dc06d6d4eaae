import { createParser } from "eventsource-parser";
import type { JsonObject } from "#core/contract/json.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { anthropic } from "./anthropic.ts";
import { anthropicEditor } from "./anthropic-editor.ts";
import { chunkEvents } from "./aws-event-stream.ts";
import { bedrockConverse } from "./bedrock-converse.ts";
import { converseEditor, textEvents } from "./bedrock-converse-editor.ts";
import { type Dialect, objectAt, objectsIn } from "./dialect.ts";
import type { Editor } from "./editor.ts";
import { openAiChat } from "./openai-chat.ts";
import { openAiChatEditor } from "./openai-chat-editor.ts";

/** InvokeModel carries a model family's own body, and wraps the events of its stream. */
function invoked(
  family: Dialect,
  editor: Editor,
  isFamily: (body: JsonObject) => boolean,
  eventsSaying = (text: string, last: JsonObject) => eventsIn(editor.say(text, true, last).toString()),
): Dialect {
  return {
    ...family,
    protocol: "Bedrock",
    path: /\/model\/.{1,4096}\/invoke(-with-response-stream)?$/,
    asides: undefined,
    takesAnyContentType: true,
    isRequest: (body) => "messages" in body && isFamily(body),
    framing: () => chunkEvents,
    streams: bedrockConverse.streams,
    editor: {
      ...editor,
      say: (text, streamed, last) =>
        streamed ? Buffer.concat(eventsSaying(text, last).map(chunkEvents.encode)) : editor.say(text, false, last),
    },
  };
}

function eventsIn(serverSent: string): JsonObject[] {
  const texts: string[] = [];
  createParser({ onEvent: ({ data }) => texts.push(data) }).feed(serverSent);
  return texts.filter((text) => text !== "[DONE]").map((text) => objectAt(parseJson(text)));
}

/** Nova's content blocks are those of Converse, which have no `type`. */
const isNova = ({ toolConfig, messages }: JsonObject): boolean =>
  toolConfig !== undefined || objectsIn(objectsIn(messages)[0]?.content).some((block) => !("type" in block));

/** The first that takes a request reads it. */
export const bedrockInvoke: Dialect[] = [
  invoked(anthropic, anthropicEditor, (body) => "anthropic_version" in body),
  invoked(bedrockConverse, converseEditor, isNova, textEvents),
  invoked(openAiChat, openAiChatEditor, () => true),
];
