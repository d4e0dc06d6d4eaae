import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Conversation } from "../../conversations/conversation.ts";
import type { Place } from "../../conversations/thread.ts";
import type { AnswerWriter } from "./answer-writer.ts";
import type { Dialect } from "./apis/dialect.ts";
import type { Editor } from "./apis/editor.ts";
import type { Offered } from "./routing.ts";

/** One request from the agent to its model, and the answer that it gets. The sidecar may ask the model more than once. */
export interface Turn {
  readonly signal: AbortSignal;
  readonly dialect: Dialect;
  /** Absent where the API has none. */
  readonly editor?: Editor;
  /** False where the request is signed or there is no editor. The model can then be neither asked again nor told. */
  readonly rewritable: boolean;
  readonly writer: AnswerWriter;
  readonly conversation: Conversation;
  readonly place: Place;
  readonly offered: Offered[];
  /** True where a stopped call must stay in the answer, as a stand-in. */
  readonly keepsCalls: boolean;
  /** From the request's header, which comes before the pod's annotation. */
  readonly goal?: string;
  readonly ruleset?: Ruleset;
}
