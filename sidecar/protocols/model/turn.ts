import type { Ruleset } from "#core/policy/ruleset.ts";
import type { Conversation } from "../../conversations/conversation.ts";
import type { AnswerWriter } from "./answer-writer.ts";
import type { Dialect } from "./apis/dialect.ts";
import type { Editor } from "./apis/editor.ts";
import type { Offered } from "./routing.ts";

/** One request from the agent to its model, and the answer that it gets. The sidecar may ask the model more than once. */
export interface Turn {
  signal: AbortSignal;
  dialect: Dialect;
  /** Absent where the API has none. */
  editor?: Editor;
  /** False where the request is signed or there is no editor. The model can then be neither asked again nor told. */
  rewritable: boolean;
  join?: ReturnType<Editor["joiner"]>;
  writer: AnswerWriter;
  conversation: Conversation;
  session: string;
  offered: Offered[];
  /** True where a stopped call must stay in the answer, as a stand-in. */
  keepsCalls: boolean;
  /** From the request's header, which comes before the pod's annotation. */
  goal?: string;
  ruleset?: Ruleset;
  /** How many answers the model has begun. */
  answers: number;
  /** True once the model has been told something that the agent's history will not hold. */
  wasTold: boolean;
  /** The requests for approval that this turn has waited for. It waits for each only once. */
  waitedFor: Set<string>;
}
